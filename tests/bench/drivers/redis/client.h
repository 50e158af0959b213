#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "tests/bench/drivers/load/connection.h"
#include "tests/bench/drivers/load/options.h"

namespace tidings::bench::redis {

void AppendBulkString(std::string& out, std::string_view value);

// Encodes a command. The caller appends `more_arguments` further bulk strings.
std::string Command(std::initializer_list<std::string_view> arguments,
                    std::size_t more_arguments = 0);

// A connection that speaks RESP. A reply of another type than the one asked for fails the run.
class Client : public Connection {
 public:
  // Waits until a restarted server has replayed its log.
  explicit Client(const Options& options);

  void ReadStatus() { ReadReply('+'); }
  std::uint64_t ReadInteger() { return ParseCount(ReadReply(':')); }
  // A null array counts as empty.
  std::uint64_t ReadArraySize() { return ParseCount(ReadReply('*')); }
  std::string_view ReadBulkString() { return Read(ParseCount(ReadReply('$')), kLineEnd.size()); }

 private:
  std::string_view ReadReply(char type);
};

}  // namespace tidings::bench::redis
