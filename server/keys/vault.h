#pragma once

#include <absl/functional/function_ref.h>

#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "crypto/keyring.h"
#include "storage/roster.h"

namespace tidings {

// What the store holds for the broker itself: the key that signs push tokens, sealed with the
// keyring's default key, a note of that default, one of a login, and a cluster's issuer. Several
// brokers may use it at once. Thread-safe. Its calls block.
class Vault {
 public:
  static constexpr PartitionId kPartition = kSharedPartition;  // No topic has this id.

  struct Needs {
    std::optional<KeyId> last_default;
    std::optional<KeyId> for_signing_key;
  };

  // Takes the partition's entries.
  static Needs NeedsOf(std::span<const StateEntry> state);

  explicit Vault(Store& store) : store_(store) {}

  // Uses `keyring` from now on, and seals the signing key with its default key, if that is usable.
  // Refuses a keyring that would end encryption by accident: one with no default, that does not
  // even hold the last one.
  absl::Status Adopt(KeyringPtr keyring);

  // Whether the store has ever been served with a login. Nothing takes that note back.
  absl::StatusOr<bool> HasHadLogin();
  absl::Status NoteLogin();

  // Nothing if there is none, or if its key is lost and the default key can seal a new one.
  absl::StatusOr<std::optional<std::string>> ReadSigningKey();

  // Stores `proposed` unless ReadSigningKey() would now give a key. Returns the one that stands.
  absl::StatusOr<std::string> KeepSigningKey(const std::string& proposed);

  // Stores the first that is proposed, and returns it ever after.
  absl::StatusOr<std::string> KeepIssuer(const std::string& proposed);

 private:
  struct Contents;

  // Adds to the commit what is to change. It runs again if another broker came in between.
  using Edit = absl::FunctionRef<absl::Status(const Contents&, Commit&)>;

  absl::Status Transact(Edit edit);
  absl::StatusOr<Contents> Load();

  Store& store_;
  std::mutex mutex_;
  KeyringPtr keyring_ = std::make_shared<const Keyring>();
};

// Whether going from a default key of `last_default` to `keyring` looks like a mistake.
bool EndsEncryptionByAccident(const KeyId& last_default, const Keyring& keyring);

}  // namespace tidings
