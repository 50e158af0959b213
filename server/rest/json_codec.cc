#include "server/rest/json_codec.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <google/protobuf/any.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <algorithm>
#include <array>

#include "core/check.h"
#include "core/utf8.h"
#include "core/wire.h"
#include "google/pubsub/v1/pubsub.pb.h"
#include "server/rest/json_advice.h"
#include "server/rest/json_text.h"
#include "server/rest/plain_requests.h"
#include "server/rest/pull_json.h"

namespace tidings::rest {
namespace {

namespace protobuf = google::protobuf;

constexpr const char* kTypePrefix = "type.googleapis.com";

constexpr auto kCommonParameters = std::to_array<std::string_view>(
    {"alt", "$alt", "prettyPrint", "$prettyPrint", "$.xgafv", "fields", "$fields", "quotaUser",
     "key", "trace", "$apiVersion"});

protobuf::util::TypeResolver* Resolver() {
  static const std::unique_ptr<protobuf::util::TypeResolver> kResolver(
      protobuf::util::NewTypeResolverForDescriptorPool(kTypePrefix,
                                                       protobuf::DescriptorPool::generated_pool()));
  return kResolver.get();
}

// Encoded messages merge by being joined, and the later value of a field wins.
absl::Status AppendEncoded(const protobuf::Descriptor& type, std::string_view json,
                           std::string_view what, std::string& encoded) {
  std::string more;
  const auto status = protobuf::util::JsonToBinaryString(
      Resolver(), fmt::format("{}/{}", kTypePrefix, type.full_name()), {json.data(), json.size()},
      &more);
  if (!status.ok()) {
    const std::string error = status.message().as_string();
    return InvalidArgument("{} does not fit {}: {}{}", what, type.name(),
                           Quoted(WithoutInput(error)), AdviceOn(type, error));
  }
  encoded += more;
  return absl::OkStatus();
}

absl::Status AppendBody(const protobuf::Descriptor& type, std::string_view field_name,
                        std::string_view json, std::string& encoded) {
  if (field_name.empty()) return AppendEncoded(type, json, "the body", encoded);
  const protobuf::FieldDescriptor& field = *type.FindFieldByName(std::string(field_name));
  std::string value;
  TIDINGS_RETURN_IF_ERROR(AppendEncoded(*field.message_type(), json, "the body", value));
  wire::AppendBytesField(encoded, field.number(), value);
  return absl::OkStatus();
}

// Puts `json` in the field at a dotted `path`.
std::string Nested(std::string_view path, std::string_view json) {
  std::string opening;
  std::string closing;
  for (const absl::string_view field : absl::StrSplit(ToAbsl(path), '.', absl::SkipEmpty())) {
    opening += fmt::format("{{{}:", JsonString(FromAbsl(field)));
    closing += '}';
  }
  return fmt::format("{}{}{}", opening, json, closing);
}

// The JSON mapping takes every kind of scalar in quotes.
absl::Status AppendField(const protobuf::Descriptor& type, std::string_view path,
                         std::string_view value, std::string_view what, std::string& encoded) {
  constexpr std::size_t kMaxPathBytes = 200;
  if (path.size() > kMaxPathBytes || !IsUtf8(path) || !IsUtf8(value)) {
    return InvalidArgument("{} is too long or not UTF-8", what);
  }
  return AppendEncoded(type, Nested(path, JsonString(value)), what, encoded);
}

int HttpStatusOf(absl::StatusCode code) {
  // By code: OK, CANCELLED, UNKNOWN, INVALID_ARGUMENT and so on.
  constexpr std::array<int, 17> kStatuses = {200, 499, 500, 400, 504, 404, 409, 403, 429,
                                             400, 409, 400, 501, 500, 503, 500, 401};
  return kStatuses.at(static_cast<std::size_t>(code));
}

}  // namespace

absl::StatusOr<JsonStyle> TakeCommonParameters(Parameters& parameters) {
  JsonStyle style;
  for (const auto& [name, value] : parameters) {
    if (name == "prettyPrint" || name == "$prettyPrint")
      style.pretty = value != "0" && value != "false";
    if (name != "alt" && name != "$alt") continue;
    if (value != "json" && !value.starts_with("json;"))
      return InvalidArgument("alt is {}; use json", Quoted(value));
    style.enums_as_numbers = value.ends_with(";enum-encoding=int");
  }
  std::erase_if(parameters, [](const auto& parameter) {
    return std::ranges::count(kCommonParameters, parameter.first) > 0;
  });
  return style;
}

absl::StatusOr<Bytes> DecodeRequest(const Binding& binding, const Target& target,
                                    std::string_view body) {
  const protobuf::Descriptor& type = *binding.method->input_type();
  body =
      FromAbsl(absl::StripAsciiWhitespace(absl::StripPrefix(ToAbsl(body), ToAbsl(kByteOrderMark))));
  if (target.parameters.empty()) {
    if (std::optional<Bytes> plain = DecodePlainRequest(type, target.name, body))
      return *std::move(plain);
  }
  std::string encoded;
  if (!body.empty()) {
    if (body.front() != '{')
      return InvalidArgument("the body is not a JSON object in UTF-8; send one, or none");
    TIDINGS_RETURN_IF_ERROR(AppendBody(type, binding.body_field, body, encoded));
  }
  for (const auto& [name, value] : target.parameters) {
    TIDINGS_RETURN_IF_ERROR(
        AppendField(type, name, value, fmt::format("the parameter {}", Quoted(name)), encoded));
  }
  if (!binding.name_field.empty()) {
    TIDINGS_RETURN_IF_ERROR(
        AppendField(type, binding.name_field, target.name, "the name in the path", encoded));
  }
  return Bytes(std::move(encoded));
}

HttpResponse JsonResponse(std::string json) {
  return {200, "application/json; charset=UTF-8", std::move(json)};
}

HttpResponse MessageResponse(const protobuf::Descriptor& type, const absl::Cord& encoded,
                             JsonStyle style) {
  protobuf::util::JsonPrintOptions options;
  options.add_whitespace = style.pretty;
  options.always_print_enums_as_ints = style.enums_as_numbers;
  // Stored messages keep their publisher's encoding, and BinaryToJsonString() misreads all but the
  // canonical one. So the response is parsed first.
  protobuf::Arena arena;
  protobuf::Message& message =
      *protobuf::MessageFactory::generated_factory()->GetPrototype(&type)->New(&arena);
  TIDINGS_CHECK(message.ParseFromString(std::string(encoded)));
  if (const auto* pulled = dynamic_cast<const google::pubsub::v1::PullResponse*>(&message))
    return JsonResponse(PullResponseJson(*pulled, style.pretty));
  std::string json;
  const auto status = protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok())
    return ErrorResponse(
        Internal("the response has no JSON form: {}", Quoted(status.message().as_string())));
  return JsonResponse(std::move(json));
}

HttpResponse ErrorResponse(const absl::Status& status) {
  std::vector<std::string> details;
  status.ForEachPayload([&](absl::string_view type_url, const absl::Cord& payload) {
    protobuf::Any detail;
    detail.set_type_url(std::string(type_url));
    detail.set_value(std::string(payload));
    details.push_back(JsonOf(detail));
  });
  const int code = HttpStatusOf(status.code());
  HttpResponse response = JsonResponse(fmt::format(
      "{{\n \"error\": {{\n  \"code\": {},\n  \"message\": {},\n  \"status\": \"{}\"{}\n }}\n}}\n",
      code, JsonString(MessageOf(status)), absl::StatusCodeToString(status.code()),
      details.empty() ? "" : fmt::format(",\n  \"details\": [{}]", fmt::join(details, ","))));
  response.status = code;
  return response;
}

}  // namespace tidings::rest
