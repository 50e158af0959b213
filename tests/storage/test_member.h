#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "storage/postgres/postgres_store.h"
#include "storage/roster.h"
#include "tests/storage/store_fixture.h"

namespace tidings {

// A store that has joined, and what it has heard of the roster.
class TestMember {
 public:
  explicit TestMember(const std::string& url, const std::string& card = "card",
                      Duration lease = std::chrono::minutes(1), const std::string& blob_url = "")
      : store_(OpenPostgresStore({.url = url, .blob_url = blob_url})),
        id_(RequireOk(roster().Join(card, lease, std::bind_front(&TestMember::Hear, this)))) {}

  BlockingStore* operator->() { return &store_; }
  Roster& roster() const { return *store_.store().roster(); }
  BrokerId id() const { return id_; }

  std::vector<std::string> cards() {
    const std::lock_guard lock(mutex_);
    return cards_;
  }

  BrokerId OwnerOf(std::uint64_t partition) {
    const std::lock_guard lock(mutex_);
    return owners_[PartitionId{partition}];
  }

  void CatchUp() const { Do(&Roster::CatchUp); }
  void SetCard(std::string card) const { Do(&Roster::SetCard, std::move(card)); }
  void Remove(BrokerId member) const { Do(&Roster::Remove, member); }
  void Reassign(std::uint64_t partition, BrokerId from, BrokerId to) const {
    Do(&Roster::Reassign, std::vector<Move>{{PartitionId{partition}, from, to}});
  }

 private:
  void Do(auto call, auto... arguments) const {
    RequireOk(FutureOf<absl::Status>([&](auto done) {
                (roster().*call)(std::move(arguments)..., std::move(done));
              }).get());
  }

  void Hear(const RosterChange& change) {
    const std::lock_guard lock(mutex_);
    cards_.clear();
    for (const Member& member : change.members) cards_.push_back(member.card);
    for (const auto& [partition, owner] : change.owners) owners_[partition] = owner;
  }

  std::mutex mutex_;
  std::vector<std::string> cards_;
  std::map<PartitionId, BrokerId> owners_;
  BlockingStore store_;
  const BrokerId id_;
};

}  // namespace tidings
