#include "server/auth/stored_key.h"

#include <spdlog/spdlog.h>

#include <future>

namespace tidings {
namespace {

constexpr PartitionId kKeyPartition{0};  // No topic has this id.
constexpr const char* kKeyEntry = "signing-key";

// Blocks until the callback that `start` is given has been called.
template <typename Result, typename Start>
Result Await(Start start) {
  std::promise<Result> promise;
  std::future<Result> future = promise.get_future();
  start(Reply<Result>([promise = std::move(promise)](Result result) mutable {
    promise.set_value(std::move(result));
  }));
  return future.get();
}

absl::StatusOr<SigningKey> ReadOrCreateKey(Store& store) {
  TIDINGS_ASSIGN_OR_RETURN(const std::unique_ptr<Partition> partition,
                           Await<absl::StatusOr<std::unique_ptr<Partition>>>(
                               [&](auto done) { store.Open(kKeyPartition, std::move(done)); }));
  TIDINGS_ASSIGN_OR_RETURN(const std::vector<StateEntry> found,
                           Await<absl::StatusOr<std::vector<StateEntry>>>([&](auto done) {
                             partition->FindState({kKeyEntry}, std::move(done));
                           }));
  if (!found.empty()) return SigningKey::FromDer(found.front().value);

  TIDINGS_ASSIGN_OR_RETURN(SigningKey key, SigningKey::Generate());
  Commit commit;
  commit.state_changes.push_back({kKeyEntry, key.ToDer()});
  TIDINGS_RETURN_IF_ERROR(Await<absl::Status>(
      [&](auto done) { partition->Write(std::move(commit), std::move(done)); }));
  return key;
}

}  // namespace

void StoredKey::Get(Reply<absl::StatusOr<SigningKey>> reply) {
  std::jthread earlier_loader;  // Joined once the lock is released.
  std::unique_lock lock(mutex_);
  if (key_) {
    lock.unlock();  // It never changes once it is set.
    return reply(*key_);
  }
  if (stopped_) return;
  waiting_.push_back(std::move(reply));
  if (!std::exchange(loading_, true))
    earlier_loader = std::exchange(loader_, std::jthread([this] { Load(); }));
}

void StoredKey::Stop() {
  std::jthread loader;  // Joined once the lock is released.
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  loader = std::move(loader_);
}

void StoredKey::Load() {
  const absl::StatusOr<SigningKey> key = ReadOrCreateKey(store_);
  if (!key.ok())
    spdlog::error("Cannot load the key that signs tokens: {}", MessageOf(key.status()));
  std::unique_lock lock(mutex_);
  if (key.ok()) key_ = *key;
  while (!waiting_.empty()) {  // A reply may ask again.
    auto replies = std::exchange(waiting_, {});
    lock.unlock();
    for (auto& reply : replies) reply(key);
    lock.lock();
  }
  loading_ = false;
}

}  // namespace tidings
