#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tests/bench/drivers/load/options.h"

namespace tidings::bench {

// A buffered TCP connection to the server, on loopback. An I/O error fails the run.
//
// A view that it returns lasts until the next read. Not thread-safe.
class Connection {
 public:
  // Retries until the server listens, so a drain run can be started ahead of a restart.
  explicit Connection(const Options& options);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  int descriptor() const { return descriptor_; }

  // What the next Flush() sends.
  std::string& output() { return output_; }
  void Flush();
  void Send(std::string_view bytes);

  bool HasBufferedInput() const { return begin_ < end_; }
  bool AwaitInput(std::chrono::milliseconds patience);

  // Reads `size` bytes, and skips the `trailer` bytes after them.
  std::string_view Read(std::size_t size, std::size_t trailer = 0) {
    while (end_ - begin_ < size + trailer) Fill();
    const std::string_view bytes(input_.data() + begin_, size);
    begin_ += size + trailer;
    return bytes;
  }

  // Reads a line, and skips its kLineEnd.
  std::string_view ReadLine();

 private:
  bool Poll(short events, std::chrono::milliseconds patience) const;
  void Fill();

  const int descriptor_;
  const std::chrono::microseconds nap_;
  std::string output_;
  std::vector<char> input_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

inline constexpr std::string_view kLineEnd = "\r\n";

// The number at the start of `text`, or 0 if there is none.
std::uint64_t ParseCount(std::string_view text);

}  // namespace tidings::bench
