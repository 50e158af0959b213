#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/status.h"

namespace tidings::rest {

using Parameters = std::vector<std::pair<std::string, std::string>>;

// A request's path and query, decoded once.
struct Target {
  // The path with "*" for the project and the id, as in "/v1/projects/*/topics/*:publish". Outside
  // the API it is the path itself.
  std::string shape;
  std::string name;  // Of the resource, or of the project if the path has no id.
  Parameters parameters;
};

absl::StatusOr<Target> ParseTarget(std::string_view text);

// Adds the parameters of a query, or of a form. Only "&" separates them.
absl::Status AddParameters(std::string_view query, Parameters& parameters);

}  // namespace tidings::rest
