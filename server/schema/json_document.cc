#include "server/schema/json_document.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>

#include "core/utf8.h"

namespace tidings {
namespace {

// A parser's buffers take about 15 times the size of the largest text that it has seen.
constexpr std::size_t kMaxSharedParserBytes = 256 * 1024;

bool IsIntegerBeyond64Bits(std::string_view token) {
  const auto overflows = [&](auto integer) {
    const auto [end, error] = std::from_chars(token.begin(), token.end(), integer);
    return end == token.end() && error == std::errc::result_out_of_range;
  };
  return token.starts_with('-') ? overflows(std::int64_t{}) : overflows(std::uint64_t{});
}

// The length of the string, the number or else the one character that `text` starts with.
std::size_t JsonTokenLength(std::string_view text) {
  std::size_t length = 1;
  if (text.front() == '"') {
    while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2 : 1;
    ++length;
  } else {
    length = std::max(length, text.find_first_not_of("0123456789+-.eE"));
  }
  return std::min(length, text.size());
}

// simdjson refuses integers beyond 64 bits, but JavaScript writes the double 1e20 as one.
std::string WithHugeIntegersAsDoubles(std::string_view text) {
  std::string rewritten;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, JsonTokenLength(text));
    rewritten += token;
    if (IsIntegerBeyond64Bits(token)) rewritten += ".0";
    text.remove_prefix(token.size());
  }
  return rewritten;
}

std::string_view DescribeJsonKind(JsonKind kind) {
  switch (kind) {
    case JsonKind::ARRAY:
      return "an array";
    case JsonKind::OBJECT:
      return "an object";
    case JsonKind::STRING:
      return "a string";
    case JsonKind::BOOL:
      return "a boolean";
    case JsonKind::NULL_VALUE:
      return "null";
    default:
      return "a number";
  }
}

}  // namespace

bool JsonDocument::Parse(std::string_view text, Misfit& misfit) {
  if (text.empty()) return misfit.Because("is empty, which is not valid JSON");

  if (text.starts_with(kByteOrderMark))
    return misfit.Because("starts with a byte order mark, which is not valid JSON");

  thread_local simdjson::dom::parser shared_parser;
  if (text.size() > kMaxSharedParserBytes) own_parser_ = std::make_unique<simdjson::dom::parser>();
  simdjson::dom::parser& parser = own_parser_ ? *own_parser_ : shared_parser;

  simdjson::error_code error = parser.parse(text.data(), text.size()).get(root_);
  if (error == simdjson::NUMBER_ERROR) {
    const std::string rewritten = WithHugeIntegersAsDoubles(text);
    error = parser.parse(rewritten.data(), rewritten.size()).get(root_);
  }
  if (error == simdjson::DEPTH_ERROR) return misfit.BecauseTooDeep();
  return error == simdjson::SUCCESS ||
         misfit.Because("is not valid JSON: {}", simdjson::error_message(error));
}

bool ExpectedJson(std::string_view wanted, JsonValue value, Misfit& misfit) {
  return misfit.Because("expected {}, found {}", wanted, DescribeJsonKind(value.type()));
}

}  // namespace tidings
