// Short ways to write configurations and to state what becomes of them.
#pragma once

#include <google/protobuf/text_format.h>

#include <catch2/catch.hpp>
#include <initializer_list>
#include <string>

#include "server/resource/pubsub.h"
#include "tests/support/outcome.h"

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

// A message in one line of text format, or the error in its place.
template <typename Message>
std::string TextOf(const absl::StatusOr<Message>& result) {
  return result.ok() ? result->ShortDebugString() : Outcome(result);
}

}  // namespace tidings
