#pragma once

#include <amqp.h>

#include <cstdint>
#include <string>

#include "tests/bench/drivers/load/connection.h"
#include "tests/bench/drivers/load/options.h"

namespace tidings::bench::rabbit {

// A logged-in connection with one open channel. librabbitmq does the setting up, which must be
// over before the first ReadFrame(). A refusal fails the run.
class Client : public Connection {
 public:
  explicit Client(const Options& options);
  ~Client();

  void DeclareFanoutExchange(const std::string& name);
  void DeclareQuorumQueue(const std::string& name, const std::string& bound_to_exchange);
  void EnableConfirms();
  void SetPrefetch(std::uint64_t messages);

  // Sends `frame`, and skips what arrives up to and including the method `answer`.
  void Call(const std::string& frame, amqp_method_number_t answer);

 private:
  amqp_connection_state_t library_;
};

}  // namespace tidings::bench::rabbit
