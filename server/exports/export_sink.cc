#include "server/exports/export_sink.h"

#include <spdlog/spdlog.h>

#include "core/skipping_runtime.h"

namespace tidings {
namespace {

using namespace std::chrono_literals;

// Every delivery stays under 4 MiB. A limit on bytes here would make leases keep their batch's
// index.
constexpr Amount kLargestExportDelivery{20'000, Amount::kUnlimited};

// Each takes memory in the subscription's leases, so past this many a file closes early.
constexpr std::size_t kMostHeldRuns = 50'000;

constexpr Backoff kReopening{250ms, 10s};
constexpr Duration kWaitAfterRefusedAsk = 1s;
constexpr Duration kIdleBeforeClosing = 1min;

std::size_t BytesKeptBy(const Delivery& delivery) {
  std::size_t bytes = 0;
  const BatchIndex* last = nullptr;
  for (const SelectedRun& run : delivery.grant.runs) {
    if (std::exchange(last, run.batch.index.get()) != run.batch.index.get())
      bytes += run.batch.payload.size();
    bytes += sizeof run;
  }
  return bytes;
}

}  // namespace

ExportSink::ExportSink(Broker& broker, const Runtime& runtime, std::shared_ptr<Strand> strand,
                       RecordPtr subscription, Destination& destination)
    : broker_(broker),
      runtime_(runtime),
      strand_(std::move(strand)),
      subscription_(std::move(subscription)),
      destination_(destination),
      feed_(broker, runtime, strand_, subscription_, *this),
      timer_(strand_->MakeTimer([this] { Advance(); })) {
  Advance();
}

void ExportSink::Retire(Task retired) {
  retiring_ = true;
  retired_ = std::move(retired);
  feed_.WithdrawAsk();
  Advance();
}

void ExportSink::OnDelivery(const Delivery& delivery) {
  if (retiring_ || !is_usable_ || !destination_.HasRoom()) return feed_.GiveBack(delivery);
  waiting_ = {{.subscription = delivery.subscription,
               .policy = delivery.policy,
               .grant = delivery.grant,
               .first_valid_lease = delivery.first_valid_lease},
              BytesKeptBy(delivery)};
  destination_.Take(waiting_->bytes);
}

// An error means that the topic is reloading, stopped or moved, or this sink about to be retired.
void ExportSink::OnAskEnd(const absl::Status& status) {
  if (!status.ok()) ask_at_ = runtime_.now().instant + kWaitAfterRefusedAsk;
  Advance();
}

void ExportSink::OnAcked(std::span<const AckRun> runs) {
  if (is_usable_) acked_.insert(acked_.end(), runs.begin(), runs.end());
}

void ExportSink::Advance() {
  const Instant now = runtime_.now().instant;
  if (!busy_) StartJobIfDue(now);
  if (!retiring_) return AskIfReady(now);
  if (retired_ && !busy_ && !is_open_ && feed_.quiet())
    strand_->Post(std::exchange(retired_, nullptr));
}

void ExportSink::AskIfReady(Instant now) {
  if (!is_usable_ || waiting_ || feed_.asking() || awaiting_room_) return;
  if (now < ask_at_) return timer_->FireBy(ask_at_);
  if (destination_.IsFree()) return feed_.Ask(kLargestExportDelivery);
  awaiting_room_ = true;
  destination_.AwaitRoom(lifetime_.Guard([this] {
    awaiting_room_ = false;
    if (!retiring_ && is_usable_) feed_.Ask(kLargestExportDelivery);
  }));
}

void ExportSink::StartJobIfDue(Instant now) {
  if (!is_usable_) {
    if (retiring_) return;
    return now < retry_at_ ? timer_->FireBy(retry_at_) : StartJob({});
  }
  const bool finishes = due_ && (now >= *due_ || retiring_ || held_.run_count() > kMostHeldRuns);
  if (finishes) return StartJob({.finishes = true});
  if (waiting_) return StartJob({.next = std::exchange(waiting_, std::nullopt)});
  if (due_) return timer_->FireBy(*due_);
  if (!is_open_) return;
  // The writer stays until it can be told of its last acks.
  if (retiring_ ? feed_.quiet() : now >= close_at_) return StartJob({.closes = true});
  if (!retiring_) timer_->FireBy(close_at_);
}

void ExportSink::StartJob(Job job) {
  busy_ = true;
  job.acked = std::exchange(acked_, {});
  if (job.next) {
    for (const SelectedRun& run : job.next->delivery.grant.runs)
      held_.Set(run.range, job.next->delivery.AckRunOf(run));
  }
  Task work = [this, job = std::move(job)]() mutable {
    Outcome outcome{.bytes = job.next ? job.next->bytes : 0,
                    .only_opened = !job.next && !job.finishes && !job.closes};
    outcome.status = Perform(job, outcome.written);
    if (!outcome.status.ok() || job.closes) writer_.reset();
    outcome.is_open = writer_ != nullptr;
    if (writer_) outcome.due = writer_->due();
    job = {};
    OnStrand(strand_, std::bind_front(&ExportSink::OnJobEnd, this))(std::move(outcome));
  };
  // Under --dev, the clock must not skip past the leases that a working destination is settling.
  if (faults_in_a_row_ == 0) work = SkippingRuntime::DelayingSkips(runtime_, std::move(work));
  destination_.Run(std::move(work));
}

absl::Status ExportSink::Perform(const Job& job, Written& written) {
  if (destination_.abandoned()) writer_.reset();
  if (!writer_) {
    TIDINGS_ASSIGN_OR_RETURN(
        writer_, destination_.OpenWriter(
                     {subscription_, broker_.catalog(), broker_.schema_gate(), &feed_.mandate()}));
  }
  if (!job.acked.empty()) writer_->Forget(job.acked);
  // Without the mandate it still finishes what it has begun, which keeps its place in the order.
  if (job.next && feed_.mandate().holds())
    return writer_->Write(job.next->delivery, runtime_.now(), written);
  return job.finishes ? writer_->Finish(written) : absl::OkStatus();
}

void ExportSink::OnJobEnd(Outcome outcome) {
  const Instant now = runtime_.now().instant;
  is_open_ = outcome.is_open;
  due_ = outcome.due;
  close_at_ = now + kIdleBeforeClosing;
  for (const AckRun& run : outcome.written.stored) {
    Unhold(run);
    feed_.Settle(run, Feed::Outcome::kAck);
  }
  for (Written::Rejection& rejection : outcome.written.rejected) {
    Unhold(rejection.run);
    feed_.Fail(rejection.run, {FailureCause::Stage::kExport, std::move(rejection.reason)});
  }
  if (!due_) {
    held_.ForEachIn({Sequence{}, kEndOfTime}, [this](SequenceRange part, const AckRun& run) {
      feed_.Settle({part, run.lease, run.ordered}, Feed::Outcome::kUnsent);
    });
    held_ = {};
  }
  NoteHealth(outcome, now);
  if (!is_usable_ && waiting_) {
    feed_.GiveBack(waiting_->delivery);
    outcome.bytes += std::exchange(waiting_, std::nullopt)->bytes;
  }
  busy_ = false;
  destination_.Release(outcome.bytes);
  Advance();
}

// After a seek, the same messages may be held under a newer lease.
void ExportSink::Unhold(const AckRun& run) {
  held_.ForEachIn(run.range, [&](SequenceRange part, const AckRun& held) {
    if (held.lease == run.lease) held_.Erase(part);
  });
}

// Opening proves less than writing does: it ends no backoff, and no fault that a write has met.
void ExportSink::NoteHealth(const Outcome& outcome, Instant now) {
  const absl::Status& status = outcome.status;
  is_usable_ = status.ok();
  if (!outcome.written.stored.empty()) faults_in_a_row_ = 0;
  if (is_usable_ && outcome.only_opened && !failed_to_open_) return;
  if (!is_usable_) {
    failed_to_open_ = outcome.only_opened;
    feed_.WithdrawAsk();
    retry_at_ = now + kReopening.After(++faults_in_a_row_);
  }
  if (retiring_ || (status.ok() && fault_.ok())) return;
  broker_.NoteExportHealth(subscription_, status);
  if (std::exchange(fault_, status) == status) return;
  const std::string name = Quoted(subscription_->resource.subscription().name());
  if (status.ok()) return spdlog::info("The destination of {} is back", name);
  spdlog::warn("{} cannot export, and keeps its messages: {}", name, MessageOf(status));
}

}  // namespace tidings
