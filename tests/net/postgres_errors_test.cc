#include <catch2/catch.hpp>

#include "net/postgres/errors.h"

namespace tidings::postgres {
namespace {

TEST_CASE("A malformed value is the data's fault, even if the error's context is not in English") {
  CHECK(
      absl::IsInvalidArgument(ToStatus({.sqlstate = "42601", .source_file = "tsvector_parser.c"})));
  CHECK(absl::IsInvalidArgument(ToStatus({.sqlstate = "XX000", .source_file = "hstore_io.c"})));

  // The same code, from a statement that does not parse.
  CHECK(absl::IsFailedPrecondition(ToStatus({.sqlstate = "42601", .source_file = "scan.l"})));
}

}  // namespace
}  // namespace tidings::postgres
