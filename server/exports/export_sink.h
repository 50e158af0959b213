#pragma once

#include "server/delivery/range_map.h"
#include "server/exports/destination.h"
#include "server/sinks/feed.h"
#include "server/sinks/sink_set.h"

namespace tidings {

// Exports a subscription's messages through a writer, and fetches the next delivery while one is
// written. While the destination is broken it holds no messages, so none uses up its attempts.
//
// Use it only on its strand.
class ExportSink final : public Sink, private Feed::Listener {
 public:
  ExportSink(Broker& broker, const Runtime& runtime, std::shared_ptr<Strand> strand,
             RecordPtr subscription, Destination& destination);

  void Retire(Task retired) override;

 private:
  struct Waiting {
    Delivery delivery;
    std::size_t bytes = 0;  // Of the batches that it keeps in memory.
  };

  // What one turn on the destination's threads is to do, in this order, after opening a writer.
  struct Job {
    std::vector<AckRun> acked;
    std::optional<Waiting> next;
    bool finishes = false;
    bool closes = false;
  };

  struct Outcome {
    absl::Status status;
    Written written;
    std::optional<Instant> due;
    std::size_t bytes = 0;
    bool is_open = false;
    bool only_opened = false;
  };

  void OnDelivery(const Delivery& delivery) override;
  void OnAskEnd(const absl::Status& status) override;
  void OnAcked(std::span<const AckRun> runs) override;
  void OnSettled() override { Advance(); }

  void Advance();
  void AskIfReady(Instant now);
  void StartJobIfDue(Instant now);
  void StartJob(Job job);
  absl::Status Perform(const Job& job, Written& written);
  void OnJobEnd(Outcome outcome);
  void Unhold(const AckRun& run);
  void NoteHealth(const Outcome& outcome, Instant now);

  Broker& broker_;
  const Runtime& runtime_;
  const std::shared_ptr<Strand> strand_;
  const RecordPtr subscription_;
  Destination& destination_;
  Feed feed_;

  std::unique_ptr<ExportWriter> writer_;  // Only jobs touch it.
  bool busy_ = false;                     // With a job.
  bool is_open_ = false;
  bool is_usable_ = false;  // The last job found the destination in order.
  std::optional<Instant> due_;
  std::optional<Waiting> waiting_;
  RangeMap<AckRun> held_;  // Given to the writer, and not yet reported on.
  std::vector<AckRun> acked_;

  int faults_in_a_row_ = 0;
  absl::Status fault_;  // As the subscription shows it.
  bool failed_to_open_ = false;
  Instant retry_at_;
  Instant ask_at_;
  Instant close_at_;
  bool awaiting_room_ = false;
  bool retiring_ = false;
  Task retired_;
  const std::unique_ptr<Timer> timer_;
  Lifetime lifetime_;
};

}  // namespace tidings
