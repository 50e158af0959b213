#include "server/broker/transformed_messages.h"

#include <absl/container/flat_hash_set.h>

#include "server/resource/limits.h"
#include "server/topic/message_scan.h"

namespace tidings {
namespace {

using Fate = TransformItem::Fate;

// As long as Google's clients wait for a publish.
constexpr std::chrono::minutes kPublishPatience{10};

// What is ready by then goes out, and the rest is leased again.
constexpr std::chrono::seconds kDeliveryPatience{1};

// As in Selection, this keeps a response under a client's 4 MiB.
constexpr std::size_t kMaxTransformedDeliveryBytes = 4'000'000;

TransformJob EmptyJobFor(const RecordPtr& record) {
  return {.transforms = {record, &TransformsOf(record->resource)},
          .project = std::string(ProjectOf(NameOf(record->resource))),
          .resource = record->resource.id()};
}

// The broker's own attributes can take dead letters past a publisher's limit.
std::size_t MaxResultBytes(const Publication& publication) {
  return std::max(kMaxPublishRequestBytes, publication.payload.size());
}

absl::Status CheckAllEnded(const TransformItems& results, std::size_t max_bytes) {
  std::size_t bytes = 0;
  for (std::size_t position = 0; position < results.size(); ++position) {
    const TransformItem& result = results[position];
    if (!result.error.ok()) {
      return {result.error.code(),
              fmt::format("messages[{}]: {}", position, MessageOf(result.error))};
    }
    if (result.fate == Fate::kKept) bytes += result.message.size();
  }
  if (bytes <= max_bytes && std::ranges::count(results, Fate::kUntried, &TransformItem::fate) == 0)
    return absl::OkStatus();
  return InvalidArgument(
      "the topic's transforms make over {} bytes of the request, or take over {} minutes; send "
      "fewer messages in one",
      max_bytes, kPublishPatience.count());
}

void AddMessageTo(std::string_view message, KeyHash key, std::string& payload,
                  PayloadLayout& layout) {
  AppendMessageField(message, payload);
  layout.ends.push_back(static_cast<std::uint32_t>(payload.size()));
  layout.EndKeyRun(key);
}

// A run of new messages that stand for `range` of `original`.
SelectedRun RunOfResults(const SelectedRun& original, SequenceRange range,
                         const TransformItem* results) {
  const BatchIndex& source = *original.batch.index;
  BatchIndex index{range.begin, source.MessageIdOf(range.begin), source.publish_time};
  index.layout.schemas = source.layout.schemas;
  std::string payload;
  for (std::size_t i = 0; i < range.size(); ++i)
    AddMessageTo(results[i].message.view(), original.key, payload, index.layout);
  payload.shrink_to_fit();
  return {{std::make_shared<const BatchIndex>(std::move(index)), Bytes(std::move(payload))},
          range,
          original.failures,
          original.key};
}

void ExtendRuns(std::vector<AckRun>& runs, const AckRun& next) {
  if (runs.empty() || runs.back().range.end != next.range.begin ||
      runs.back().ordered != next.ordered) {
    return runs.push_back(next);
  }
  runs.back().range.end = next.range.end;
}

// Decides on a delivery's messages, which must come in its order.
class ResultSorter {
 public:
  // Returns whether the message goes to the consumer.
  bool Admit(const TransformItem& result, const AckRun& lease, KeyHash key) {
    Fate fate = stalled_keys_.contains(key) ? Fate::kUntried : result.fate;
    if (fate == Fate::kKept) {
      const bool is_first = bytes_ == 0;
      bytes_ += result.message.size();
      if (is_first || bytes_ <= kMaxTransformedDeliveryBytes) return true;
      fate = Fate::kUntried;
    }
    if (fate == Fate::kDropped) {
      ExtendRuns(withheld.dropped, lease);
      return false;
    }
    if (key != KeyHash::kNone) stalled_keys_.insert(key);
    if (result.fate == Fate::kUntried) withheld.fault.Update(result.error);
    ExtendRuns(fate == Fate::kFailed ? withheld.failed[std::string(MessageOf(result.error))]
                                     : withheld.untried,
               lease);
    return false;
  }

  Withheld withheld;

 private:
  absl::flat_hash_set<KeyHash> stalled_keys_;
  std::size_t bytes_ = 0;
};

}  // namespace

const MessageTransforms& TransformsOf(const stored::Resource& resource) {
  return resource.has_topic() ? resource.topic().message_transforms()
                              : resource.subscription().message_transforms();
}

TransformJob JobFor(const RecordPtr& topic, const Publication& publication) {
  TransformJob job = EmptyJobFor(topic);
  job.patience = kPublishPatience;
  job.max_bytes = MaxResultBytes(publication);
  job.stops_at_failure = true;
  const Bytes& payload = publication.payload;
  job.items.reserve(publication.layout.count());
  for (std::size_t position = 0; position < publication.layout.count(); ++position)
    job.items.push_back({payload.Slice(publication.layout.MessageAt(payload.view(), position))});
  return job;
}

TransformJob JobFor(const RecordPtr& subscription, const Delivery& delivery) {
  TransformJob job = EmptyJobFor(subscription);
  job.patience = kDeliveryPatience;
  job.max_bytes = kMaxTransformedDeliveryBytes;
  for (const auto& [batch, range, failures, key] : delivery.grant.runs) {
    for (Sequence sequence = range.begin; sequence < range.end; ++sequence) {
      job.items.push_back({batch.payload.Slice(batch.MessageAt(sequence)),
                           batch.index->MessageIdOf(sequence), batch.index->publish_time});
    }
  }
  return job;
}

absl::Status TakeResults(const TransformItems& results, Publication& publication) {
  TIDINGS_RETURN_IF_ERROR(CheckAllEnded(results, MaxResultBytes(publication)));
  std::string payload;
  PayloadLayout layout;
  std::vector<Publication::DedupId> dedup_ids;
  auto given = publication.dedup_ids.begin();
  for (std::uint32_t position = 0; position < results.size(); ++position) {
    std::optional<DedupHash> dedup_id;
    if (given != publication.dedup_ids.end() && given->position == position)
      dedup_id = (given++)->hash;
    if (results[position].fate == Fate::kDropped) {
      publication.dropped.push_back(position);
      continue;
    }
    // The publisher's id counts whatever becomes of its attribute, or else one that was added.
    const std::string_view message = results[position].message.view();
    if (ScannedMessage scanned; !dedup_id && !publication.dead_letters_of &&
                                ScanMessage(message, scanned).ok() && !scanned.dedup_id.empty()) {
      dedup_id = HashOfDedupId(scanned.dedup_id);
    }
    if (dedup_id) dedup_ids.push_back({layout.count(), *dedup_id});
    AddMessageTo(message, publication.layout.KeyRunAt(position).key, payload, layout);
  }
  payload.shrink_to_fit();
  publication.payload = Bytes(std::move(payload));
  publication.layout = std::move(layout);
  publication.dedup_ids = std::move(dedup_ids);
  return absl::OkStatus();
}

Withheld TakeResults(const TransformItems& results, Delivery& delivery) {
  ResultSorter sorter;
  const TransformItem* result = results.data();
  for (const SelectedRun& run : std::exchange(delivery.grant.runs, {})) {
    SequenceRange kept{run.range.begin, run.range.begin};
    const auto end_kept = [&] {
      if (!kept.empty())
        delivery.grant.runs.push_back(RunOfResults(run, kept, result - kept.size()));
    };
    AckRun lease = delivery.AckRunOf(run);
    for (Sequence sequence = run.range.begin; sequence < run.range.end; ++sequence, ++result) {
      lease.range = {sequence, sequence + 1};
      if (!sorter.Admit(*result, lease, run.key)) {
        end_kept();
        kept.begin = sequence + 1;
      }
      kept.end = sequence + 1;
    }
    end_kept();
  }
  delivery.memory.Resize(ResponseMemoryOf(delivery.grant));
  return std::move(sorter.withheld);
}

}  // namespace tidings
