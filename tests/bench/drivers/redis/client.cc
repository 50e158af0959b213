#include "tests/bench/drivers/redis/client.h"

#include <fmt/format.h>

#include <thread>

#include "tests/bench/drivers/load/clock.h"
#include "tests/bench/drivers/load/fail.h"

namespace tidings::bench::redis {

void AppendBulkString(std::string& out, std::string_view value) {
  const fmt::format_int size(value.size());
  out += '$';
  out.append(size.data(), size.size()).append(kLineEnd).append(value).append(kLineEnd);
}

std::string Command(std::initializer_list<std::string_view> arguments, std::size_t more_arguments) {
  std::string command = fmt::format("*{}\r\n", arguments.size() + more_arguments);
  for (const std::string_view argument : arguments) AppendBulkString(command, argument);
  return command;
}

Client::Client(const Options& options) : Connection(options) {
  while (true) {
    Send(Command({"PING"}));
    if (!ReadLine().starts_with("-LOADING")) return;
    std::this_thread::sleep_for(kRetryInterval);
  }
}

std::string_view Client::ReadReply(char type) {
  const std::string_view line = ReadLine();
  if (!line.starts_with(type)) Fail("unexpected reply: {}", line);
  return line.substr(1);
}

}  // namespace tidings::bench::redis
