#pragma once

#include <absl/numeric/int128.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/attribute.h"
#include "core/batch.h"
#include "core/reply.h"
#include "server/delivery/ack_id.h"

namespace tidings {

inline constexpr std::string_view kDedupAttribute = "tidings-dedup-id";

// Stands for a de-duplication id.
using DedupHash = absl::uint128;
DedupHash HashOfDedupId(std::string_view id);

// A streaming publisher's name for one request. The fields are those of StreamingPublishRequest.
struct RequestNumber {
  std::string producer;
  std::uint64_t sequence = 0;
  std::uint64_t settled = 0;
  bool is_farewell = false;
};

// Checked messages on their way into a topic. They are stored together or not at all.
struct Publication {
  struct DedupId {
    std::size_t position;
    DedupHash hash;
  };

  Bytes payload;
  PayloadLayout layout;
  std::vector<DedupId> dedup_ids;  // In order of position.
  // For dead letters: the subscription that gives them up. One that nothing would retain is not
  // stored, and gets the id kNotStored.
  std::optional<SubscriptionId> dead_letters_of;
  std::optional<RequestNumber> number;      // With one, there may be no messages.
  std::optional<SubscriptionId> addressee;  // The only subscription that is to get them.
  // For copies of sealed messages: the key to seal them with in a topic that names none.
  std::string inherited_key;
  // The places in the request, in order, of messages that a transform dropped. They get ids only.
  std::vector<std::uint32_t> dropped;
  absl::Status refusal;  // The answer, unless a request with this number is stored already.
};

inline constexpr MessageId kNotStored = 0;

// Gets an id for each message.
using PublishReply = Reply<absl::StatusOr<std::vector<MessageId>>>;

// Adds a `messages` field to a payload.
void AppendMessageField(std::string_view message, std::string& payload);

// Reads one entry of a message's `attributes`. Returns false if it is malformed.
bool ReadAttribute(std::string_view entry, Attribute& attribute);

// Replaces `attributes` with those of a checked message.
void ReadAttributes(std::string_view message, std::vector<Attribute>& attributes);

}  // namespace tidings
