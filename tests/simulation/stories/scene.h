// The vocabulary of the stories. Each step runs the broker until it rests.
#pragma once

#include <catch2/catch.hpp>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "tests/simulation/world/traffic.h"
#include "tests/simulation/world/world.h"
#include "tests/support/outcome.h"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog's name.
}

namespace tidings::simulation {

using Payloads = std::vector<std::string>;

// A broker with the topic "orders". Settings are in Protobuf's text format. An id is in the project
// "shop", unless it has the form "project/id".
class Scene {
 public:
  explicit Scene(std::uint64_t seed = 1);
  ~Scene();

  World& world() { return world_; }
  WallTime now() { return world_.runtime().now().wall; }
  std::string log() const { return log_.str(); }

  // Fires each timer at its own time.
  void Elapse(Duration duration);
  void CrashAndRecover(Duration downtime = std::chrono::milliseconds(1));

  absl::Status CreateTopic(const std::string& id);
  void UpdateTopic(const std::string& settings);
  void DeleteTopic(const std::string& id);

  absl::Status TrySubscribe(const std::string& id, const std::string& settings = "",
                            const std::string& topic = "orders");
  void Subscribe(const std::string& id, const std::string& settings = "",
                 const std::string& topic = "orders");
  void UpdateSubscription(const std::string& id, const std::string& settings);
  void DeleteSubscription(const std::string& id);
  bool HasSubscription(const std::string& id);

  absl::StatusOr<pubsub::Snapshot> CreateSnapshot(const std::string& id, const std::string& source);
  absl::Status Seek(const std::string& id, WallTime time);
  absl::Status Seek(const std::string& id, const std::string& snapshot);

  // `fields` are those of the message, beside its data.
  absl::StatusOr<MessageId> TryPublish(const std::string& payload, const std::string& fields = "",
                                       std::optional<RequestNumber> number = {});
  MessageId Publish(const std::string& payload, const std::string& fields = "");

  // Returns at once. The others act on the last delivery of a payload.
  Payloads Pull(const std::string& id);
  const Received& Last(const std::string& payload) const { return last_.at(payload).second; }
  void Ack(const std::string& payload) { ChangeLease(payload, std::nullopt); }
  void Nack(const std::string& payload) { ChangeLease(payload, Duration::zero()); }
  void ChangeLease(const std::string& payload, std::optional<Duration> deadline);

  static std::string NameOf(ResourceKind kind, const std::string& id);

 private:
  template <typename Value>
  absl::StatusOr<Value> Await(auto call);
  template <typename Response, typename Request>
  absl::StatusOr<Response> Call(void (Admin::*method)(const Request&, Admin::Respond<Response>),
                                const Request& request);
  absl::Status Seek(const std::string& id, pubsub::SeekRequest request);
  void Settle();

  std::ostringstream log_;
  const std::shared_ptr<spdlog::logger> usual_logger_;
  World world_;
  std::map<std::string, std::pair<RecordPtr, Received>> last_;
};

}  // namespace tidings::simulation
