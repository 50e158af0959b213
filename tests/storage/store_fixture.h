// A store's asynchronous calls as blocking ones, with results that are easy to compare.
#pragma once

#include <future>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "storage/store.h"
#include "tests/support/batches.h"
#include "tests/support/outcome.h"

namespace tidings {

using LogContents = std::vector<std::pair<std::uint64_t, std::string>>;
using StateContents = std::vector<std::pair<std::string, std::string>>;

// Calls `start` with a callback, and gives what that will receive.
template <typename Result, typename Start>
std::future<Result> FutureOf(Start start) {
  std::promise<Result> promise;
  std::future<Result> future = promise.get_future();
  start([promise = std::move(promise)](Result result) mutable {
    promise.set_value(std::move(result));
  });
  return future;
}

template <typename Value, typename Start>
Value AwaitValue(Start start) {
  return RequireOk(FutureOf<absl::StatusOr<Value>>(start).get());
}

inline LogRecord Record(std::uint64_t key, std::string value) {
  return {Sequence{key}, {Bytes(std::move(value))}};
}

// Bytes that differ with `size`, and that show any shift.
inline std::string Noise(std::size_t size) {
  std::string noise(size, '\0');
  for (std::size_t i = 0; i < size; ++i)
    noise[i] = static_cast<char>((i + size) * 2654435761U >> 16);
  return noise;
}

inline Commit Put(std::string key, std::string value) {
  return {.state_changes = {{std::move(key), std::move(value)}}};
}

class BlockingPartition {
 public:
  BlockingPartition(Store& store, std::uint64_t id)
      : handle_(AwaitValue<std::unique_ptr<Partition>>(
            [&](auto done) { store.Open(PartitionId{id}, std::move(done)); })) {}

  Partition& handle() const { return *handle_; }

  std::future<absl::Status> Start(Commit commit) const {
    return FutureOf<absl::Status>(
        [&](auto done) { handle_->Write(std::move(commit), std::move(done)); });
  }
  std::string Try(Commit commit) const { return Outcome(Start(std::move(commit)).get()); }
  void Write(Commit commit) const { RequireOk(Start(std::move(commit)).get()); }

  LogContents Log(SequenceRange keys = kWholeLog, std::size_t byte_limit = kNoByteLimit) const {
    LogContents contents;
    for (const LogRecord& record : AwaitValue<std::vector<LogRecord>>(
             [&](auto done) { handle_->ReadLog(keys, byte_limit, std::move(done)); })) {
      REQUIRE(record.parts.size() == 1);
      contents.emplace_back(ValueOf(record.key), record.parts.front().view());
    }
    return contents;
  }

  StateContents State(const KeyRange& keys = {"", "~"},
                      std::size_t byte_limit = kNoByteLimit) const {
    return AwaitState([&](auto done) { handle_->ReadState(keys, byte_limit, std::move(done)); });
  }

  StateContents Find(const std::vector<std::string>& keys) const {
    return AwaitState([&](auto done) { handle_->FindState(keys, std::move(done)); });
  }

 private:
  template <typename Read>
  static StateContents AwaitState(Read read) {
    StateContents contents;
    for (const auto& [key, value] : AwaitValue<std::vector<StateEntry>>(read)) {
      contents.emplace_back(key, value);
    }
    return contents;
  }

  std::unique_ptr<Partition> handle_;
};

class CatalogCopy final : public CatalogFollower {
 public:
  void Reset(std::span<const CatalogEntry> entries) override {
    const std::lock_guard lock(mutex_);
    entries_.clear();
    for (const CatalogEntry& entry : entries) entries_[entry.key] = entry;
  }

  void Apply(std::span<const CatalogEntry> changes) override {
    const std::lock_guard lock(mutex_);
    for (const CatalogEntry& change : changes) entries_[change.key] = change;
  }

  CatalogEntry Get(const std::string& key) {
    const std::lock_guard lock(mutex_);
    return entries_[key];
  }

  // A commit that replaces the version of `key` that this copy has.
  Commit Change(const std::string& key, std::optional<std::string> value) {
    return {.catalog_changes = {{key, std::move(value), Get(key).version}}};
  }

 private:
  std::mutex mutex_;
  std::map<std::string, CatalogEntry> entries_;
};

class BlockingStore {
 public:
  explicit BlockingStore(absl::StatusOr<std::unique_ptr<Store>> store)
      : store_(RequireOk(std::move(store))) {
    RequireOk(store_->FollowCatalog(catalog_));
  }

  Store& store() const { return *store_; }
  CatalogCopy& catalog() { return catalog_; }
  BlockingPartition Open(std::uint64_t id) const { return {*store_, id}; }

  std::string TryOpen(std::uint64_t id) const {
    return Outcome(FutureOf<absl::StatusOr<std::unique_ptr<Partition>>>([&](auto done) {
                     store_->Open(PartitionId{id}, std::move(done));
                   }).get());
  }

  std::uint64_t ReserveIds(std::uint64_t count, std::uint64_t at_least = 0) const {
    return RequireOk(TryReserveIds(count, at_least));
  }
  absl::StatusOr<std::uint64_t> TryReserveIds(std::uint64_t count, std::uint64_t at_least) const {
    return FutureOf<absl::StatusOr<std::uint64_t>>(
               [&](auto done) { store_->ReserveIds(count, at_least, std::move(done)); })
        .get();
  }

 private:
  CatalogCopy catalog_;
  std::unique_ptr<Store> store_;
};

}  // namespace tidings
