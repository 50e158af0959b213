// Short ways to write configurations and to state what becomes of them.
#pragma once

#include <google/protobuf/text_format.h>

#include <catch2/catch.hpp>
#include <initializer_list>
#include <string>

#include "core/status.h"
#include "server/resource/pubsub.h"

namespace tidings {

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  REQUIRE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

inline google::protobuf::FieldMask Mask(std::initializer_list<std::string> paths) {
  google::protobuf::FieldMask mask;
  for (const std::string& path : paths) mask.add_paths(path);
  return mask;
}

// "OK", or the code and the message, as in "NOT_FOUND: topic ...".
inline std::string Outcome(const absl::Status& status) { return status.ToString(); }

template <typename Value>
std::string Outcome(const absl::StatusOr<Value>& result) {
  return Outcome(result.status());
}

// Matches the outcome of a refusal that says `words`.
inline auto IsInvalid(const std::string& words) {
  return Catch::Predicate<std::string>(
      [words](const std::string& outcome) {
        return outcome.starts_with("INVALID_ARGUMENT") && outcome.find(words) != std::string::npos;
      },
      "INVALID_ARGUMENT, saying: " + words);
}

// A message in one line of text format, or the error in its place.
template <typename Message>
std::string TextOf(const absl::StatusOr<Message>& result) {
  return result.ok() ? result->ShortDebugString() : Outcome(result);
}

}  // namespace tidings
