#include "tests/bench/drivers/nats/client.h"

#include <fmt/core.h>

#include <thread>
#include <utility>

#include "tests/bench/drivers/load/clock.h"
#include "tests/bench/drivers/load/fail.h"

namespace tidings::bench::nats {

Client::Client(const Options& options, std::string inbox)
    : Connection(options), inbox_(std::move(inbox)) {
  ReadLine();  // INFO
  Send(fmt::format("CONNECT {}\r\nSUB {} 1\r\n",
                   R"({"verbose":false,"pedantic":false,"headers":true,"no_responders":true})",
                   inbox_));
}

void Client::Request(std::string_view subject, std::string_view body) {
  Send(fmt::format("PUB {} {} {}\r\n{}\r\n", subject, inbox_, body.size(), body));
}

std::optional<Message> Client::Next(std::chrono::milliseconds patience) {
  while (AwaitInput(patience)) {
    const std::string_view line = ReadLine();
    if (line == "PING") Send("PONG\r\n");
    if (line.starts_with("-ERR")) Fail("{}", line);
    const bool is_status = line.starts_with("HMSG ");
    if (!is_status && !line.starts_with("MSG ")) continue;

    // The line ends with the reply subject and the size. Reading the body invalidates it.
    const std::size_t size_at = line.rfind(' ') + 1;
    const std::size_t reply_at = line.rfind(' ', size_at - 2) + 1;
    reply_subject_ = line.substr(reply_at, size_at - 1 - reply_at);
    return Message{.reply_subject = reply_subject_,
                   .body = Read(ParseCount(line.substr(size_at)), kLineEnd.size()),
                   .is_status = is_status};
  }
  return std::nullopt;
}

std::string Client::CallJetStream(std::string_view method, std::string_view body) {
  while (true) {
    Request(fmt::format("$JS.API.{}", method), body);
    std::optional<Message> answer;
    while (!answer) answer = Next(std::chrono::milliseconds(100));
    if (!answer->is_status) {
      if (answer->body.find(R"("error")") != std::string_view::npos) {
        Fail("{}: {}", method, answer->body);
      }
      return std::string(answer->body);
    }
    std::this_thread::sleep_for(kRetryInterval);
  }
}

}  // namespace tidings::bench::nats
