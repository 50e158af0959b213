#include "server/keys/vault.h"

#include <absl/random/random.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>

#include "core/await.h"
#include "crypto/envelope.h"

namespace tidings {
namespace {

constexpr auto kVaultPartition = static_cast<std::uint64_t>(Vault::kPartition);
constexpr const char* kSigningKeyEntry = "signing-key";
constexpr const char* kDefaultKeyEntry = "default-key";
constexpr const char* kLoginEntry = "login";
constexpr const char* kIssuerEntry = "issuer";
constexpr EnvelopePlace kSigningKeyPlace{.description = kSigningKeyEntry};

std::string SealSigningKey(const KeyVersion& key, std::string_view der) {
  return std::string(Sealer(key, kVaultPartition).Seal(der, kSigningKeyPlace).view());
}

constexpr int kMostVaultTries = 16;

// For up to 10 ms at first, and a second in the end.
void PauseAtRandom(int failures) {
  const int most_micros = std::min(5'000 << failures, 1'000'000);
  std::this_thread::sleep_for(Duration(absl::Uniform(absl::BitGen(), 0, most_micros)));
}

}  // namespace

struct Vault::Contents {
  absl::StatusOr<std::string> OpenSigningKey(const KeyringPtr& keyring) const {
    if (!needs.for_signing_key) return *signing_key;
    TIDINGS_ASSIGN_OR_RETURN(
        const Bytes der, Unsealer(keyring, kVaultPartition).Open(*signing_key, kSigningKeyPlace));
    return std::string(der.view());
  }

  // The key is not lost if another broker has adopted a keyring since, or has rotated it: ours is
  // only behind.
  bool NeedsNewSigningKey(const Keyring& keyring) const {
    if (!signing_key) return true;
    if (!needs.for_signing_key || keyring.Find(*needs.for_signing_key) != nullptr) return false;
    const KeyId& needed = *needs.for_signing_key;
    const auto same_name = keyring.keys.find(needed.name);
    if (is_shared && same_name != keyring.keys.end() &&
        same_name->second.versions.back().id.version < needed.version) {
      return false;
    }
    const absl::StatusOr<const KeyVersion*> newest = keyring.Newest(keyring.default_key);
    return newest.ok() && needs.last_default == (*newest)->id;
  }

  absl::Status PlanAdoption(const KeyringPtr& keyring, Commit& commit) const {
    const auto& [last_default, for_signing_key] = needs;
    if (last_default && EndsEncryptionByAccident(*last_default, *keyring)) {
      return FailedPrecondition(
          "the stored data is encrypted with {}, and without it new messages would be stored in "
          "the clear; pass the broker's --config, or give --keyring the file that holds it or, if "
          "that is lost, one with a new default key",
          last_default->Describe());
    }
    if (keyring->default_key.empty()) {
      if (last_default) {
        spdlog::warn(
            "The keyring has no default key any more: only topics that name a key get one");
        commit.state_changes.push_back({kDefaultKeyEntry, std::nullopt});
      }
      return absl::OkStatus();
    }
    const Keyring::Key& key = keyring->keys.at(keyring->default_key);
    const KeyVersion& newest = key.versions.back();
    if (last_default != newest.id)
      commit.state_changes.push_back({kDefaultKeyEntry, newest.id.Encode()});
    if (key.enabled && signing_key && for_signing_key != newest.id) {
      if (const absl::StatusOr<std::string> der = OpenSigningKey(keyring); der.ok())
        commit.state_changes.push_back({kSigningKeyEntry, SealSigningKey(newest, *der)});
    }
    return absl::OkStatus();
  }

  absl::Status Write(Commit commit) const {
    if (commit.empty()) return absl::OkStatus();
    return Await<absl::Status>(
        [&](auto done) { partition->Write(std::move(commit), std::move(done)); });
  }

  std::unique_ptr<Partition> partition;
  std::optional<std::string> signing_key;  // An envelope, or else DER.
  std::optional<std::string> issuer;
  Needs needs;
  bool has_had_login = false;
  bool is_shared = false;
};

absl::Status Vault::Adopt(KeyringPtr keyring) {
  const std::lock_guard lock(mutex_);
  TIDINGS_RETURN_IF_ERROR(Transact([&](const Contents& contents, Commit& commit) {
    return contents.PlanAdoption(keyring, commit);
  }));
  keyring_ = std::move(keyring);
  return absl::OkStatus();
}

absl::StatusOr<bool> Vault::HasHadLogin() {
  const std::lock_guard lock(mutex_);
  bool has_had_login = false;
  TIDINGS_RETURN_IF_ERROR(Transact([&](const Contents& contents, Commit& /*commit*/) {
    has_had_login = contents.has_had_login;
    return absl::OkStatus();
  }));
  return has_had_login;
}

absl::Status Vault::NoteLogin() {
  const std::lock_guard lock(mutex_);
  return Transact([](const Contents& contents, Commit& commit) {
    if (!contents.has_had_login) commit.state_changes.push_back({kLoginEntry, "required"});
    return absl::OkStatus();
  });
}

absl::StatusOr<std::optional<std::string>> Vault::ReadSigningKey() {
  const std::lock_guard lock(mutex_);
  std::optional<std::string> der;
  TIDINGS_RETURN_IF_ERROR(Transact([&](const Contents& contents, Commit& /*commit*/) {
    if (contents.NeedsNewSigningKey(*keyring_)) return absl::OkStatus();
    TIDINGS_ASSIGN_OR_RETURN(der, contents.OpenSigningKey(keyring_));
    return absl::OkStatus();
  }));
  return der;
}

absl::StatusOr<std::string> Vault::KeepSigningKey(const std::string& proposed) {
  const std::lock_guard lock(mutex_);
  std::string der = proposed;
  TIDINGS_RETURN_IF_ERROR(Transact([&](const Contents& contents, Commit& commit) {
    if (!contents.NeedsNewSigningKey(*keyring_)) {
      TIDINGS_ASSIGN_OR_RETURN(der, contents.OpenSigningKey(keyring_));
      return absl::OkStatus();
    }
    if (const std::optional<KeyId>& lost = contents.needs.for_signing_key)
      spdlog::warn("Replacing the key that signs tokens, as the keyring lacks {}",
                   lost->Describe());
    std::string stored = proposed;
    if (!keyring_->default_key.empty()) {
      TIDINGS_ASSIGN_OR_RETURN(const KeyVersion* key, keyring_->Newest(keyring_->default_key));
      stored = SealSigningKey(*key, proposed);
    }
    commit.state_changes.push_back({kSigningKeyEntry, std::move(stored)});
    return absl::OkStatus();
  }));
  return der;
}

absl::StatusOr<std::string> Vault::KeepIssuer(const std::string& proposed) {
  const std::lock_guard lock(mutex_);
  std::string issuer;
  TIDINGS_RETURN_IF_ERROR(Transact([&](const Contents& contents, Commit& commit) {
    issuer = contents.issuer.value_or(proposed);
    if (!contents.issuer) commit.state_changes.push_back({kIssuerEntry, proposed});
    return absl::OkStatus();
  }));
  return issuer;
}

// Whoever opens the partition fences the others, so a commit that succeeds rests on what was read.
absl::Status Vault::Transact(Edit edit) {
  for (int failures = 1;; ++failures) {
    const absl::StatusOr<Contents> contents = Load();
    absl::Status status = contents.status();
    if (contents.ok()) {
      Commit commit;
      TIDINGS_RETURN_IF_ERROR(edit(*contents, commit));
      status = contents->Write(std::move(commit));
    }
    if (!absl::IsUnavailable(status) || !store_.CheckHealth().ok() || failures == kMostVaultTries)
      return status;
    PauseAtRandom(failures);
  }
}

Vault::Needs Vault::NeedsOf(std::span<const StateEntry> state) {
  Needs needs;
  for (const auto& [key, value] : state) {
    if (key == kDefaultKeyEntry) needs.last_default = KeyId::Decode(value).value_or(KeyId());
    if (key != kSigningKeyEntry) continue;
    if (const auto label = ReadEnvelopeLabel(value)) needs.for_signing_key = label->key;
  }
  return needs;
}

absl::StatusOr<Vault::Contents> Vault::Load() {
  Contents contents{.is_shared = store_.roster() != nullptr};
  TIDINGS_ASSIGN_OR_RETURN(contents.partition,
                           Await<absl::StatusOr<std::unique_ptr<Partition>>>(
                               [&](auto done) { store_.Open(kPartition, std::move(done)); }));
  TIDINGS_ASSIGN_OR_RETURN(const std::vector<StateEntry> found,
                           Await<absl::StatusOr<std::vector<StateEntry>>>([&](auto done) {
                             contents.partition->FindState(
                                 {kDefaultKeyEntry, kIssuerEntry, kLoginEntry, kSigningKeyEntry},
                                 std::move(done));
                           }));
  contents.needs = NeedsOf(found);
  for (const auto& [key, value] : found) {
    if (key == kSigningKeyEntry) contents.signing_key = value;
    if (key == kIssuerEntry) contents.issuer = value;
    if (key == kLoginEntry) contents.has_had_login = true;
  }
  return contents;
}

bool EndsEncryptionByAccident(const KeyId& last_default, const Keyring& keyring) {
  return keyring.default_key.empty() && keyring.Find(last_default) == nullptr;
}

}  // namespace tidings
