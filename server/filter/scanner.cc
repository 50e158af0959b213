#include "server/filter/scanner.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

#include "core/status.h"

namespace tidings {
namespace {

bool IsSpace(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }
bool IsKeyCharacter(char c) { return IsWordCharacter(c) || c == '-'; }
bool IsComparisonCharacter(char c) { return c == '=' || c == '!' || c == '<' || c == '>'; }
bool ContinuesCodePoint(char c) { return (c & 0xC0) == 0x80; }

// The longest start of `text` whose characters all satisfy `belongs`.
std::string_view LeadingRun(std::string_view text, bool (*belongs)(char)) {
  return {text.begin(), std::ranges::find_if_not(text, belongs)};
}

struct Escape {
  std::uint32_t code_point;
  std::size_t length;  // Of what follows the backslash.
};

// Reads a code point of exactly `digits` digits that starts `offset` bytes into `text`.
std::optional<Escape> NumericEscape(std::string_view text, std::size_t offset, std::size_t digits,
                                    int base, std::uint32_t max) {
  Escape escape{.length = offset + digits};
  if (text.size() < escape.length) return std::nullopt;
  const char* last = text.data() + escape.length;
  const auto [end, error] = std::from_chars(text.data() + offset, last, escape.code_point, base);
  const bool surrogate = escape.code_point >= 0xD800 && escape.code_point <= 0xDFFF;
  if (error != std::errc{} || end != last || surrogate || escape.code_point > max) {
    return std::nullopt;
  }
  return escape;
}

// Reads the escape whose backslash comes just before `text`.
std::optional<Escape> ParseEscape(std::string_view text) {
  constexpr std::string_view kLetters = R"(\"'abfnrtv)";
  constexpr std::string_view kMeanings = "\\\"'\a\b\f\n\r\t\v";
  constexpr std::uint32_t kMaxCodePoint = 0x10FFFF;
  if (text.empty()) return std::nullopt;
  if (const std::size_t i = kLetters.find(text.front()); i != std::string_view::npos) {
    return Escape{.code_point = static_cast<std::uint32_t>(kMeanings[i]), .length = 1};
  }
  switch (text.front()) {
    case 'x':
      return NumericEscape(text, 1, 2, 16, kMaxCodePoint);
    case 'u':
      return NumericEscape(text, 1, 4, 16, kMaxCodePoint);
    case 'U':
      return NumericEscape(text, 1, 8, 16, kMaxCodePoint);
    default:
      return NumericEscape(text, 0, 3, 8, 0377);
  }
}

}  // namespace

FilterScanner::FilterScanner(std::string_view text) : text_(text) { SkipSpace(); }

bool FilterScanner::Accept(std::string_view token) {
  if (!Sees(token)) return false;
  position_ += token.size();
  SkipSpace();
  return true;
}

absl::StatusOr<std::string> FilterScanner::ReadString() {
  if (!Sees("\"")) return Error("expected a string in double quotes");
  ++position_;
  std::string value;
  while (!AtEnd()) {
    const char c = text_[position_];
    if (c == '"') {
      ++position_;
      SkipSpace();
      return value;
    }
    if (absl::ascii_iscntrl(c)) return Error(R"(write a control character as an escape, like \n)");
    if (c == '\\') {
      TIDINGS_ASSIGN_OR_RETURN(const std::string character, ReadEscape());
      value += character;
    } else {
      value += c;
      ++position_;
    }
  }
  return Error("close the string with a double quote");
}

absl::StatusOr<std::string> FilterScanner::ReadKey() {
  if (Sees("\"")) return ReadString();
  const std::string_view key = LeadingRun(text_.substr(position_), IsKeyCharacter);
  position_ += key.size();
  const bool delimited = AtEnd() || IsSpace(text_[position_]) ||
                         IsComparisonCharacter(text_[position_]) || Sees(",") || Sees(")");
  if (key.empty() || !delimited) {
    return Error("expected a key of letters, digits, _ and -; put any other key in double quotes");
  }
  SkipSpace();
  return std::string(key);
}

absl::Status FilterScanner::Error(std::string_view remedy) const {
  const std::string_view before = text_.substr(0, position_);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return InvalidArgument("filter has a syntax error at line {}, column {}, at {}: {}",
                         1 + std::ranges::count(before, '\n'),
                         1 + std::ssize(line) - std::ranges::count_if(line, ContinuesCodePoint),
                         AtEnd() ? "its end" : Quoted(NextToken()), remedy);
}

// A word, a run of comparison signs, or else one character.
std::string_view FilterScanner::NextToken() const {
  const std::string_view rest = text_.substr(position_);
  if (rest.empty()) return rest;
  if (IsWordCharacter(rest.front())) return LeadingRun(rest, IsWordCharacter);
  if (IsComparisonCharacter(rest.front())) return LeadingRun(rest, IsComparisonCharacter);
  return rest.substr(0, 1 + LeadingRun(rest.substr(1), ContinuesCodePoint).size());
}

void FilterScanner::SkipSpace() {
  position_ += LeadingRun(text_.substr(position_), IsSpace).size();
}

absl::StatusOr<std::string> FilterScanner::ReadEscape() {
  // Abseil only encodes the code point as UTF-8 here. Its own \x and octal escapes mean bytes.
  const std::optional<Escape> escape = ParseEscape(text_.substr(position_ + 1));
  std::string character;
  if (!escape || !absl::CUnescape(fmt::format("\\U{:08x}", escape->code_point), &character)) {
    return Error(R"(use one of \\ \" \' \a \b \f \n \r \t \v, or a code point that is no )"
                 R"(surrogate as \xHH, \uHHHH, \UHHHHHHHH or \000 to \377)");
  }
  position_ += 1 + escape->length;
  return character;
}

}  // namespace tidings
