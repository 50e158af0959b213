#include "tests/bench/drivers/pubsub/publish_encoder.h"

#include <fmt/compile.h>

#include "tests/bench/drivers/pubsub/protocol.h"
#include "tests/bench/drivers/pubsub/resources.h"
#include "tests/bench/drivers/pubsub/wire.h"

namespace tidings::bench::pubsub {
namespace {

constexpr int kDedupIdDigits = 16;

char* Copy(std::string_view bytes, char* out) { return out + bytes.copy(out, bytes.size()); }

}  // namespace

PublishEncoder::PublishEncoder(const Run& run, const Features& features)
    : run_(run), features_(features), records_(run.options(), features.records) {
  for (std::uint64_t topic = 0; topic < run.options().topics; ++topic) {
    AppendBytes(topic_fields_.emplace_back(), PublishRequest::kTopic,
                TopicPath(run.options(), topic));
  }

  for (const auto& [key, value] : features.FixedAttributes()) AddAttribute(key, value);
  if (features.dedup)
    dedup_id_at_ = AddAttribute(kDedupAttribute, std::string(kDedupIdDigits, '0'));
  for (std::uint64_t shard = 0; shard < features.shards; ++shard) {
    shard_values_.push_back(ShardValue(features, shard));
  }
  if (features.sharded()) shard_value_at_ = AddAttribute(kShardAttribute, shard_values_.front());
}

grpc::Slice PublishEncoder::Encode(const Batch& batch, std::string_view ordering_key) const {
  // Every message is the prefix for its size, its data, then `suffix`.
  const Payloads& payloads = run_.payloads();
  std::string suffix = attributes_;
  if (!ordering_key.empty()) AppendBytes(suffix, PubsubMessage::kOrderingKey, ordering_key);
  const std::vector<std::string> prefixes = payloads.ForEachSize([&](std::size_t payload_bytes) {
    const std::size_t data_bytes = records_.SizeWith(payload_bytes);
    std::string data_tag;
    AppendLength(data_tag, PubsubMessage::kData, data_bytes);
    std::string prefix;
    AppendLength(prefix, PublishRequest::kMessages, data_tag.size() + data_bytes + suffix.size());
    return prefix + data_tag;
  });

  const std::string& topic_field = topic_fields_[run_.options().TopicOf(batch.first)];
  std::size_t request_bytes = topic_field.size() + batch.size * suffix.size();
  for (std::uint64_t sequence = batch.first; sequence < batch.first + batch.size; ++sequence) {
    request_bytes += prefixes[payloads.SizeIndex(sequence)].size() +
                     records_.SizeWith(payloads.SizeOf(sequence));
  }
  grpc::Slice request(request_bytes);
  // grpc::Slice offers no mutable access, but nothing else refers to this one yet.
  char* out = reinterpret_cast<char*>(const_cast<std::uint8_t*>(request.begin()));
  out = Copy(topic_field, out);
  for (std::uint64_t i = 0; i < batch.size; ++i) {
    out = Copy(prefixes[payloads.SizeIndex(batch.first + i)], out);
    char* const attributes = records_.Write(payloads, batch.Header(i), out);
    out = Copy(suffix, attributes);
    Personalize(batch.first + i, attributes);
  }
  return request;
}

std::size_t PublishEncoder::AddAttribute(std::string_view key, std::string_view value) {
  std::string entry;
  AppendBytes(entry, MapEntry::kKey, key);
  AppendBytes(entry, MapEntry::kValue, value);
  AppendBytes(attributes_, PubsubMessage::kAttributes, entry);
  return attributes_.size() - value.size();
}

void PublishEncoder::Personalize(std::uint64_t sequence, char* attributes) const {
  if (features_.sharded()) {
    Copy(shard_values_[sequence % features_.shards], attributes + shard_value_at_);
  }
  if (features_.dedup) {
    // An odd multiplier keeps the ids unique and scatters them, as real ids are: ids that arrive
    // in sorted order would flatter the server's index.
    const std::uint64_t id = sequence * 0x9e3779b97f4a7c15;
    fmt::format_to(attributes + dedup_id_at_, FMT_COMPILE("{:0{}x}"), id, kDedupIdDigits);
  }
}

}  // namespace tidings::bench::pubsub
