#include "server/transform/inference_format.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/parse.hpp>
#include <functional>

#include "core/json_string.h"
#include "core/wire.h"

namespace tidings {
namespace {

using JsonKeyVisitor = std::function<void(std::string_view)>;

// Checks JSON and names the members of its outermost object, in constant memory.
// NOLINTBEGIN(readability-identifier-naming): Boost.JSON calls these.
struct OuterKeyReader {
  using Error = boost::json::error_code;
  using Text = boost::json::string_view;

  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  explicit OuterKeyReader(JsonKeyVisitor visitor) : visit(std::move(visitor)) {}

  bool on_object_begin(Error&) { return ++depth > 0; }
  bool on_object_end(std::size_t, Error&) { return --depth >= 0; }
  bool on_key_part(Text part, std::size_t, Error&) {
    if (depth == 1) key.append(part);
    return true;
  }
  bool on_key(Text part, std::size_t size, Error& error) {
    on_key_part(part, size, error);
    if (depth == 1) visit(std::exchange(key, {}));
    return true;
  }

  static bool on_document_begin(Error&) { return true; }
  static bool on_document_end(Error&) { return true; }
  static bool on_array_begin(Error&) { return true; }
  static bool on_array_end(std::size_t, Error&) { return true; }
  static bool on_string_part(Text, std::size_t, Error&) { return true; }
  static bool on_string(Text, std::size_t, Error&) { return true; }
  static bool on_number_part(Text, Error&) { return true; }
  static bool on_int64(std::int64_t, Text, Error&) { return true; }
  static bool on_uint64(std::uint64_t, Text, Error&) { return true; }
  static bool on_double(double, Text, Error&) { return true; }
  static bool on_bool(bool, Error&) { return true; }
  static bool on_null(Error&) { return true; }
  static bool on_comment_part(Text, Error&) { return true; }
  static bool on_comment(Text, Error&) { return true; }

  JsonKeyVisitor visit;
  int depth = 0;
  std::string key;
};
// NOLINTEND(readability-identifier-naming)

bool ScanJson(std::string_view text, JsonKeyVisitor visit) {
  boost::json::parse_options options;
  options.max_depth = 128;
  boost::json::basic_parser<OuterKeyReader> parser(options, std::move(visit));
  boost::json::error_code error;
  return parser.write_some(false, text.data(), text.size(), error) == text.size() && !error;
}

std::string_view TrimmedJson(std::string_view text) {
  return FromAbsl(absl::StripAsciiWhitespace(ToAbsl(text)));
}

std::string_view JsonDataOf(std::string_view message) {
  std::string_view data;
  wire::Reader reader(message);
  for (wire::Field field; reader.Next(field);) {
    if (field.IsBytes(pubsub::PubsubMessage::kDataFieldNumber)) data = field.bytes;
  }
  return TrimmedJson(data);
}

bool IsErrorCode(std::string_view text) {
  return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, [](char letter) {
    return absl::ascii_isalpha(letter) || letter == '_';
  });
}

}  // namespace

InferenceFormat::InferenceFormat(const pubsub::AIInference& inference,
                                 const std::string& default_model) {
  const auto& given = inference.unstructured_inference().parameters().fields();
  for (const auto& [name, value] : given) {
    std::string json;
    const bool has_json = google::protobuf::util::MessageToJsonString(value, &json).ok();
    parameters_.push_back(
        {name, JsonString(name) + ":" + (has_json && !json.empty() ? json : "null")});
  }
  if (!default_model.empty() && !given.contains("model"))
    parameters_.push_back({"model", R"("model":)" + JsonString(default_model)});
  std::ranges::sort(parameters_, {}, &Parameter::name);
}

absl::StatusOr<std::string> InferenceFormat::RequestFor(std::string_view message) const {
  const std::string_view data = JsonDataOf(message);
  std::vector<bool> is_overridden(parameters_.size());
  bool has_members = false;
  const auto note_key = [&](std::string_view key) {
    has_members = true;
    const auto found = std::ranges::lower_bound(parameters_, key, std::less(), &Parameter::name);
    if (found != parameters_.end() && found->name == key)
      is_overridden[found - parameters_.begin()] = true;
  };
  if (!data.starts_with('{') || !ScanJson(data, note_key))
    return InvalidArgument("the message's data is not a JSON object; make it the model's request");
  std::string request(data.substr(0, data.size() - 1));
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    if (is_overridden[i]) continue;
    if (std::exchange(has_members, true)) request += ',';
    request += parameters_[i].member;
  }
  return request += '}';
}

absl::StatusOr<std::string> WithModelOutput(std::string_view message, std::string_view output) {
  output = TrimmedJson(output);
  if (!ScanJson(output, [](std::string_view) {}))
    return InvalidArgument("the model's answer is not JSON; do not ask it for a stream");
  std::string content;
  wire::AppendBytesField(
      content, pubsub::PubsubMessage::kDataFieldNumber,
      fmt::format(R"({{"original_message":{},"model_output":{}}})", JsonDataOf(message), output));
  wire::Reader reader(message);
  for (wire::Field field; reader.Next(field);) {
    if (field.IsBytes(pubsub::PubsubMessage::kAttributesFieldNumber))
      wire::AppendBytesField(content, pubsub::PubsubMessage::kAttributesFieldNumber, field.bytes);
  }
  return content;
}

// OpenAI's format has error.code and error.type, Anthropic's error.type, and Google's error.status.
// Google's chat completions put theirs in an array.
std::string DescribeModelError(int status, std::string_view body) {
  constexpr std::size_t kMaxErrorBytes = 64 << 10;
  boost::json::error_code ignored;
  const boost::json::value json = boost::json::parse(body.substr(0, kMaxErrorBytes), ignored);
  for (const char* place : {"/error/code", "/error/status", "/error/type", "/0/error/status"}) {
    const boost::json::value* code = json.find_pointer(place, ignored);
    if (code != nullptr && code->is_string() && IsErrorCode(code->get_string()))
      return fmt::format("{} ({})", status, std::string_view(code->get_string()));
  }
  return std::to_string(status);
}

}  // namespace tidings
