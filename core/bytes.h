#pragma once

#include <absl/strings/cord.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "core/abseil.h"

namespace tidings {

// An immutable run of bytes. Copies and slices share one buffer, across threads too.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::string text);

  // `owner` keeps `view` valid.
  Bytes(std::shared_ptr<const void> owner, std::string_view view)
      : owner_(std::move(owner)), view_(view) {}

  std::string_view view() const { return view_; }
  std::size_t size() const { return view_.size(); }

  // Requires that `part` lies within view().
  Bytes Slice(std::string_view part) const { return {owner_, part}; }

  // Shares the buffer.
  absl::Cord ToCord() const;

 private:
  std::shared_ptr<const void> owner_;
  std::string_view view_;
};

// A buffer of fixed capacity that is filled from the front and then shared as Bytes.
class BytesBuilder {
 public:
  BytesBuilder() = default;
  explicit BytesBuilder(std::size_t capacity);

  std::size_t room() const { return static_cast<std::size_t>(limit_ - end_); }

  // Requires `part.size() <= room()`.
  void Append(std::string_view part);

  // For encoders that write in place: write at most room() bytes at end(), then call AdvanceTo().
  char* end() const { return end_; }
  void AdvanceTo(char* end);

  // Returns what was added since the last call.
  Bytes Take();

 private:
  std::shared_ptr<char[]> buffer_;  // NOLINT(modernize-avoid-c-arrays): sized at run time.
  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace tidings
