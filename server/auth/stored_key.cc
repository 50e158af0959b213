#include "server/auth/stored_key.h"

#include <spdlog/spdlog.h>

namespace tidings {
namespace {

absl::StatusOr<SigningKey> ReadOrCreateKey(Vault& vault) {
  TIDINGS_ASSIGN_OR_RETURN(const std::optional<std::string> stored, vault.ReadSigningKey());
  if (stored) return SigningKey::FromDer(*stored);
  TIDINGS_ASSIGN_OR_RETURN(const SigningKey made, SigningKey::Generate());
  // Another broker may have been quicker.
  TIDINGS_ASSIGN_OR_RETURN(const std::string kept, vault.KeepSigningKey(made.ToDer()));
  return SigningKey::FromDer(kept);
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
  const absl::StatusOr<SigningKey> key = ReadOrCreateKey(vault_);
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
