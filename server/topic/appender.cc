#include "server/topic/appender.h"

#include <numeric>
#include <span>

#include "server/topic/filter_matcher.h"

namespace tidings {
namespace {

constexpr std::size_t kRoundBytes = 1 << 20;

// A larger publication is a batch by itself, and is never copied.
constexpr std::size_t kMaxMergedPublicationBytes = 16 << 10;
constexpr std::size_t kMaxMergedBatchBytes = 128 << 10;

// Copies runs of messages into one payload.
class PayloadJoiner {
 public:
  std::size_t bytes() const { return layout_.bytes(); }
  std::uint64_t schema() const { return layout_.schema(); }

  void Add(const Publication& source, std::size_t begin, std::size_t end) {
    const std::uint32_t offset = source.layout.OffsetOf(begin);
    parts_.push_back(source.payload.view().substr(offset, source.layout.OffsetOf(end) - offset));
    layout_.Append(source.layout, begin, end);
  }

  Publication Take() {
    BytesBuilder payload(bytes());
    for (const std::string_view part : std::exchange(parts_, {})) payload.Append(part);
    return {payload.Take(), std::exchange(layout_, {})};
  }

 private:
  std::vector<std::string_view> parts_;
  PayloadLayout layout_;
};

// Gives each dropped message the id before `end`, which moves down.
void AddIdsOfDropped(std::span<const std::uint32_t> dropped, MessageId& end,
                     std::vector<MessageId>& ids) {
  if (dropped.empty()) return;
  MessageId next = end -= dropped.size();
  std::vector<MessageId> all;
  auto stored = ids.begin();
  for (const std::uint32_t position : dropped) {
    while (all.size() < position) all.push_back(*stored++);
    all.push_back(next++);
  }
  all.insert(all.end(), stored, ids.end());
  ids = std::move(all);
}

}  // namespace

void Appender::Restore(const StateEntry& entry) {
  dedup_blinding_.Restore(entry);
  ordering_blinding_.Restore(entry);
}

void Appender::Publish(Publication publication, PublishReply reply) {
  if (absl::Status room = context_.services.store.CheckRoom(); !room.ok())
    return reply(std::move(room));
  pending_.push_back({std::move(publication), std::move(reply)});
  if (!std::exchange(busy_, true))
    context_.strand->Post(lifetime_.Guard([this] { AppendAllPending(); }));
}

void Appender::AppendAllPending() {
  while (!pending_.empty()) {
    Round round = TakeRound();
    const std::vector<DedupHash> dedup_ids = BlindDedupIds(round);
    if (dedup_ids.empty()) {
      Append(std::move(round), /*deduplicates=*/false);
      continue;
    }
    return deduplicator_.LookUp(
        dedup_ids, [this, round = std::move(round)](const absl::Status& status) mutable {
          if (status.ok()) {
            Append(std::move(round), /*deduplicates=*/true);
          } else {
            for (Pending& pending : round) pending.reply(status);
          }
          deduplicator_.EndRound();
          AppendAllPending();
        });
  }
  busy_ = false;
}

Appender::Round Appender::TakeRound() {
  Round round;
  for (std::size_t bytes = 0; !pending_.empty() && bytes < kRoundBytes; pending_.pop_front()) {
    bytes += pending_.front().publication.payload.size();
    round.push_back(std::move(pending_.front()));
  }
  return round;
}

// Returns the ids to look up: none if the topic does not de-duplicate, or will refuse the round.
std::vector<DedupHash> Appender::BlindDedupIds(Round& round) {
  const auto has_ids = [](const Pending& pending) {
    return !pending.publication.dedup_ids.empty();
  };
  if (!deduplicator_.enabled() || std::ranges::none_of(round, has_ids)) return {};
  const absl::StatusOr<Sealer*> sealer = context_.custody.SealerFor("");
  if (!sealer.ok()) return {};
  dedup_blinding_.PrepareFor(*sealer, deduplicator_.has_ids());
  std::vector<DedupHash> ids;
  for (Pending& pending : round) {
    for (auto& [position, hash] : pending.publication.dedup_ids)
      ids.push_back(hash = dedup_blinding_.Blind(hash));
  }
  return ids;
}

// Sealed batches without keys take part too, since a secret is drawn only while the log is empty.
void Appender::BlindOrderingKeys(PayloadLayout& layout, Sealer* sealer) {
  const bool has_keys = layout.key_runs.size() > 1 || layout.key_runs.front().key != KeyHash::kNone;
  if (sealer == nullptr && !has_keys) return;
  ordering_blinding_.PrepareFor(sealer, context_.log.floor() < context_.log.next());
  ordering_blinding_.Blind(layout);
}

void Appender::Append(Round round, bool deduplicates) {
  std::size_t count = 0;
  for (const Pending& pending : round)
    count += pending.publication.layout.count() + pending.publication.dropped.size();
  const std::optional<MessageId> first_id = context_.services.ids.Take(count);
  if (!first_id) return;  // Dropping the replies says that storage is at fault.

  const RunningTime now = context_.clock.now();
  MessageId next_id = *first_id;
  MessageId end_of_ids = *first_id + count;
  std::size_t sealed_bytes = 0;
  for (Pending& pending : round) {
    if (AnswerWithoutStoring(pending)) {
      pending.publication = {};
      continue;
    }
    pending.answer = AssignIds(pending.publication, deduplicates, now, next_id);
    AddIdsOfDropped(pending.publication.dropped, end_of_ids, *pending.answer);
    if (pending.sealer != nullptr) sealed_bytes += pending.publication.payload.size();
    if (pending.publication.number) producers_.Record(*pending.publication.number, *pending.answer);
  }
  std::vector<SubscriptionId> matched;
  std::vector<Batch> batches = MakeBatches(round, *first_id, now, matched);
  collector_.OnPublished();
  Reservation ciphertext(context_.services.memory.publishes);
  if (sealed_bytes > 0) ciphertext.Resize(sealed_bytes);

  context_.journal.AfterCommit(
      [this, round = std::move(round), batches = std::move(batches),
       ciphertext = std::move(ciphertext),
       matched = std::move(matched)]() mutable { Announce(round, batches, matched); });
  context_.journal.Flush();
}

// Returns whether the publication is refused, or stored already. If not, chooses its sealer.
bool Appender::AnswerWithoutStoring(Pending& pending) const {
  const Publication& publication = pending.publication;
  absl::Status refusal;
  if (publication.addressee) refusal = members_.FindAttached(*publication.addressee).status();
  if (publication.number) {
    auto earlier = producers_.Find(*publication.number);
    if (earlier.ok() && earlier->has_value()) {
      pending.answer = **std::move(earlier);
      return true;
    }
    refusal = earlier.status();
  }
  refusal.Update(publication.refusal);
  if (refusal.ok() && publication.layout.count() > 0) {
    const absl::StatusOr<Sealer*> sealer = context_.custody.SealerFor(publication.inherited_key);
    refusal = sealer.status();
    pending.sealer = sealer.value_or(nullptr);
  }
  if (!refusal.ok()) pending.answer = refusal;
  return !refusal.ok();
}

// Leaves in the publication only the messages that are to be stored. Those get the next ids.
std::vector<MessageId> Appender::AssignIds(Publication& publication, bool deduplicates,
                                           RunningTime now, MessageId& next_id) {
  const std::size_t count = publication.layout.count();
  const MessageId first_id = next_id;
  std::vector<MessageId> ids(count);
  const bool needs_a_match =
      publication.dead_letters_of && !retention_.keeps_messages() && !members_.AnyTakesEverything();
  if (!needs_a_match && (!deduplicates || publication.dedup_ids.empty())) {
    std::iota(ids.begin(), ids.end(), first_id);
    next_id += count;
    return ids;
  }

  FilterMatcher matcher(members_);
  auto dedup_id = publication.dedup_ids.begin();
  for (std::size_t position = 0; position < count; ++position) {
    MessageId id = next_id;
    if (dedup_id != publication.dedup_ids.end() && dedup_id->position == position) {
      id = deduplicator_.Claim((dedup_id++)->hash, id, now);
    } else if (needs_a_match &&
               matcher.Match(publication.layout.MessageAt(publication.payload.view(), position))
                   .empty()) {
      id = kNotStored;
    }
    ids[position] = id;
    if (id == next_id) ++next_id;
  }
  if (next_id - first_id == count) return ids;

  PayloadJoiner stored;
  MessageId id = first_id;
  for (std::size_t position = 0; position < count; ++position) {
    if (ids[position] != id) continue;
    stored.Add(publication, position, position + 1);
    ++id;
  }
  Publication kept = stored.Take();
  publication.payload = std::move(kept.payload);
  publication.layout = std::move(kept.layout);
  return ids;
}

// Adds to `matched` the subscriptions that the batches join otherwise than through their tails.
std::vector<Batch> Appender::MakeBatches(Round& round, MessageId first_id, RunningTime now,
                                         std::vector<SubscriptionId>& matched) {
  std::vector<Batch> batches;
  FilterMatcher matcher(members_);
  const auto append = [&](Publication publication, Sealer* sealer) {
    const std::size_t count = publication.layout.count();
    if (count == 0) return;
    BlindOrderingKeys(publication.layout, sealer);
    batches.push_back(
        context_.log.Append(std::move(publication.payload), std::move(publication.layout),
                            std::exchange(first_id, first_id + count), context_.now().wall, now,
                            context_.journal.next(), sealer));
    if (!publication.addressee) return matcher.AddToBacklogs(batches.back(), matched);
    addressed_.Add(batches.back().index->range(), *publication.addressee);
    matched.push_back(*publication.addressee);
  };
  PayloadJoiner merged;
  Sealer* merged_sealer = nullptr;
  for (Pending& pending : round) {
    Publication& publication = pending.publication;
    const bool merges = round.size() > 1 && !publication.addressee &&
                        publication.payload.size() <= kMaxMergedPublicationBytes;
    const bool joins =
        merges && merged.schema() == publication.layout.schema() && merged_sealer == pending.sealer;
    if (merged.bytes() > (joins ? kMaxMergedBatchBytes : 0)) append(merged.Take(), merged_sealer);
    if (merges) {
      merged.Add(publication, 0, publication.layout.count());
      merged_sealer = pending.sealer;
    } else {
      append(std::move(publication), pending.sealer);
    }
  }
  if (merged.bytes() > 0) append(merged.Take(), merged_sealer);
  return batches;
}

void Appender::Announce(Round& round, std::vector<Batch>& batches,
                        const std::vector<SubscriptionId>& matched) {
  for (Batch& batch : batches) context_.log.MarkDurable(std::move(batch));
  const auto wake = [&](SubscriptionId id) {
    if (Subscription* subscription = members_.FindSubscription(id)) subscription->Wake();
  };
  std::ranges::for_each(std::exchange(context_.awaiting_publish, {}), wake);
  std::ranges::for_each(matched, wake);
  for (Pending& pending : round) pending.reply(std::move(pending.answer));
}

}  // namespace tidings
