#pragma once

#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/reply.h"
#include "server/auth/signing_key.h"
#include "storage/store.h"

namespace tidings {

// The broker's signing key. It is read from the store when first needed, or else made and stored,
// on a thread that lasts only that long. Thread-safe.
class StoredKey {
 public:
  explicit StoredKey(Store& store) : store_(store) {}

  // Gives only a key that is durable, on any thread. After an error the next call tries again.
  void Get(Reply<absl::StatusOr<SigningKey>> reply);

  // Blocks until the store is no longer in use. Later calls do not use it.
  void Stop();

 private:
  void Load();

  Store& store_;
  std::mutex mutex_;
  std::optional<SigningKey> key_;
  std::vector<Reply<absl::StatusOr<SigningKey>>> waiting_;
  bool loading_ = false;
  bool stopped_ = false;
  std::jthread loader_;
};

}  // namespace tidings
