#pragma once

#include <array>
#include <deque>
#include <string>

#include "tests/bench/drivers/load/connection.h"
#include "tests/bench/drivers/load/run.h"
#include "tests/bench/drivers/pubsub/features.h"
#include "tests/bench/drivers/pubsub/ordering.h"
#include "tests/bench/drivers/pubsub/records.h"

namespace tidings::bench::pubsub {

// Publishes through REST in a closed loop, with one request at a time on each kept-alive
// connection. Nearly all of its base64 is encoded beforehand, to leave the CPU to the server.
class RestPublisher {
 public:
  RestPublisher(Run& run, const Features& features, const OrderingKeys& keys);

  // Returns once all is confirmed. Call it on a thread of its own.
  void PublishAll();

 private:
  void Send(const Batch& batch, Connection& connection);
  void AppendRecord(const PayloadHeader& header, std::string& out);
  void AppendPayload(const PayloadHeader& header, std::string& out);
  void AwaitConfirm(std::uint64_t messages, Connection& connection);

  Run& run_;
  const OrderingKeys& keys_;
  const Records records_;
  const bool has_records_;
  std::string attributes_;  // As a member of a JSON object, after a comma.
  std::deque<Connection> connections_;
  std::array<std::string, 3> encoded_noise_;  // From its first, second and third byte on.
  std::string request_;
  std::string record_;
  std::string piece_;
};

}  // namespace tidings::bench::pubsub
