#include "client/cli/text.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>
#include <simdjson.h>

#include <array>

namespace tidings::cli {
namespace {

// The bytes of the character that starts `text`, or 0 if they are not UTF-8.
std::size_t CharacterSize(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) < 0x80) return 1;
  for (std::size_t size = 2; size <= 4 && size <= text.size(); ++size) {
    if (IsUtf8(text.substr(0, size))) return size;
  }
  return 0;
}

// Control characters, and those that break lines or reverse their direction.
bool SteersTerminal(std::string_view character) {
  const auto within = [&](std::string_view first, std::string_view last) {
    return first <= character && character <= last;
  };
  // NOLINTBEGIN(misc-misleading-bidirectional): they are escaped.
  return character < " " || within("\x7f", "\xc2\x9f") || within("\xe2\x80\xa8", "\xe2\x80\xae") ||
         within("\xe2\x81\xa6", "\xe2\x81\xa9");
  // NOLINTEND(misc-misleading-bidirectional)
}

std::string EscapeOf(char byte) {
  switch (byte) {
    case '\n':
      return "\\n";
    case '\r':
      return "\\r";
    case '\t':
      return "\\t";
    default:
      return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
}

}  // namespace

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text); }

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const std::size_t size = CharacterSize(text);
    const std::string_view character = text.substr(0, size == 0 ? 1 : size);
    if (size == 0 || SteersTerminal(character)) {
      for (const char byte : character) printable += EscapeOf(byte);
    } else {
      printable += character;
    }
    text.remove_prefix(character.size());
  }
  return printable;
}

std::size_t DisplayWidth(std::string_view text) {
  // fmt pads by columns, and no character has more columns than bytes.
  const std::size_t padding = fmt::formatted_size("{:{}}", text, text.size()) - text.size();
  return text.size() - padding;
}

std::string Shortened(std::string text, std::size_t width) {
  constexpr std::string_view kMark = "...";
  std::size_t fitting = 0;  // The bytes that leave room for the mark.
  std::size_t columns = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view character = rest.substr(0, CharacterSize(rest));
    columns += DisplayWidth(character);
    if (columns > width) return text.substr(0, fitting).append(kMark);
    if (columns + kMark.size() <= width) fitting += character.size();
    rest.remove_prefix(character.size());
  }
  return text;
}

std::string FormatCount(std::int64_t count) {
  if (count > -1000 && count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", FormatCount(count / 1000), std::abs(count % 1000));
}

std::string Counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

std::string FormatBytes(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, kUnits[unit]);
}

std::string FormatPairs(const StringMap& pairs) {
  return absl::StrJoin(pairs, ", ", absl::PairFormatter("="));
}

}  // namespace tidings::cli
