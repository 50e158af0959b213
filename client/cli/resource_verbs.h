// What create, list, describe, update and delete share, whatever the resource.
#pragma once

#include <tidings/admin.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/errors.h"
#include "client/cli/invocation.h"
#include "client/cli/table.h"
#include "client/cli/terminal.h"
#include "client/cli/views.h"

namespace tidings::cli {

Flag ForceFlag();
Flag DryRunFlag();
Flag NamesFlag();
Flag LabelsFlag();
Flag ProjectOfFlag(std::string_view name);  // Such as "topic-project".
Flag EncodingFlag();
std::vector<Flag> LabelUpdateFlags();

Encoding EncodingOf(const Invocation& call);  // Requires EncodingFlag() to be given.

// The resource that `flag` names, in the project of the flag "`flag`-project" if that is given.
std::string NameInProject(const Invocation& call, std::string_view flag,
                          std::string_view collection);

// Applies LabelUpdateFlags(), and returns whether any was given.
bool UpdateLabels(const Invocation& call, Labels& labels);

// Prints the names alone if NamesFlag() is given, and otherwise the table.
absl::Status PrintListing(const Invocation& call, std::string_view noun,
                          const std::vector<std::string>& names, const Table& table);

template <typename Resource, typename CellsOf>
absl::Status ShowList(const Invocation& call, std::string_view noun,
                      const absl::StatusOr<std::vector<Resource>>& resources, Table table,
                      const CellsOf& cells_of) {
  TIDINGS_RETURN_IF_ERROR(resources.status());
  if (call.json()) return Print(JsonLineOf(*resources));
  std::vector<std::string> names;
  for (const Resource& resource : *resources) {
    names.push_back(call.ShortName(resource.name));
    table.Add(cells_of(resource));
  }
  return PrintListing(call, noun, names, table);
}

template <typename Resource>
absl::Status ShowCreated(const Invocation& call, std::string_view noun,
                         const absl::StatusOr<Resource>& created) {
  TIDINGS_RETURN_IF_ERROR(created.status());
  return call.Report(fmt::format("Created {} {}.", noun, call.ShortName(created->name)),
                     JsonOf(*created));
}

// Calls `update`, unless this is a dry run, and shows what changes.
template <typename Resource, typename Update>
absl::Status ShowUpdate(const Invocation& call, std::string_view noun, const Resource& before,
                        Resource after, const Update& update) {
  const bool dry_run = call.Has("dry-run");
  if (!dry_run) {
    TIDINGS_ASSIGN_OR_RETURN(after, update(after));
  }
  if (call.json()) return Print(JsonOf(after).text() + "\n");
  return Print(fmt::format("{} {} {}.\n{}", dry_run ? "Would update" : "Updated", noun,
                           call.ShortName(after.name),
                           RenderChanges(DetailsOf(before), DetailsOf(after))));
}

absl::Status NothingToUpdate(const Invocation& call);

struct Deletion {
  std::string_view noun;
  // Looks a resource up, and returns the end of the question, such as " and its 3 messages".
  std::function<absl::StatusOr<std::string>(const std::string& name)> stakes;
  absl::Status (Admin::*remove)(std::string_view) const;
};

// Deletes each operand in turn, after asking.
absl::Status DeleteEach(const Invocation& call, const Deletion& deletion);

}  // namespace tidings::cli
