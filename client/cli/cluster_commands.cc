#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "client/cli/commands.h"
#include "client/cli/errors.h"
#include "client/cli/invocation.h"
#include "client/cli/table.h"
#include "client/cli/terminal.h"
#include "client/cli/text.h"
#include "client/cli/times.h"

namespace tidings::cli {
namespace {

constexpr Milliseconds kUsualClusterWait = std::chrono::minutes(1);
constexpr Milliseconds kBetweenClusterLooks{200};
constexpr Milliseconds kLongestClusterLook = std::chrono::seconds(5);

// As the API names it.
std::string BrokerStateName(ClusterBroker::State state) {
  switch (state) {
    case ClusterBroker::State::kStarting:
      return "STARTING";
    case ClusterBroker::State::kServing:
      return "SERVING";
    case ClusterBroker::State::kLeaving:
      return "LEAVING";
    default:
      return "STATE_UNSPECIFIED";
  }
}

// One that is starting or leaving need not answer.
bool IsSilent(const ClusterBroker& broker) {
  return broker.state == ClusterBroker::State::kServing && !broker.reachable;
}

std::int64_t CountServing(const ClusterStatus& status) {
  return std::ranges::count_if(status.brokers, [](const ClusterBroker& broker) {
    return broker.state == ClusterBroker::State::kServing && broker.reachable;
  });
}

// None if the cluster is healthy.
std::vector<std::string> ClusterProblems(const Invocation& call, const ClusterStatus& status) {
  std::vector<std::string> problems;
  for (const ClusterBroker& broker : status.brokers) {
    if (!IsSilent(broker)) continue;
    problems.push_back(fmt::format("broker {} does not answer broker {} at {}", broker.id,
                                   status.answered_by, broker.peer_address));
  }
  if (status.unowned_topics > 0)
    problems.push_back(fmt::format("no broker owns {}", Counted(status.unowned_topics, "topic")));
  if (const std::int64_t wanted = call.CountOf("wait-for").value_or(1);
      CountServing(status) < wanted) {
    problems.push_back(
        fmt::format("it has {}, not {}", Counted(CountServing(status), "serving broker"), wanted));
  }
  return problems;
}

JsonObject ClusterJson(const ClusterStatus& status, const std::vector<std::string>& problems) {
  std::vector<JsonObject> brokers;
  for (const ClusterBroker& broker : status.brokers) {
    JsonObject& object = brokers.emplace_back();
    object.Number("id", static_cast<std::int64_t>(broker.id))
        .Text("address", broker.address)
        .Text("peerAddress", broker.peer_address)
        .Text("state", BrokerStateName(broker.state))
        .Text("version", broker.version)
        .Text("startTime", FormatTime(broker.start_time))
        .Bool("reachable", broker.reachable)
        .Number("topicCount", broker.topic_count);
    if (!broker.topics.empty()) object.Texts("topics", broker.topics);
  }
  return JsonObject()
      .Array("brokers", brokers)
      .Number("answeredBy", static_cast<std::int64_t>(status.answered_by))
      .Number("unownedTopics", status.unowned_topics)
      .Bool("healthy", problems.empty())
      .Texts("problems", problems);
}

std::string BrokerTable(const ClusterStatus& status) {
  Table table({{"BROKER"},
               {"ADDRESS"},
               {"PEER ADDRESS"},
               {"STATE"},
               {"VERSION"},
               {"UP"},
               {"TOPICS", true}});
  for (const ClusterBroker& broker : status.brokers) {
    const auto age = std::chrono::floor<Milliseconds>(Time::clock::now() - broker.start_time);
    table.Add(
        {std::to_string(broker.id), broker.address, broker.peer_address,
         IsSilent(broker) ? "unreachable" : absl::AsciiStrToLower(BrokerStateName(broker.state)),
         broker.version, FormatAge(std::max(age, Milliseconds(0))),
         FormatCount(broker.topic_count)});
  }
  return table.Render();
}

std::string OwnerTable(const Invocation& call, const ClusterStatus& status) {
  std::vector<std::vector<std::string>> rows;
  for (const ClusterBroker& broker : status.brokers) {
    for (const std::string& topic : broker.topics)
      rows.push_back({call.ShortName(topic), std::to_string(broker.id), broker.address});
  }
  if (rows.empty()) return "";
  std::ranges::sort(rows);
  Table table({{"TOPIC"}, {"BROKER"}, {"ADDRESS"}});
  for (std::vector<std::string>& row : rows) table.Add(std::move(row));
  return "\n" + table.Render();
}

absl::StatusOr<ClusterStatus> LookAtCluster(const Invocation& call,
                                            std::optional<Milliseconds> timeout = std::nullopt) {
  TIDINGS_RETURN_IF_ERROR(call.CheckBroker());
  return call.admin().GetClusterStatus({.with_topics = call.Has("topics"), .timeout = timeout});
}

// Gives the last look, once that is healthy or the time is up. The broker may not be there yet.
absl::StatusOr<ClusterStatus> WaitForCluster(const Invocation& call) {
  const auto deadline =
      std::chrono::steady_clock::now() + call.DurationOf("timeout").value_or(kUsualClusterWait);
  while (true) {
    absl::StatusOr<ClusterStatus> status = LookAtCluster(call, kLongestClusterLook);
    const bool may_mend = status.ok() ? !ClusterProblems(call, *status).empty()
                                      : absl::IsUnavailable(status.status()) ||
                                            absl::IsDeadlineExceeded(status.status());
    if (!may_mend || std::chrono::steady_clock::now() >= deadline) return status;
    std::this_thread::sleep_for(kBetweenClusterLooks);
  }
}

absl::Status ShowClusterStatus(const Invocation& call) {
  const bool waits = call.Has("wait-for");
  TIDINGS_ASSIGN_OR_RETURN(const ClusterStatus status,
                           waits ? WaitForCluster(call) : LookAtCluster(call));
  const std::vector<std::string> problems = ClusterProblems(call, status);
  TIDINGS_RETURN_IF_ERROR(Print(call.json() ? ClusterJson(status, problems).text() + "\n"
                                            : BrokerTable(status) + OwnerTable(call, status)));
  if (problems.empty()) return absl::OkStatus();
  return {waits ? absl::StatusCode::kDeadlineExceeded : absl::StatusCode::kFailedPrecondition,
          fmt::format("the cluster is {}not healthy: {}", waits ? "still " : "",
                      fmt::join(problems, "; "))};
}

}  // namespace

Command ClusterCommands() {
  return {.name = "cluster",
          .summary = "See the brokers that share one store.",
          .commands = {{.name = "status",
                        .summary = "List the brokers, and fail unless the cluster is healthy.",
                        .details =
                            "It is healthy if every topic has an owner, and every serving broker "
                            "answers the one that is asked.",
                        .flags = {{"topics", Takes::kNothing, "", "Also list each topic's owner."},
                                  {"wait-for", Takes::kCount, "COUNT",
                                   "First wait until it is healthy, and this many brokers serve."},
                                  {.name = "timeout",
                                   .takes = Takes::kDuration,
                                   .value_name = "DURATION",
                                   .help = "How long to wait. Default: 1m.",
                                   .needs = "wait-for"}},
                        .examples = {"tidings cluster status --topics",
                                     "tidings cluster status --wait-for 3 --timeout 2m"},
                        .run = ShowClusterStatus,
                        .checks_broker_itself = true}}};
}

}  // namespace tidings::cli
