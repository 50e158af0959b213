#include "server/maintenance/log_rescue.h"

#include "core/utc_text.h"
#include "storage/batch_record.h"
#include "storage/topic_keys.h"

namespace tidings {
namespace {

constexpr std::size_t kRescueCommitBytes = 8 << 20;

class LogRescue {
 public:
  LogRescue(RescueContext& context, const std::optional<stored::LogHead>& head)
      : context_(context), has_head_(head.has_value()), head_(head.value_or(stored::LogHead())) {}

  absl::StatusOr<RescuedLog> Run() {
    ForEachIndex([&](const BatchIndex& index) { indexed_.Add(index.range()); });
    context_.salvage.ReadLog(context_.partition,
                             [&](LogRecord record) { Keep(std::move(record)); });
    indexed_.Remove(log_.saved);
    if (!indexed_.empty()) ForEachIndex([&](const BatchIndex& index) { KeepOrLose(index); });
    ReportLoss();
    TIDINGS_RETURN_IF_ERROR(written_);

    if (!has_head_ && log_.saved.empty()) return std::move(log_);
    if (!has_head_) head_.set_floor(ValueOf(log_.saved.NextFrom(Sequence{})));
    log_.span = {Sequence{head_.floor()}, Sequence{head_.next_sequence()}};
    context_.commit.state_changes.push_back({topic_keys::kLogHead, head_.SerializeAsString()});
    return std::move(log_);
  }

 private:
  // Lost batches with no saved one between them.
  struct Loss {
    std::uint64_t count = 0;
    MessageId first_id = 0;
    MessageId last_id = 0;
    WallTime first_time;
    WallTime last_time;
    Sequence end{};
  };

  void ForEachIndex(absl::FunctionRef<void(const BatchIndex&)> visit) {
    context_.state_is_whole &= context_.salvage.ReadState(
        context_.partition, topic_keys::Indexes({Sequence{head_.floor()}, kEndOfTime}),
        [&](const StateEntry& entry) {
          const absl::StatusOr<Batch> batch = DecodeBatch(entry);
          context_.state_is_whole &= batch.ok();
          if (batch.ok()) visit(*batch->index);
        });
  }

  void Keep(LogRecord record) {
    const bool was_erased = ValueOf(record.key) < head_.floor() ||
                            (context_.state_is_whole && !indexed_.Contains(record.key));
    if (was_erased || log_.saved.Contains(record.key)) return;
    const absl::StatusOr<Batch> batch = DecodeBatchShape(record);
    if (!batch.ok()) return;
    const BatchIndex& index = *batch->index;
    log_.saved.Add(index.range());
    Count(index);
    if (const std::optional<KeyId> sealed_with = KeyOfRecord(record))
      context_.needed_keys.Add(*sealed_with, index.range().end, context_.commit);
    auto [key, value] = IndexEntryOf(index);
    context_.commit.state_changes.push_back({std::move(key), std::move(value)});
    unflushed_bytes_ += record.parts.front().size();
    context_.commit.log_appends.push_back(std::move(record));
    if (unflushed_bytes_ < kRescueCommitBytes) return;
    unflushed_bytes_ = 0;
    written_.Update(context_.Flush());
  }

  void Count(const BatchIndex& index) {
    const Sequence end = index.range().end;
    Findings& findings = context_.findings;
    findings.messages += index.layout.count();
    findings.highest_id = std::max(findings.highest_id, index.MessageIdOf(end));
    if (ValueOf(end) <= head_.next_sequence()) return;
    head_.set_next_sequence(ValueOf(end));
    head_.set_last_publish_time(ToMicros(index.publish_time));
    head_.set_last_running_time(ToMicros(index.running_time));
    head_.set_total_bytes(index.bytes_before + index.layout.bytes());
  }

  void KeepOrLose(const BatchIndex& index) {
    const Sequence last = index.range().end - 1;
    if (log_.saved.Contains(last)) return;
    if (auto record = context_.salvage.FindRecord(context_.partition, last))
      Keep(*std::move(record));
    if (log_.saved.Contains(last)) return;

    log_.reported.Add(index.range());
    if (log_.saved.NextFrom(loss_.end) < index.first) ReportLoss();
    if (loss_.count == 0)
      loss_ = {.first_id = index.first_message_id, .first_time = index.publish_time};
    loss_.count += index.layout.count();
    loss_.last_id = index.MessageIdOf(last);
    loss_.last_time = index.publish_time;
    loss_.end = last + 1;
  }

  void ReportLoss() {
    const Loss loss = std::exchange(loss_, {});
    if (loss.count == 0) return;
    context_.Report(context_.topic, "lost messages: {}, with ids {} to {}, published {} to {}",
                    loss.count, loss.first_id, loss.last_id, UtcText(loss.first_time),
                    UtcText(loss.last_time));
  }

  RescueContext& context_;
  const bool has_head_;
  stored::LogHead head_;
  RescuedLog log_;
  SequenceSet indexed_;
  Loss loss_;
  std::size_t unflushed_bytes_ = 0;
  absl::Status written_;
};

}  // namespace

absl::StatusOr<RescuedLog> RescueLog(RescueContext& context,
                                     const std::optional<stored::LogHead>& head) {
  return LogRescue(context, head).Run();
}

}  // namespace tidings
