#include "storage/memory_store.h"

#include <map>
#include <mutex>

#include "storage/commit_gate.h"

namespace tidings {
namespace {

struct Contents {
  std::map<Sequence, Bytes> log;
  std::map<std::string, std::string> state;
};

Bytes Joined(const std::vector<Bytes>& parts) {
  std::size_t size = 0;
  for (const Bytes& part : parts) size += part.size();
  BytesBuilder joined(size);
  for (const Bytes& part : parts) joined.Append(part.view());
  return joined.Take();
}

template <typename Map, typename Range>
void EraseRange(Map& map, const Range& keys) {
  if (keys.begin < keys.end) map.erase(map.lower_bound(keys.begin), map.lower_bound(keys.end));
}

template <typename Entry, typename Map, typename Range>
std::vector<Entry> ReadRange(const Map& map, const Range& keys, std::size_t byte_limit) {
  std::vector<Entry> entries;
  std::size_t bytes = 0;
  for (auto at = map.lower_bound(keys.begin); at != map.end() && at->first < keys.end; ++at) {
    entries.push_back({at->first, {at->second}});
    bytes += at->second.size();
    if (bytes >= byte_limit) break;
  }
  return entries;
}

class MemoryStore final : public Store {
 public:
  absl::Status FollowCatalog(CatalogFollower& follower) override {
    const std::lock_guard lock(mutex_);
    std::vector<CatalogEntry> entries;
    entries.reserve(catalog_.size());
    for (const auto& [key, entry] : catalog_) entries.push_back(entry);
    follower_ = &follower;
    follower.Reset(entries);
    return absl::OkStatus();
  }

  void Open(PartitionId id, Callback<absl::StatusOr<std::unique_ptr<Partition>>> done) override {
    done(std::make_unique<Handle>(*this, Locked([&] { return gate_.Open(id); })));
  }

  void ReserveIds(std::uint64_t count, std::uint64_t at_least,
                  Callback<absl::StatusOr<std::uint64_t>> done) override {
    done(Locked([&] { return gate_.ReserveIds(count, at_least); }));
  }

  absl::Status CheckRoom() const override { return absl::OkStatus(); }

 private:
  class Handle final : public Partition {
   public:
    Handle(MemoryStore& store, CommitGate::Fence fence) : store_(store), fence_(fence) {}
    ~Handle() override {
      const std::lock_guard lock(store_.mutex_);
      store_.gate_.Close(fence_);
    }

    void Write(Commit commit, Callback<absl::Status> done) override {
      done(store_.Locked([&] { return store_.Apply(fence_, commit); }));
    }

    void ReadLog(SequenceRange keys, std::size_t byte_limit,
                 Callback<absl::StatusOr<std::vector<LogRecord>>> done) override {
      done(store_.Locked([&] { return ReadRange<LogRecord>(contents().log, keys, byte_limit); }));
    }

    void ReadState(KeyRange keys, std::size_t byte_limit,
                   Callback<absl::StatusOr<std::vector<StateEntry>>> done) override {
      done(
          store_.Locked([&] { return ReadRange<StateEntry>(contents().state, keys, byte_limit); }));
    }

    void FindState(std::vector<std::string> keys,
                   Callback<absl::StatusOr<std::vector<StateEntry>>> done) override {
      done(store_.Locked([&] {
        const auto& state = contents().state;
        std::vector<StateEntry> entries;
        for (const std::string& key : keys) {
          if (const auto found = state.find(key); found != state.end())
            entries.push_back({key, found->second});
        }
        return entries;
      }));
    }

   private:
    const Contents& contents() const {
      static const Contents kEmpty;
      const auto found = store_.partitions_.find(fence_.partition);
      return found == store_.partitions_.end() ? kEmpty : found->second;
    }

    MemoryStore& store_;
    const CommitGate::Fence fence_;
  };

  template <typename Function>
  std::invoke_result_t<Function> Locked(Function function) {
    const std::lock_guard lock(mutex_);
    return function();
  }

  absl::Status Apply(CommitGate::Fence fence, Commit& commit) {
    TIDINGS_RETURN_IF_ERROR(gate_.Admit(fence, commit));
    if (commit.empty()) return absl::OkStatus();
    Contents& contents = partitions_[fence.partition];
    for (const LogRecord& record : commit.log_appends) {
      contents.log[record.key] = Joined(record.parts);
    }
    for (const SequenceRange keys : commit.log_erasures) EraseRange(contents.log, keys);
    for (StateChange& change : commit.state_changes) {
      if (change.value) {
        contents.state[change.key] = *std::move(change.value);
      } else {
        contents.state.erase(change.key);
      }
    }
    for (const KeyRange& keys : commit.state_erasures) EraseRange(contents.state, keys);
    if (commit.erase_partition) partitions_.erase(fence.partition);
    for (const CatalogEntry& change : commit.catalog_changes) {
      if (change.value) {
        catalog_[change.key] = change;
      } else {
        catalog_.erase(change.key);
      }
    }
    if (!commit.catalog_changes.empty()) follower_->Apply(commit.catalog_changes);
    return absl::OkStatus();
  }

  std::mutex mutex_;
  CommitGate gate_;
  std::map<PartitionId, Contents> partitions_;
  std::map<std::string, CatalogEntry> catalog_;
  CatalogFollower* follower_ = nullptr;
};

}  // namespace

std::unique_ptr<Store> MakeMemoryStore() { return std::make_unique<MemoryStore>(); }

}  // namespace tidings
