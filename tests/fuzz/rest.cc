// REST requests, against the broker's real table of routes. An input is "METHOD TARGET", a line
// feed, and the body.
#include <absl/strings/str_replace.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <simdjson.h>

#include "core/check.h"
#include "server/api/method_table.h"
#include "server/resource/pubsub.h"
#include "server/rest/plain_requests.h"
#include "tests/fuzz/target.h"
#include "tests/simulation/world/world.h"

namespace tidings::fuzz {
namespace {

namespace protobuf = google::protobuf;

const rest::Bindings& RealBindings() {
  static simulation::World world(1);
  static const MethodTable kMethods(world.broker(), world.runtime());
  return kMethods.rest_bindings();
}

void CheckIsJson(const rest::HttpResponse& response) {
  static simdjson::dom::parser parser;
  TIDINGS_CHECK(parser.parse(response.body).is_object());
}

std::string PercentEncoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) encoded += fmt::format("%{:02x}", static_cast<std::uint8_t>(c));
  return encoded;
}

void CheckQueryRoundTrip(const rest::Parameters& parameters) {
  std::string query;
  for (const auto& [name, value] : parameters)
    query += fmt::format("{}={}&", PercentEncoded(name), PercentEncoded(value));
  rest::Parameters again;
  TIDINGS_CHECK(rest::AddParameters(query, again).ok() && again == parameters);
}

// The shortcut may take only what Protobuf's JSON parser takes, and must read it alike.
template <typename Request>
void CheckPlainRequest(std::string_view body) {
  const std::optional<Bytes> plain = rest::DecodePlainRequest(*Request::descriptor(), "", body);
  if (!plain) return;
  Request ours;
  Request theirs;
  TIDINGS_CHECK(ours.ParseFromString(std::string(plain->view())));
  TIDINGS_CHECK(protobuf::util::JsonStringToMessage(std::string(body), &theirs).ok());
  TIDINGS_CHECK(protobuf::util::MessageDifferencer::Equals(ours, theirs));
}

std::string TextAt(const protobuf::Message& message, std::string_view path) {
  const auto [name, rest] = Cut(path, '.');
  const auto* field = message.GetDescriptor()->FindFieldByName(std::string(name));
  return rest.empty() ? message.GetReflection()->GetString(message, field)
                      : TextAt(message.GetReflection()->GetMessage(message, field), rest);
}

absl::Status DecodeAsFront(std::string_view method, std::string_view url, std::string_view body) {
  TIDINGS_ASSIGN_OR_RETURN(rest::Target target, rest::ParseTarget(url));
  CheckQueryRoundTrip(target.parameters);
  const auto found = RealBindings().find(fmt::format("{} {}", method, target.shape));
  if (found == RealBindings().end()) return InvalidArgument("no route is {}", Quoted(url));
  const rest::Binding& binding = found->second;
  TIDINGS_ASSIGN_OR_RETURN(const auto style, rest::TakeCommonParameters(target.parameters));
  TIDINGS_ASSIGN_OR_RETURN(const Bytes encoded, rest::DecodeRequest(binding, target, body));

  const protobuf::Descriptor& type = *binding.method->input_type();
  const std::unique_ptr<protobuf::Message> request(
      protobuf::MessageFactory::generated_factory()->GetPrototype(&type)->New());
  if (!request->ParseFromString(std::string(encoded.view())))
    return InvalidArgument("the handler will refuse it");
  // No body or parameter can send a request to another resource than its path names.
  TIDINGS_CHECK(binding.name_field.empty() || TextAt(*request, binding.name_field) == target.name);
  // Responses repeat much of what requests hold.
  CheckIsJson(rest::MessageResponse(type, encoded.ToCord(), style));
  return absl::OkStatus();
}

bool CheckHttpRequest(std::string_view input) {
  const protobuf::LogSilencer silencer;
  const auto [line, body] = Cut(input, '\n');
  const auto [method, url] = Cut(line, ' ');
  CheckPlainRequest<pubsub::PublishRequest>(body);
  CheckPlainRequest<pubsub::AcknowledgeRequest>(body);
  const absl::Status status = DecodeAsFront(method, Fenced(url).view(), body);
  if (!status.ok()) CheckIsJson(rest::ErrorResponse(status));
  return IsAccepted(status);
}

std::vector<std::string> HttpSeeds() {
  std::vector<std::string> seeds = {
      R"(POST /v1/projects/a.com:p/topics/t:publish
{"messages":[{"data":"dGVh","attributes":{"k":"th\u00e9"}},{"data":"-_8","orderingKey":"o"}]})",
      R"(POST /v1/projects/p/topics/t:publish?$alt=json%3Benum-encoding=int
{"messages":[{"data":"+/8=","ordering_key":"","publishTime":"2030-01-01T00:00:00.5Z"}]})",
      R"(PUT /v1/projects/p/subscriptions/s%25?prettyPrint=false
{"topic":"t","ackDeadlineSeconds":"10","labels":{"a":"b"},"retryPolicy":{"minimumBackoff":"1.5s"},
"pushConfig":{"pushEndpoint":"e","oidcToken":{},"noWrapper":{"writeMetadata":true}}})",
      R"(PATCH /v1/projects/p/topics/t?updateMask=labels,schemaSettings.encoding
{"topic":{"name":"other","schemaSettings":{"encoding":"JSON"}}})",
      R"(POST /v1/projects/p/schemas?schemaId=a+b
{"type":2,"definition":"\"int\""})",
      R"(POST /v1/projects/p/topics/t:setIamPolicy
{"policy":{"etag":"AA==","bindings":[{"role":"r","members":["m"]}]}})",
      "GET /v1/projects/p/topics/t:getIamPolicy?options.requestedPolicyVersion=3&key",
      "GET /v1/projects/p/schemas?view=FULL&pageSize=2&page_token=x",
  };
  for (const auto& [route, binding] : RealBindings())
    seeds.push_back(absl::StrReplaceAll(route, {{"*", "x"}}));
  return seeds;
}

}  // namespace

const Target kRest{"rest", CheckHttpRequest, HttpSeeds};

}  // namespace tidings::fuzz
