#include "server/daemon/settings_file.h"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <set>

namespace tidings {
namespace {

absl::Status ApplyDocument(const YAML::Node& document, const std::string& path,
                           std::set<std::string>& seen, Settings& settings) {
  const auto place = [&](const YAML::Node& node) {
    return fmt::format("{}, line {}", Quoted(path), node.Mark().line + 1);
  };
  if (document.IsNull()) return absl::OkStatus();
  if (!document.IsMap()) {
    return InvalidArgument("{}: write each setting as \"key: value\", with a space after the colon",
                           place(document));
  }
  for (const auto& entry : document) {
    const std::string& key = entry.first.Scalar();
    const auto setting = std::ranges::find(SettingsTable(), key, &Setting::name);
    if (setting == SettingsTable().end()) {
      std::vector<std::string_view> names;
      for (const Setting& known : SettingsTable()) names.push_back(known.name);
      return InvalidArgument("{}: there is no setting {}; use {}", place(entry.first), Quoted(key),
                             fmt::join(names, ", "));
    }
    if (!seen.insert(key).second)
      return InvalidArgument("{}: {} is set twice; keep one", place(entry.first), key);
    if (!entry.second.IsScalar())
      return InvalidArgument("{}: {} needs one plain value", place(entry.first), key);
    TIDINGS_RETURN_IF_ERROR(ApplySetting(*setting, entry.second.Scalar(),
                                         fmt::format("{}: {}", place(entry.first), key), settings));
  }
  return absl::OkStatus();
}

// Throws if the file cannot be read.
std::string ReadYamlText(const std::string& path) {
  std::ifstream file;
  file.exceptions(std::ios::failbit);
  file.open(path, std::ios::binary);
  std::string text(std::istreambuf_iterator<char>(file), {});
  // YAML lets a lone CR end a line. The library does not, so one comment would hide all the rest.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace

absl::Status ApplySettingsFile(const std::string& path, Settings& settings) {
  try {
    std::set<std::string> seen;
    for (const YAML::Node& document : YAML::LoadAll(ReadYamlText(path))) {
      TIDINGS_RETURN_IF_ERROR(ApplyDocument(document, path, seen, settings));
    }
    return absl::OkStatus();
  } catch (const YAML::ParserException& error) {
    return InvalidArgument("{}, line {}: this is not YAML: {}", Quoted(path), error.mark.line + 1,
                           Quoted(error.msg));
  } catch (const std::runtime_error&) {
    return InvalidArgument("cannot read the settings file {}; check --config", Quoted(path));
  }
}

}  // namespace tidings
