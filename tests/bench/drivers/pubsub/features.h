#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "tests/bench/drivers/load/command_line.h"

namespace tidings::bench::pubsub {

// The Pub/Sub features that a run uses. AddFlags() describes each field.
struct Features {
  std::uint64_t keys = 0;
  std::uint64_t plain_attributes = 0;
  std::uint64_t streams = 1;
  std::uint64_t connections = 1;
  std::uint64_t shards = 0;
  bool exactly_once = false;
  bool modack = false;
  bool filter = false;
  bool dead_letter = false;
  bool dedup = false;
  bool push = false;
  bool rest = false;
  bool rest_pull = false;
  bool unary_pull = false;
  bool shuffle_acks = false;
  std::string records;
  bool validate = false;
  bool transform = false;
  bool existing = false;
  bool setup_only = false;
  std::string ca_file;
  std::string key_file;

  void AddFlags(CommandLine& flags);
  // Only those that do not depend on how a driver makes its calls.
  void AddMessageFlags(CommandLine& flags);

  bool ordered() const { return keys > 0; }
  bool sharded() const { return shards > 0; }
  // How many subscriptions share the messages of one --subs.
  std::uint64_t ShardCount() const { return sharded() ? shards : 1; }
  // Of a delivery.
  std::uint64_t AttributeCount() const;
  // Those that are the same on every published message.
  std::map<std::string, std::string> FixedAttributes() const;
};

inline constexpr std::string_view kFilterAttribute = "kind";
inline constexpr std::string_view kFilterValue = "order";
inline constexpr std::string_view kShardAttribute = "shard";
inline constexpr std::string_view kDedupAttribute = "tidings-dedup-id";

// A shard's attribute value. It is padded with zeros, so that all messages have the same size.
std::string ShardValue(const Features& features, std::uint64_t shard);

// The filter of a shard's subscription. Empty if it has none.
std::string FilterExpression(const Features& features, std::uint64_t shard);

}  // namespace tidings::bench::pubsub
