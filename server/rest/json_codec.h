// Between JSON with its URL and the encoded Protobuf messages that handlers take and give.
#pragma once

#include <google/protobuf/descriptor.h>

#include "server/rest/http.h"
#include "server/rest/target.h"

namespace tidings::rest {

// How a method appears in REST.
struct Binding {
  const google::protobuf::MethodDescriptor* method = nullptr;
  const rpc::Route* route = nullptr;
  std::string_view name_field;  // Takes the name in the path. It may be nested, as "topic.name".
  std::string_view body_field;  // Takes the body. Empty if that is the whole request.
};

struct JsonStyle {
  bool pretty = true;
  bool enums_as_numbers = false;
};

// Takes out the parameters that every Google API has, and returns the style that they ask for.
absl::StatusOr<JsonStyle> TakeCommonParameters(Parameters& parameters);

// An empty body stands for "{}". The path and the parameters beat the body.
absl::StatusOr<Bytes> DecodeRequest(const Binding& binding, const Target& target,
                                    std::string_view body);

HttpResponse JsonResponse(std::string json);
HttpResponse MessageResponse(const google::protobuf::Descriptor& type, const absl::Cord& encoded,
                             JsonStyle style);
HttpResponse ErrorResponse(const absl::Status& status);

}  // namespace tidings::rest
