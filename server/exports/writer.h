// What an export's sink and its destination say to each other.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/broker/schema_gate.h"

namespace tidings {

class Mandate;

// The subscription that a writer exports, and where its topic's schema is to be found.
struct ExportSource {
  RecordPtr subscription;  // Before the subscription is created, its id is 0.
  const Catalog& catalog;
  SchemaGate& schemas;
  const Mandate* mandate = nullptr;  // Null for a writer that is opened only as a check.
};

// What has become of messages that a writer was given.
struct Written {
  struct Rejection {
    AckRun run;
    std::string reason;  // For the dead letter and the statistics. It quotes no payload.
  };

  std::vector<AckRun> stored;       // Durably.
  std::vector<Rejection> rejected;  // For a fault of their own.
};

// Puts one subscription's messages into its destination. Its calls and its destructor may block,
// for a bounded time. They come on any thread, one at a time.
//
// An error means that the destination is broken. What is in `written` still counts; all else that
// the writer holds is delivered again, to a new writer. PERMISSION_DENIED shows in the export's
// `state` as such, FAILED_PRECONDITION as SCHEMA_MISMATCH, and any other code as NOT_FOUND.
// Subscribers see the text, so it names no path, host or secret of the operator's.
class ExportWriter {
 public:
  virtual ~ExportWriter() = default;  // Discards what is unfinished.

  // May leave messages for a later call to report on, but must not keep their batches.
  virtual absl::Status Write(const Delivery& delivery, Now now, Written& written) = 0;

  // When Finish() is to be called. Nothing if all messages have been reported on.
  virtual std::optional<Instant> due() const { return std::nullopt; }

  // Reports on all that it holds.
  virtual absl::Status Finish(Written& /*written*/) { return absl::OkStatus(); }

  // The acks of these stored messages are durable, so only a seek can bring them back.
  virtual void Forget(std::span<const AckRun> /*acked*/) {}
};

}  // namespace tidings
