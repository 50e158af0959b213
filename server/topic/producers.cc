#include "server/topic/producers.h"

#include "storage/topic_keys.h"

namespace tidings {
namespace {

constexpr std::size_t kMaxProducers = 100'000;
constexpr std::chrono::hours kLongestSilence{1};
constexpr std::chrono::minutes kTimeBetweenRollCalls{10};

std::vector<MessageId> IdsIn(const v1::StreamingPublishResponse& receipt) {
  std::vector<MessageId> ids;
  for (const v1::MessageIdRun& run : receipt.message_ids()) {
    for (std::uint32_t i = 0; i < run.count(); ++i) ids.push_back(run.first() + i);
  }
  return ids;
}

}  // namespace

v1::StreamingPublishResponse MakeReceipt(std::uint64_t sequence, std::span<const MessageId> ids) {
  v1::StreamingPublishResponse receipt;
  receipt.set_sequence(sequence);
  for (std::size_t begin = 0, end = 0; begin < ids.size(); begin = end) {
    while (end < ids.size() && ids[end] == ids[begin] + (end - begin)) ++end;
    v1::MessageIdRun& run = *receipt.add_message_ids();
    run.set_first(ids[begin]);
    run.set_count(static_cast<std::uint32_t>(end - begin));
  }
  return receipt;
}

Producers::Producers(TopicContext& context)
    : Part(context.journal),
      context_(context),
      timer_(context.strand->MakeTimer([this] { ForgetSilent(); })) {}

absl::Status Producers::Restore(const StateEntry& entry) {
  Producer& producer = producers_[entry.key.substr(topic_keys::Producer("").size())];
  producer.last_heard = context_.now().instant;
  timer_->FireBy(producer.last_heard + kLongestSilence);
  if (producer.record.ParseFromString(entry.value)) return absl::OkStatus();
  return DataLoss("a producer's stored state is malformed");
}

absl::StatusOr<std::optional<std::vector<MessageId>>> Producers::Find(
    const RequestNumber& number) const {
  if (number.is_farewell) return std::nullopt;
  const auto found = producers_.find(number.producer);
  if (found == producers_.end() && producers_.size() >= kMaxProducers) {
    return ResourceExhausted(
        "the topic has heard from {} producers within an hour, the most it may; keep each "
        "publisher for longer, and close it cleanly",
        kMaxProducers);
  }
  const stored::Producer& record =
      found == producers_.end() ? stored::Producer::default_instance() : found->second.record;
  const std::uint64_t next = std::max(record.last_sequence(), number.settled) + 1;
  if (number.sequence == next) return std::nullopt;
  for (const v1::StreamingPublishResponse& receipt : record.receipts()) {
    if (receipt.sequence() == number.sequence) return IdsIn(receipt);
  }
  return Aborted("sequence is {}, and this producer's next is {}; send requests in order",
                 number.sequence, next);
}

void Producers::Record(const RequestNumber& number, std::span<const MessageId> ids) {
  NoteChanged(number.producer);
  if (number.is_farewell) {
    producers_.erase(number.producer);
    return;
  }
  Producer& producer = producers_[number.producer];
  producer.last_heard = context_.now().instant;
  timer_->FireBy(producer.last_heard + kLongestSilence);
  producer.record.set_last_sequence(number.sequence);
  auto& receipts = *producer.record.mutable_receipts();
  receipts.erase(receipts.begin(),
                 std::ranges::upper_bound(receipts, number.settled, {},
                                          &v1::StreamingPublishResponse::sequence));
  receipts.Add(MakeReceipt(number.sequence, ids));
}

void Producers::Save(Commit& commit) {
  for (const std::string& id : changed_) {
    const auto found = producers_.find(id);
    StateChange& change = commit.state_changes.emplace_back(StateChange{topic_keys::Producer(id)});
    if (found != producers_.end()) change.value = found->second.record.SerializeAsString();
  }
  changed_.clear();
}

void Producers::NoteChanged(const std::string& id) {
  changed_.insert(id);
  MarkChanged();
}

void Producers::ForgetSilent() {
  const Instant now = context_.now().instant;
  absl::erase_if(producers_, [&](const auto& entry) {
    const bool is_silent = now - entry.second.last_heard >= kLongestSilence;
    if (is_silent) NoteChanged(entry.first);
    return is_silent;
  });
  if (!producers_.empty()) timer_->FireBy(now + kTimeBetweenRollCalls);
}

}  // namespace tidings
