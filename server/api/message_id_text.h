#pragma once

#include <array>
#include <charconv>
#include <string_view>

#include "core/batch.h"

namespace tidings {

// Writes message ids in decimal, quickest when each is one more than the last.
class MessageIdText {
 public:
  static constexpr std::size_t kMaxBytes = 20;

  // Valid until the next call.
  std::string_view Of(MessageId id) {
    if (id == last_ + 1 && size_ > 0 && digits_[size_ - 1] != '9') {
      ++digits_[size_ - 1];
    } else {
      size_ = static_cast<std::size_t>(std::to_chars(digits_.begin(), digits_.end(), id).ptr -
                                       digits_.data());
    }
    last_ = id;
    return {digits_.data(), size_};
  }

 private:
  std::array<char, kMaxBytes> digits_{};
  std::size_t size_ = 0;
  MessageId last_ = 0;
};

}  // namespace tidings
