#include "net/postgres/errors.h"

#include <algorithm>
#include <array>
#include <string>

#include "core/status.h"

namespace tidings::postgres {
namespace {

struct Meaning {
  std::string_view prefix;  // Of an SQLSTATE.
  absl::StatusCode code;
  std::string_view text;
};

using enum absl::StatusCode;

// The first match counts. The codes are in appendix A of PostgreSQL's manual.
constexpr auto kMeanings = std::to_array<Meaning>({
    {"22001", kInvalidArgument, "a value that is too long"},
    {"22003", kInvalidArgument, "a number out of range"},
    {"22007", kInvalidArgument, "a malformed date or time"},
    {"22008", kInvalidArgument, "a date or time out of range"},
    {"2200H", kFailedPrecondition, "a sequence that has run out"},
    {"22P02", kInvalidArgument, "text that is not valid for its type"},
    {"22P04", kFailedPrecondition, "rows with the wrong number of columns"},
    {"22P05", kInvalidArgument, "a character that it cannot store"},
    {"22", kInvalidArgument, "an invalid value"},
    {"23502", kInvalidArgument, "a null"},
    {"23503", kInvalidArgument, "a broken foreign key"},
    {"23505", kInvalidArgument, "a duplicate key"},
    {"23514", kInvalidArgument, "a row that fails a check or has no partition"},
    {"23", kInvalidArgument, "a broken constraint"},
    {"54", kInvalidArgument, "a value that is too large or nests too deep"},
    {"42501", kPermissionDenied, "a missing privilege"},
    {"42P01", kNotFound, "a missing table"},
    {"3F", kNotFound, "a missing schema"},
    {"42", kFailedPrecondition, "a missing or unsuitable column, type or function"},
    {"0A", kFailedPrecondition, "a feature that it does not support"},
    {"57014", kDeadlineExceeded, "a statement that took too long or was cancelled"},
    {"55P03", kUnavailable, "a lock that was held for too long"},
    {"25006", kUnavailable, "that it is read-only"},
    {"53100", kUnavailable, "a full disk"},
    {"53", kUnavailable, "a lack of resources"},
    {"40", kUnavailable, "a conflict with another transaction"},
    {"57", kUnavailable, "that it is shutting down"},
});

// The other classes that say nothing about the data. A trigger may raise any code that is left.
constexpr auto kServerClasses =
    std::to_array<std::string_view>({"", "08", "0L", "0P", "25", "26", "28", "2B", "2D", "39", "3B",
                                     "3D", "55", "58", "72", "F0", "HV", "XX"});

// How some types, such as tsvector, ltree, hstore and regclass, refuse their text. Anywhere else
// these are faults of the database.
constexpr auto kCodesOfBadCells = std::to_array<std::string_view>(
    {"0A000", "3F000", "42601", "42602", "42622", "42704", "42725", "42883", "42P01", "XX000"});

// Where those types are parsed. Unlike an error's context, this is the same in every language.
constexpr auto kParsersOfTypes = std::to_array<std::string_view>(
    {"hstore_io.c", "jsonpath_gram.y", "jsonpath_scan.l", "ltree_io.c", "ltxtquery_io.c",
     "tsquery.c", "tsvector_parser.c"});

Meaning MeaningOf(std::string_view sqlstate) {
  for (const Meaning& meaning : kMeanings) {
    if (sqlstate.starts_with(meaning.prefix)) return meaning;
  }
  if (std::ranges::count(kServerClasses, sqlstate.substr(0, 2)) > 0)
    return {.code = kUnavailable, .text = "a fault"};
  return {.code = kInvalidArgument, .text = "an error from a trigger or function"};
}

}  // namespace

absl::Status ToStatus(const ServerError& error) {
  const bool is_of_value =
      error.is_in_cell || std::ranges::count(kParsersOfTypes, error.source_file) > 0;
  const bool is_bad_cell = is_of_value && std::ranges::count(kCodesOfBadCells, error.sqlstate) > 0;
  const Meaning meaning = MeaningOf(is_bad_cell ? "22P02" : error.sqlstate);
  std::string text =
      fmt::format("PostgreSQL reports {} (SQLSTATE {})", meaning.text, error.sqlstate);
  if (!error.column.empty()) text += fmt::format(" in column {}", Quoted(error.column));
  if (!error.constraint.empty()) text += fmt::format(" at constraint {}", Quoted(error.constraint));
  return {meaning.code, text};
}

}  // namespace tidings::postgres
