#pragma once

#include <absl/status/status.h>
#include <tidings/subscriber.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/cli/interruption.h"
#include "client/cli/invocation.h"
#include "client/cli/message_json.h"

namespace tidings::cli {

// Writes deliveries to standard output, one to a line.
class DeliveryPrinter {
 public:
  DeliveryPrinter(const Invocation& call, Interruption& interruption);

  // Acks those that are written, and out of the pipe if there is one, and gives back the others. OK
  // means that it acked all. `ack` gets the broker's answer.
  absl::Status Write(std::span<Delivery> deliveries, std::future<absl::Status>& ack);

  // Writes and acks what arrives, until the interruption or until `limit` are written.
  absl::Status Follow(Subscriber& subscriber, std::optional<std::int64_t> limit);

  // Thread-safe.
  std::int64_t written() const { return written_; }

 private:
  enum class Form { kJson, kTerminal, kBare };

  void Append(const ReceivedMessage& message);

  Interruption& interruption_;
  Form form_;
  MessageJsonWriter json_;
  std::string lines_;
  std::vector<std::size_t> line_ends_;
  std::atomic<std::int64_t> written_ = 0;
};

}  // namespace tidings::cli
