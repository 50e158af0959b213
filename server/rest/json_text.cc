#include "server/rest/json_text.h"

#include <absl/strings/str_cat.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>

#include "core/abseil.h"
#include "core/check.h"

namespace tidings::rest {
namespace {

bool StandsForItself(char c) {
  return c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '<' && c != '>';
}

}  // namespace

std::string JsonOf(const google::protobuf::Message& message) {
  std::string json;
  TIDINGS_CHECK(google::protobuf::util::MessageToJsonString(message, &json).ok());
  return json;
}

std::string JsonString(std::string_view text) {
  if (std::ranges::all_of(text, StandsForItself)) return absl::StrCat("\"", ToAbsl(text), "\"");
  google::protobuf::Value value;
  value.set_string_value(std::string(text));
  return JsonOf(value);
}

}  // namespace tidings::rest
