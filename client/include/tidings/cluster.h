// What Admin::GetClusterStatus() tells of the brokers that share one store.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tidings::inline client_v1 {

struct ClusterBroker {
  enum class State { kUnknown, kStarting, kServing, kLeaving };

  std::uint64_t id = 0;      // Each start gives a new one.
  std::string address;       // HOST:PORT for clients. Empty while it is starting.
  std::string peer_address;  // HOST:PORT for the other brokers.
  State state = State::kUnknown;
  std::string version;
  std::chrono::system_clock::time_point start_time;
  bool reachable = false;           // It has just answered the broker that was asked.
  std::int64_t topic_count = 0;     // With deleted ones that have a subscription or snapshot.
  std::vector<std::string> topics;  // Full names, in order, if they were asked for.
};

struct ClusterStatus {
  std::vector<ClusterBroker> brokers;  // Oldest first.
  std::uint64_t answered_by = 0;       // The id of the broker that was asked.
  std::int64_t unowned_topics = 0;     // Their broker is gone, and no other has them yet.
};

struct ClusterStatusOptions {
  bool with_topics = false;
  std::optional<std::chrono::milliseconds> timeout;  // In place of the client's call_timeout.
};

}  // namespace tidings::inline client_v1
