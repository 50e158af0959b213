#include "server/cluster/cluster_status.h"

#include <map>
#include <set>

#include "core/when_released.h"

namespace tidings::cluster {
namespace {

std::map<BrokerId, std::set<std::string>> TopicsByOwner(const Catalog& catalog, const View& view) {
  std::map<BrokerId, std::set<std::string>> names;
  for (const auto& [partition, owner, is_topic] : view.situation().partitions) {
    const RecordPtr record = catalog.FindOwner(partition);
    if (is_topic && record) names[owner].insert(NameOf(record->resource));
  }
  return names;
}

v1::ClusterStatus StatusOf(const Catalog& catalog, const Membership& membership,
                           const std::set<BrokerId>& silent, bool with_topics) {
  const View& view = membership.view();
  v1::ClusterStatus status;
  status.set_answered_by(static_cast<std::uint64_t>(membership.id()));
  status.set_unowned_topics(static_cast<std::int64_t>(view.CountUnownedTopics()));
  std::map<BrokerId, std::set<std::string>> names;
  if (with_topics) names = TopicsByOwner(catalog, view);
  for (const PeerPtr& member : view.members()) {
    v1::ClusterBroker& broker = *status.add_brokers() = member->card.broker();
    broker.set_id(static_cast<std::uint64_t>(member->id));
    broker.set_reachable(!silent.contains(member->id));
    broker.set_topic_count(static_cast<std::int64_t>(view.TopicsOf(member->id)));
    for (const std::string& name : names[member->id]) broker.add_topics(name);
  }
  return status;
}

}  // namespace

void GatherStatus(const Catalog& catalog, Membership& membership, Announcer& announcer,
                  bool with_topics, Reply<absl::StatusOr<v1::ClusterStatus>> reply) {
  membership.CatchUp([&catalog, &membership, &announcer, with_topics,
                      reply = std::move(reply)](const absl::Status& caught_up) mutable {
    if (!caught_up.ok()) return reply(NoLease());
    const auto silent = std::make_shared<std::set<BrokerId>>();  // Answers come on one strand.
    const auto all_asked = WhenReleased(
        [&catalog, &membership, with_topics, silent, reply = std::move(reply)]() mutable {
          reply(StatusOf(catalog, membership, *silent, with_topics));
        });
    for (const PeerPtr& member : membership.view().members()) {
      if (member->id == membership.id()) continue;
      announcer.Probe(member, [all_asked, silent, id = member->id](bool answered) {
        if (!answered) silent->insert(id);
      });
    }
  });
}

}  // namespace tidings::cluster
