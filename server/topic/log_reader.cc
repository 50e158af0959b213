#include "server/topic/log_reader.h"

namespace tidings {
namespace {

constexpr std::size_t kIndexWindowBytes = 64 << 10;
constexpr std::size_t kMinWindowBytes = 32 << 10;
constexpr std::size_t kMaxWindowBytes = 2 << 20;

}  // namespace

LogReader::LogReader(TopicContext& context, const MessageSet& backlog,
                     std::function<void(absl::Status)> on_fetched)
    : context_(context), backlog_(backlog), on_fetched_(std::move(on_fetched)) {}

std::optional<Batch> LogReader::Find(Sequence sequence, Detail detail) {
  std::optional<Batch> batch = context_.log.Find(sequence, detail);
  if (busy_) return batch;
  if (!batch) {
    Fetch(sequence, detail);
  } else if (detail == Detail::kPayload && window_bytes_ == kMaxWindowBytes &&
             last_payloads_.Contains(sequence)) {
    const Sequence ahead = backlog_.NextFrom(last_payloads_.end);
    if (ahead < end() && !context_.log.Find(ahead, detail)) Fetch(ahead, detail);
  }
  return batch;
}

void LogReader::Fetch(Sequence from, Detail detail) {
  busy_ = true;
  if (detail == Detail::kPayload) {
    const bool follows_on =
        from >= last_payloads_.end && from - last_payloads_.end <= last_payloads_.size();
    window_bytes_ = follows_on ? std::clamp(window_bytes_ * 4, kMinWindowBytes, kMaxWindowBytes)
                               : kMinWindowBytes;
  }
  context_.log.Fetch(
      from, detail, detail == Detail::kPayload ? window_bytes_ : kIndexWindowBytes,
      lifetime_.Guard([this, from, detail](const absl::StatusOr<SequenceRange>& fetched) {
        OnFetched(from, detail, fetched);
      }));
}

void LogReader::OnFetched(Sequence from, Detail detail,
                          const absl::StatusOr<SequenceRange>& fetched) {
  absl::Status status = fetched.status();
  if (status.ok() && !fetched->Contains(from) && backlog_.Contains(from)) {
    status = DataLoss("message number {} of the topic is missing from the store", ValueOf(from));
  }
  if (status.ok()) {
    busy_ = false;
    if (detail == Detail::kPayload) last_payloads_ = *fetched;
  } else {
    pause_after_error_ = context_.strand->MakeTimer([this] {
      busy_ = false;
      on_fetched_(absl::OkStatus());
    });
    pause_after_error_->FireBy(context_.now().instant + std::chrono::seconds(1));
  }
  on_fetched_(status);
}

}  // namespace tidings
