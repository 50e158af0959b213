#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace tidings {

// Reads a filter's tokens from left to right, passing over white space.
//
// The parser says what it wants next, because a token depends on its place: "-" and "AND" are
// operators between tests, and keys after "attributes.".
class FilterScanner {
 public:
  explicit FilterScanner(std::string_view text);

  bool AtEnd() const { return position_ == text_.size(); }

  // Whether a keyword or a symbol comes next. A keyword must be the whole word.
  bool Sees(std::string_view token) const { return NextToken() == token; }

  // Moves past `token` if it comes next.
  bool Accept(std::string_view token);

  // Reads a double-quoted string and resolves its escapes.
  absl::StatusOr<std::string> ReadString();

  // Reads an attribute's key, bare or quoted.
  absl::StatusOr<std::string> ReadKey();

  // An INVALID_ARGUMENT error that points at the next token.
  absl::Status Error(std::string_view remedy) const;

 private:
  std::string_view NextToken() const;
  void SkipSpace();
  absl::StatusOr<std::string> ReadEscape();

  std::string_view text_;
  std::size_t position_ = 0;
};

}  // namespace tidings
