#include "tests/bench/drivers/pubsub/features.h"

#include <fmt/format.h>

#include <vector>

namespace tidings::bench::pubsub {

void Features::AddFlags(CommandLine& flags) {
  AddMessageFlags(flags);
  flags.Add("--streams", streams, "Streams per subscription, each with its own --window");
  flags.Add("--conns", connections, "Subscriber connections, which share the streams");
  flags.Add("--shards", shards,
            "Split each subscription into this many filtered ones; a message matches one of them");
  flags.Add("--modack", modack, "ModifyAckDeadline before each ack, like official clients");
  flags.Add("--dedup", dedup, "A unique tidings-dedup-id on each message");
  flags.Add("--push", push, "One push subscription, to an HTTP endpoint in this process");
  flags.Add("--rest", rest, "Publish through REST, on a connection for each request in flight");
  flags.Add("--rest-pull", rest_pull, "With --rest, pull and acknowledge through REST too");
  flags.Add("--unary-pull", unary_pull, "Each of --streams is a series of Pull calls");
  flags.Add("--shuffle-acks", shuffle_acks, "Hold half a window of acks, and send them at random");
  flags.Add("--setup-only", setup_only, "Create the topics and subscriptions, and exit");
  flags.Add("--existing", existing, "Use the topics and subscriptions that an earlier run emptied");
}

void Features::AddMessageFlags(CommandLine& flags) {
  flags.Add("--keys", keys, "Ordering keys, one per request in turn; order is verified");
  flags.Add("--attrs", plain_attributes, "Attributes of about 22 bytes on each message");
  flags.Add("--exactly-once", exactly_once,
            "Exactly-once subscriptions; a duplicate fails the run");
  flags.Add("--filter", filter, "A filter on an attribute that every message matches");
  flags.Add("--dead-letter", dead_letter, "A dead-letter policy, whose topic has a subscription");
  flags.Add("--records", records,
            "Put each payload in a record of 20 fields: avro-binary, avro-json, protobuf-binary or "
            "protobuf-json");
  flags.Add("--validate", validate, "Give the topic the schema of --records");
  flags.Add("--transform", transform,
            "A function on the topic parses each JSON record, and copies a field to an attribute");
  flags.Add("--ca-file", ca_file, "Use TLS, and trust this authority");
  flags.Add("--key-file", key_file, "With --ca-file, the service account key to sign in with");
}

std::uint64_t Features::AttributeCount() const {
  constexpr std::uint64_t kSchemaAttributes = 3;  // The server adds them.
  return plain_attributes + (filter ? 1 : 0) + (sharded() ? 1 : 0) + (dedup ? 1 : 0) +
         (transform ? 1 : 0) + (validate ? kSchemaAttributes : 0);
}

std::map<std::string, std::string> Features::FixedAttributes() const {
  std::map<std::string, std::string> attributes;
  for (std::uint64_t i = 0; i < plain_attributes; ++i) {
    attributes.emplace(fmt::format("attr{}", i), fmt::format("value-1{:09}", i));
  }
  if (filter) attributes.emplace(kFilterAttribute, kFilterValue);
  return attributes;
}

std::string ShardValue(const Features& features, std::uint64_t shard) {
  return fmt::format("{:0{}}", shard, fmt::formatted_size("{}", features.shards - 1));
}

std::string FilterExpression(const Features& features, std::uint64_t shard) {
  std::vector<std::string> terms;
  const auto require = [&](std::string_view attribute, std::string_view value) {
    terms.push_back(fmt::format(R"(attributes.{} = "{}")", attribute, value));
  };
  if (features.sharded()) require(kShardAttribute, ShardValue(features, shard));
  if (features.filter) require(kFilterAttribute, kFilterValue);
  return fmt::to_string(fmt::join(terms, " AND "));
}

}  // namespace tidings::bench::pubsub
