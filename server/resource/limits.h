// The limits of the Pub/Sub API on requests and on the number of resources.
#pragma once

#include <chrono>
#include <cstddef>

namespace tidings {

inline constexpr std::size_t kMaxMessagesPerPublish = 1000;
// The sum of data, attributes and ordering keys.
inline constexpr std::size_t kMaxPublishPayloadBytes = 10'000'000;
// The request as encoded.
inline constexpr std::size_t kMaxPublishRequestBytes = 10'485'760;

inline constexpr std::size_t kMaxProducerIdBytes = 64;
inline constexpr std::size_t kMaxUnsettledRequests = 64;  // Of one streaming publisher.
inline constexpr int kMaxChosenIds = 10'000;

// A page ends early rather than pass the 4 MiB that some clients take.
inline constexpr std::size_t kMaxPageBytes = 3 << 20;

inline constexpr std::size_t kMaxAttributes = 100;
inline constexpr std::size_t kMaxAttributeKeyBytes = 256;
inline constexpr std::size_t kMaxAttributeValueBytes = 1024;
inline constexpr std::size_t kMaxOrderingKeyBytes = 1024;

// An Acknowledge or ModifyAckDeadline request as encoded.
inline constexpr std::size_t kMaxAckRequestBytes = 524'288;
inline constexpr std::size_t kMaxMessagesPerPull = 1000;

inline constexpr std::size_t kMaxTopicsPerProject = 10'000;
inline constexpr std::size_t kMaxSubscriptionsPerProject = 10'000;
inline constexpr std::size_t kMaxSnapshotsPerProject = 5000;
inline constexpr std::size_t kMaxSchemasPerProject = 10'000;
inline constexpr std::size_t kMaxRevisionsPerSchema = 20;
inline constexpr std::size_t kMaxSubscriptionsPerTopic = 10'000;
inline constexpr std::size_t kMaxSnapshotsPerTopic = 5000;

// For a subscription or a stream. A single lease may be shortened to zero.
inline constexpr std::chrono::seconds kMinAckDeadline{10};
inline constexpr std::chrono::seconds kMaxAckDeadline{600};

// For a topic or a subscription; only the latter has a default.
inline constexpr std::chrono::seconds kMinRetention = std::chrono::minutes{10};
inline constexpr std::chrono::seconds kMaxRetention = std::chrono::days{31};
inline constexpr std::chrono::seconds kDefaultRetention = std::chrono::days{7};

}  // namespace tidings
