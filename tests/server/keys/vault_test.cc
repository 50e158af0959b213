// Several brokers' vaults on one store.
#include "server/keys/vault.h"

#include <deque>

#include "storage/memory_store.h"
#include "tests/support/keyrings.h"
#include "tests/support/outcome.h"

namespace tidings {
namespace {

// Lets another broker act right after this one has read the vault.
class InterruptedStore final : public Store {
 public:
  explicit InterruptedStore(Store& store) : store_(store) {}

  absl::Status FollowCatalog(CatalogFollower& follower) override {
    return store_.FollowCatalog(follower);
  }
  void Open(PartitionId id, Callback<absl::StatusOr<std::unique_ptr<Partition>>> done) override {
    store_.Open(id, [&](absl::StatusOr<std::unique_ptr<Partition>> opened) {
      done(std::make_unique<Handle>(*std::move(opened), interruptions));
    });
  }
  void ReserveIds(std::uint64_t count, std::uint64_t at_least,
                  Callback<absl::StatusOr<std::uint64_t>> done) override {
    store_.ReserveIds(count, at_least, std::move(done));
  }
  absl::Status CheckRoom() const override { return store_.CheckRoom(); }
  absl::Status CheckHealth() const override { return health; }

  std::deque<Task> interruptions;
  absl::Status health;

 private:
  struct Handle final : Partition {
    Handle(std::unique_ptr<Partition> real, std::deque<Task>& interruptions)
        : real(std::move(real)), interruptions(interruptions) {}

    void Write(Commit commit, Callback<absl::Status> done) override {
      if (!interruptions.empty()) {
        interruptions.front()();
        interruptions.pop_front();
      }
      real->Write(std::move(commit), std::move(done));
    }
    void ReadLog(SequenceRange keys, std::size_t limit,
                 Callback<absl::StatusOr<std::vector<LogRecord>>> done) override {
      real->ReadLog(keys, limit, std::move(done));
    }
    void ReadState(KeyRange keys, std::size_t limit,
                   Callback<absl::StatusOr<std::vector<StateEntry>>> done) override {
      real->ReadState(std::move(keys), limit, std::move(done));
    }
    void FindState(std::vector<std::string> keys,
                   Callback<absl::StatusOr<std::vector<StateEntry>>> done) override {
      real->FindState(std::move(keys), std::move(done));
    }

    const std::unique_ptr<Partition> real;
    std::deque<Task>& interruptions;
  };

  Store& store_;
};

struct TwoVaults {
  const std::unique_ptr<Store> store = MakeMemoryStore();
  InterruptedStore interrupted{*store};
  Vault ours{interrupted};
  Vault theirs{*store};
};

TEST_CASE_METHOD(TwoVaults, "A change that another broker fences is made again") {
  for (int i = 0; i < 3; ++i)
    interrupted.interruptions.emplace_back([&] { CHECK_FALSE(RequireOk(theirs.HasHadLogin())); });

  SECTION("until it holds") {
    RequireOk(ours.NoteLogin());
    CHECK(interrupted.interruptions.empty());
    CHECK(RequireOk(theirs.HasHadLogin()));
  }
  SECTION("but not while the store is down") {
    interrupted.health = Unavailable("down");
    CHECK_THAT(Outcome(ours.NoteLogin()), IsError("UNAVAILABLE"));
  }
}

TEST_CASE_METHOD(TwoVaults, "Brokers that each propose a key or an issuer end up with the first") {
  const auto keep = GENERATE(&Vault::KeepSigningKey, &Vault::KeepIssuer);
  if (GENERATE(false, true)) {
    const KeyringPtr keyring = CopyOf(KeyringWithDefault("main"));
    RequireOk(ours.Adopt(keyring));
    RequireOk(theirs.Adopt(keyring));
  }
  interrupted.interruptions.emplace_back(
      [&] { CHECK(RequireOk((theirs.*keep)("theirs")) == "theirs"); });
  CHECK(RequireOk((ours.*keep)("ours")) == "theirs");
  CHECK(RequireOk((theirs.*keep)("later")) == "theirs");
}

TEST_CASE_METHOD(TwoVaults,
                 "A signing key is replaced if its key is lost, not if it is on its way") {
  Keyring keyring = KeyringWithDefault("main");
  RequireOk(ours.Adopt(CopyOf(keyring)));
  AddVersion(keyring, "main");
  RequireOk(theirs.Adopt(CopyOf(keyring)));
  RequireOk(theirs.KeepSigningKey("first"));
  CHECK_FALSE(ours.ReadSigningKey().ok());
  CHECK_FALSE(ours.KeepSigningKey("second").ok());

  RequireOk(ours.Adopt(CopyOf(keyring)));
  CHECK(RequireOk(ours.ReadSigningKey()) == "first");

  RequireOk(ours.Adopt(CopyOf(KeyringWithDefault("new"))));
  CHECK(RequireOk(ours.KeepSigningKey("third")) == "third");
}

}  // namespace
}  // namespace tidings
