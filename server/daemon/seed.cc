#include "server/daemon/seed.h"

#include <spdlog/spdlog.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <thread>

#include "core/files.h"
#include "server/broker/broker.h"
#include "server/declared/declared.h"

namespace tidings {
namespace {

// Brokers of a cluster that start together apply the same seed at once.
absl::StatusOr<v1::ApplyResourcesResponse> ApplyDespiteRivals(
    Broker& broker, const v1::ApplyResourcesRequest& request, const Applicant& applicant) {
  constexpr std::chrono::minutes kPatience{1};
  const Instant deadline = broker.runtime().now().instant + kPatience;
  for (;;) {
    auto applied = ApplyResources(broker, request, applicant);
    const bool has_lost_race =
        absl::IsAlreadyExists(applied.status()) || absl::IsAborted(applied.status());
    if (broker.peers() == nullptr || !has_lost_race || broker.runtime().now().instant > deadline)
      return applied;
  }
}

}  // namespace

absl::Status ApplySeed(const Settings& settings, Broker& broker, boost::asio::io_context& io) {
  if (settings.seed.empty()) return absl::OkStatus();
  v1::ApplyResourcesRequest request;
  request.set_project("projects/default");  // As in the library and the command.
  request.set_file_name(settings.seed);
  TIDINGS_ASSIGN_OR_RETURN(*request.mutable_file(),
                           ReadSmallFile(settings.seed, kMaxResourceFileBytes));
  Applicant applicant;
  // So that a grant to an account that does not exist is refused, and not stored to no effect.
  if (settings.requires_login()) {
    applicant.rights =
        Rights(broker.catalog(), std::make_shared<Principal>(Principal{.holds_admin_key = true}));
  }

  absl::StatusOr<v1::ApplyResourcesResponse> applied;
  {
    const auto keep_running = boost::asio::make_work_guard(io);
    const std::jthread applier([&] {
      applied = ApplyDespiteRivals(broker, request, applicant);
      io.stop();
    });
    io.run();
  }
  io.restart();
  if (!applied.ok()) {
    // The advice in a refusal may be a command, which needs a broker that serves.
    return {
        applied.status().code(),
        fmt::format("mend the seed; or to change the broker first, start it once without one:\n{}",
                    MessageOf(applied.status()))};
  }
  for (const v1::ResourceChange& change : applied->changes()) {
    const bool is_new = change.action() == v1::ResourceChange::CREATE;
    spdlog::log(is_new ? spdlog::level::debug : spdlog::level::info, "--seed has {} {}",
                is_new ? "created" : "updated", Quoted(change.resource()));
  }
  spdlog::info("Applied {}: {} changed, {} unchanged", Quoted(settings.seed),
               applied->changes_size(), applied->unchanged());
  return absl::OkStatus();
}

}  // namespace tidings
