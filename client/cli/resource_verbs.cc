#include "client/cli/resource_verbs.h"

#include <absl/strings/match.h>

#include "client/cli/text.h"

namespace tidings::cli {

Flag ForceFlag() { return {"force", Takes::kNothing, "", "Do not ask first."}; }

Flag DryRunFlag() {
  return {"dry-run", Takes::kNothing, "", "Say what would happen, and change nothing."};
}

Flag NamesFlag() {
  return {.name = "names", .help = "Print only names, one to a line.", .excludes = {"json"}};
}

Flag LabelsFlag() { return {"labels", Takes::kPairs, "KEY=VALUE,...", "Labels to give it."}; }

Flag ProjectOfFlag(std::string_view name) {
  return {.name = name,
          .takes = Takes::kText,
          .value_name = "PROJECT",
          .help = "The project that it is in, if that is another.",
          .needs = name.substr(0, name.rfind('-'))};
}

Flag EncodingFlag() {
  return {"message-encoding", Takes::kChoice, "json|binary", "How messages are written."};
}

std::vector<Flag> LabelUpdateFlags() {
  return {{"update-labels", Takes::kPairs, "KEY=VALUE,...", "Labels to add or change."},
          {"remove-labels", Takes::kList, "KEY,...", "Labels to remove."},
          {"clear-labels", Takes::kNothing, "", "Remove all labels, before adding any."}};
}

Encoding EncodingOf(const Invocation& call) {
  const bool is_json = absl::EqualsIgnoreCase(*call.TextOf("message-encoding"), "json");
  return is_json ? Encoding::kJson : Encoding::kBinary;
}

std::string NameInProject(const Invocation& call, std::string_view flag,
                          std::string_view collection) {
  std::string name = *call.TextOf(flag);
  if (name.starts_with("projects/")) return name;
  const std::string project = call.TextOf(fmt::format("{}-project", flag)).value_or(call.project());
  return fmt::format("projects/{}/{}/{}", project, collection, name);
}

bool UpdateLabels(const Invocation& call, Labels& labels) {
  if (call.Has("clear-labels")) labels.clear();
  for (const auto& [key, value] : call.PairsOf("update-labels")) labels[key] = value;
  for (const std::string& key : call.ListOf("remove-labels")) labels.erase(key);
  return call.HasAny({"clear-labels", "update-labels", "remove-labels"});
}

absl::Status PrintListing(const Invocation& call, std::string_view noun,
                          const std::vector<std::string>& names, const Table& table) {
  if (call.Has("names")) {
    std::string lines;
    for (const std::string& name : names) lines += Printable(name) + "\n";
    return Print(lines);
  }
  if (!names.empty()) return Print(table.Render());
  Note(fmt::format("Project {} has no {}s.", call.project(), noun));
  return absl::OkStatus();
}

absl::Status NothingToUpdate(const Invocation& call) {
  return Invalid("no flag says what to change; see {} --help", call.CommandWords());
}

absl::Status DeleteEach(const Invocation& call, const Deletion& deletion) {
  for (const std::string& name : call.operands()) {
    if (!call.Has("force")) {
      TIDINGS_ASSIGN_OR_RETURN(const std::string stakes, deletion.stakes(name));
      TIDINGS_RETURN_IF_ERROR(Confirm(fmt::format("Delete {} {}{}?", deletion.noun, name, stakes)));
    }
    TIDINGS_RETURN_IF_ERROR((call.admin().*deletion.remove)(name));
    TIDINGS_RETURN_IF_ERROR(call.Report(fmt::format("Deleted {} {}.", deletion.noun, name), {}));
  }
  return absl::OkStatus();
}

}  // namespace tidings::cli
