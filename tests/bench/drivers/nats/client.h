#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "tests/bench/drivers/load/connection.h"
#include "tests/bench/drivers/load/options.h"

namespace tidings::bench::nats {

// Its views last until the client's next read.
struct Message {
  std::string_view reply_subject;
  std::string_view body;
  bool is_status;  // It has headers, which here only the server's status messages do.
};

// A connection that speaks the NATS text protocol and is subscribed to one inbox.
class Client : public Connection {
 public:
  Client(const Options& options, std::string inbox);

  // Sends a request whose replies go to the inbox.
  void Request(std::string_view subject, std::string_view body);

  std::optional<Message> Next(std::chrono::milliseconds patience);

  // Calls the JetStream API and returns its answer. Retries while a restarted server has nothing
  // that answers, and fails the run on an error.
  std::string CallJetStream(std::string_view method, std::string_view body = "");

 private:
  const std::string inbox_;
  std::string reply_subject_;
};

}  // namespace tidings::bench::nats
