#include "server/topic/dead_letter_format.h"

#include <absl/time/time.h>

#include "core/check.h"
#include "core/utf8.h"
#include "server/resource/limits.h"
#include "server/resource/names.h"

namespace tidings {
namespace {

constexpr const char* kSourceCount = "CloudPubSubDeadLetterSourceDeliveryCount";
constexpr const char* kSourceId = "CloudPubSubDeadLetterSourceSubscription";
constexpr const char* kSourceProject = "CloudPubSubDeadLetterSourceSubscriptionProject";
constexpr const char* kSourceTime = "CloudPubSubDeadLetterSourceTopicPublishTime";
constexpr const char* kExportError = "CloudPubSubDeadLetterSourceDeliveryErrorMessage";
constexpr const char* kTransformError = "CloudPubSubDeadLetterSourceSMTErrorMessage";

std::string AsAttributeValue(std::string_view text) {
  std::size_t size = std::min(text.size(), kMaxAttributeValueBytes);
  while (size > 0 && size < text.size() && IsUtf8Continuation(text[size])) --size;
  text = text.substr(0, size);
  return IsUtf8(text) ? std::string(text) : Quoted(text.substr(0, kMaxAttributeValueBytes / 8));
}

}  // namespace

pubsub::PubsubMessage ParseStoredMessage(const Batch& batch, Sequence sequence) {
  pubsub::PubsubMessage message;
  const std::string_view stored = batch.MessageAt(sequence);
  TIDINGS_CHECK(message.ParseFromArray(stored.data(), static_cast<int>(stored.size())));
  return message;
}

void PublicationBuilder::Add(const pubsub::PubsubMessage& message) {
  AppendMessageField(message.SerializeAsString(), payload_);
  layout_.ends.push_back(static_cast<std::uint32_t>(payload_.size()));
  layout_.EndKeyRun(HashOfKey(message.ordering_key()));
}

Publication PublicationBuilder::Take() {
  return {Bytes(std::exchange(payload_, {})), std::exchange(layout_, {})};
}

Publication AsDeadLetters(std::span<const SelectedRun> runs, SubscriptionId id,
                          std::string_view subscription, const RangeMap<FailureCause>& causes) {
  const std::string_view project = ProjectOf(subscription);
  PublicationBuilder builder;
  for (const SelectedRun& run : runs) {
    const std::string publish_time = absl::FormatTime(
        "%Y-%m-%dT%H:%M:%E3S%Ez", absl::FromUnixMicros(ToMicros(run.batch.index->publish_time)),
        absl::UTCTimeZone());
    for (Sequence sequence = run.range.begin; sequence < run.range.end; ++sequence) {
      pubsub::PubsubMessage message = ParseStoredMessage(run.batch, sequence);
      auto& attributes = *message.mutable_attributes();
      attributes[kSourceCount] = std::to_string(run.failures);
      attributes[kSourceId] = IdOf(subscription);
      attributes[kSourceProject] = project.substr(project.find('/') + 1);
      attributes[kSourceTime] = publish_time;
      SequenceRange one{sequence, sequence + 1};
      if (const FailureCause* cause = causes.At(one)) {
        attributes[cause->stage == FailureCause::Stage::kExport ? kExportError : kTransformError] =
            AsAttributeValue(cause->message);
      }
      builder.Add(message);
    }
  }
  Publication publication = builder.Take();
  publication.dead_letters_of = id;
  return publication;
}

std::string UnwrapDeadLetter(pubsub::PubsubMessage& message) {
  auto& attributes = *message.mutable_attributes();
  if (!attributes.contains(kSourceId) || !attributes.contains(kSourceProject)) return "";
  std::string source =
      CollectionPrefix(ResourceKind::kSubscription, "projects/" + attributes.at(kSourceProject)) +
      attributes.at(kSourceId);
  for (const char* key :
       {kSourceCount, kSourceId, kSourceProject, kSourceTime, kExportError, kTransformError})
    attributes.erase(key);
  return source;
}

}  // namespace tidings
