#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tidings {

// Which of a record's fields have turned up. It allocates only for positions from 512 on.
class SeenSet {
 public:
  // Returns whether the position is new.
  bool Insert(std::size_t position) {
    std::uint64_t& word = WordAt(position / 64);
    const std::uint64_t bit = std::uint64_t{1} << position % 64;
    const bool is_new = (word & bit) == 0;
    word |= bit;
    return is_new;
  }

 private:
  static constexpr std::size_t kInlineWords = 8;

  std::uint64_t& WordAt(std::size_t index) {
    if (index < kInlineWords) [[likely]]
      return first_words_[index];
    index -= kInlineWords;
    if (index >= more_words_.size()) more_words_.resize(index + 1);
    return more_words_[index];
  }

  std::uint64_t first_words_[kInlineWords] = {};
  std::vector<std::uint64_t> more_words_;
};

}  // namespace tidings
