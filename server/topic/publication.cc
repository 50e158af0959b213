#include "server/topic/publication.h"

#include <xxhash.h>

#include "core/wire.h"
#include "google/pubsub/v1/pubsub.pb.h"

namespace tidings {

DedupHash HashOfDedupId(std::string_view id) {
  const XXH128_hash_t hash = XXH3_128bits(id.data(), id.size());
  return absl::MakeUint128(hash.high64, hash.low64);
}

void AppendMessageField(std::string_view message, std::string& payload) {
  wire::AppendBytesField(payload, google::pubsub::v1::PublishRequest::kMessagesFieldNumber,
                         message);
}

bool ReadAttribute(std::string_view entry, Attribute& attribute) {
  attribute = {};
  wire::Reader reader(entry);
  for (wire::Field field; reader.Next(field);) {
    if (field.IsBytes(1) && attribute.key.data() == nullptr) {
      attribute.key = field.bytes;
    } else if (field.IsBytes(2) && attribute.value.data() == nullptr) {
      attribute.value = field.bytes;
    } else {
      return false;  // No encoder writes this, and decoders would disagree about it.
    }
  }
  return !reader.malformed();
}

void ReadAttributes(std::string_view message, std::vector<Attribute>& attributes) {
  attributes.clear();
  wire::Reader reader(message);
  for (wire::Field field; reader.Next(field);) {
    if (field.IsBytes(google::pubsub::v1::PubsubMessage::kAttributesFieldNumber)) {
      ReadAttribute(field.bytes, attributes.emplace_back());
    }
  }
}

}  // namespace tidings
