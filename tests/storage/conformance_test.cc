// What store.h promises, held against every engine.
#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

#include "storage/memory_store.h"
#include "storage/rocksdb/rocksdb_store.h"
#include "tests/storage/postgres_fixture.h"
#include "tests/storage/store_fixture.h"
#include "tests/support/temporary_directory.h"

namespace tidings {
namespace {

struct InMemory {
  BlockingStore store{MakeMemoryStore()};
};

struct OnRocksDb {
  TemporaryDirectory directory;
  BlockingStore store{OpenRocksDbStore(directory.path())};
};

struct OnPostgres {
  TestSchema schema;
  BlockingStore store{OpenPostgresStore({.url = schema.url()})};
};

struct OnPostgresAndS3 {
  TestSchema schema;
  BlockingStore store{OpenPostgresStore({.url = schema.url(), .blob_url = TestBucket().url()})};
};

// Those with S3 are hidden: with-object-store.js runs them.
#define ENGINE_TEST_CASE(name) ENGINE_TEST_CASE_AT(name, __LINE__)
#define ENGINE_TEST_CASE_AT(name, line) ENGINE_TEST_CASE_NAMED(name, line)
#define ENGINE_TEST_CASE_NAMED(name, line)                                                     \
  template <typename TestType>                                                                 \
  void Conform##line();                                                                        \
  TEMPLATE_TEST_CASE(name, "", InMemory, OnRocksDb, OnPostgres) { Conform##line<TestType>(); } \
  TEST_CASE(name " - OnPostgresAndS3", "[.s3]") { Conform##line<OnPostgresAndS3>(); }          \
  template <typename TestType>                                                                 \
  void Conform##line()

// Records 1 to 4 and keys "a" to "d", with three bytes each.
Commit FourOfEach() {
  return {.log_appends = {Record(1, "one"), Record(2, "two"), Record(3, "tri"), Record(4, "for")},
          .state_changes = {{"a", "ant"}, {"b", "bee"}, {"c", "cat"}, {"d", "dog"}}};
}

ENGINE_TEST_CASE("A partition starts empty, and then holds only its own commits") {
  TestType engine;
  const BlockingPartition orders = engine.store.Open(1);
  const BlockingPartition neighbour = engine.store.Open(2);
  const std::string binary("\0\xff", 2);

  orders.Write(
      {.log_appends = {{Sequence{256}, {Bytes("in "), Bytes("parts")}}, Record(0, "first")},
       .state_changes = {{"b", ""}, {binary, binary}, {"", "no key"}}});

  CHECK(orders.Log() == LogContents{{0, "first"}, {256, "in parts"}});
  CHECK(orders.State() == StateContents{{"", "no key"}, {binary, binary}, {"b", ""}});
  CHECK(neighbour.Log().empty());
  CHECK(neighbour.State().empty());
}

ENGINE_TEST_CASE("Commits apply and are answered in order, empty ones too") {
  TestType engine;
  const BlockingPartition orders = engine.store.Open(1);
  std::vector<int> sent(300);
  std::iota(sent.begin(), sent.end(), 0);
  std::vector<int> confirmed;
  for (const int number : sent) {
    // Some are large enough to be written while an earlier one is being synced.
    Commit commit = Put("last", std::to_string(number));
    if (number % 50 == 0) commit.log_appends = {Record(number, std::string(300'000, 'x'))};
    orders.handle().Write(number % 7 == 0 ? Commit{} : commit,
                          [&confirmed, number](const absl::Status& status) {
                            if (status.ok()) confirmed.push_back(number);
                          });
  }
  orders.Write({});

  CHECK(confirmed == sent);
  CHECK(orders.State() == StateContents{{"last", "299"}});
}

ENGINE_TEST_CASE("Reads keep to their range, and stop once they hold enough bytes") {
  TestType engine;
  const BlockingPartition orders = engine.store.Open(1);
  orders.Write(FourOfEach());

  CHECK(orders.Log(Range(2, 4)) == LogContents{{2, "two"}, {3, "tri"}});
  CHECK(orders.State({"aa", "d"}) == StateContents{{"b", "bee"}, {"c", "cat"}});
  CHECK(orders.Log(Range(2, 2)).empty());
  CHECK(orders.Log(Range(4, 1)).empty());
  CHECK(orders.State({"d", "a"}).empty());

  const std::pair<std::size_t, std::size_t> counts[] = {{0, 1}, {1, 1}, {3, 1}, {4, 2}, {99, 4}};
  for (const auto& [byte_limit, count] : counts) {
    CAPTURE(byte_limit);
    CHECK(orders.Log(kWholeLog, byte_limit).size() == count);
    CHECK(orders.State({"a", "z"}, byte_limit).size() == count);
  }
}

ENGINE_TEST_CASE("Records of any size read back as they were written, until they are erased") {
  TestType engine;
  const BlockingPartition orders = engine.store.Open(1);
  Commit commit;
  LogContents written;
  for (const std::size_t size : {0, 1, 8000, 8001, 8112, 8113, 16'224, 100'000, 5'000'000, 7}) {
    const Bytes value(Noise(size));
    const std::string_view whole = value.view();
    commit.log_appends.push_back(
        {Sequence{written.size()},
         {value.Slice(whole.substr(0, size / 3)), Bytes(), value.Slice(whole.substr(size / 3))}});
    written.emplace_back(written.size(), whole);
  }
  orders.Write(commit);
  CHECK((orders.Log() == written));
  CHECK((orders.Log(Range(7, 10), 100'001) == LogContents{written[7], written[8]}));

  orders.Write({.log_appends = {Record(8, "replaced")}, .log_erasures = {Range(0, 7)}});
  CHECK((orders.Log() == LogContents{written[7], {8, "replaced"}, written[9]}));
}

ENGINE_TEST_CASE("Commits that wait together leave what they would have one by one") {
  TestType engine;
  const BlockingPartition orders = engine.store.Open(1);
  const BlockingStore model(MakeMemoryStore());
  const BlockingPartition expected = model.Open(1);
  std::mt19937 dice(7);
  const auto key = [&] { return std::string(1, static_cast<char>('a' + dice() % 12)); };
  for (std::uint64_t step = 1; step <= 600; ++step) {
    const std::uint64_t first = dice() % step;
    Commit commit{.log_appends = {Record(step, Noise(dice() % 10 == 0 ? 150'000 : 10))},
                  .log_erasures = {Range(first, first + dice() % 30)},
                  .state_changes = {{key(), std::to_string(step)}, {key(), std::nullopt}},
                  .erase_partition = dice() % 100 == 0};
    if (dice() % 5 == 0) commit.state_erasures = {{key(), key()}};
    if (dice() % 30 == 0) commit.catalog_changes = {{std::to_string(step), "new"}};
    expected.Write(commit);
    std::future<absl::Status> answer = orders.Start(commit);
    if (step % 60 != 0) continue;
    RequireOk(answer.get());
    REQUIRE(orders.State() == expected.State());
    REQUIRE((orders.Log() == expected.Log()));
  }
}

ENGINE_TEST_CASE("A conflict spares the commits before it") {
  TestType engine;
  const BlockingPartition orders = engine.store.Open(1);
  orders.Start({.log_appends = {Record(0, Noise(300'000))}});
  std::future<absl::Status> earlier = orders.Start(Put("a", "ant"));
  CHECK_THAT(orders.Try({.catalog_changes = {{"contested", "x", CatalogVersion{77}}}}),
             IsError("ABORTED"));
  CHECK(Outcome(earlier.get()) == "OK");
}

ENGINE_TEST_CASE("FindState gives the keys that exist, in the order asked") {
  TestType engine;
  const BlockingPartition orders = engine.store.Open(1);
  orders.Write(FourOfEach());
  orders.Write({.state_changes = {{"b", std::nullopt}}, .state_erasures = {{"c", "d"}}});

  CHECK(orders.Find({"d", "b", "zebra", "c", "a", "d"}) ==
        StateContents{{"d", "dog"}, {"a", "ant"}, {"d", "dog"}});
  CHECK(orders.Find({}).empty());
}

ENGINE_TEST_CASE("An erasure takes just its range, after the writes of its commit") {
  TestType engine;
  const BlockingPartition orders = engine.store.Open(1);
  Commit commit = FourOfEach();
  commit.log_erasures = {Range(0, 2), Range(3, 4), Range(4, 4), Range(9, 1)};
  commit.state_erasures = {{"b", "d"}, {"z", "a"}};
  orders.Write(commit);

  CHECK(orders.Log() == LogContents{{2, "two"}, {4, "for"}});
  CHECK(orders.State() == StateContents{{"a", "ant"}, {"d", "dog"}});

  orders.Write(Put("c", "cow"));
  CHECK(orders.Find({"c"}) == StateContents{{"c", "cow"}});
}

ENGINE_TEST_CASE("Erasing a partition leaves its neighbours and the catalog") {
  TestType engine;
  for (const std::uint64_t id : {254, 255, 256}) engine.store.Open(id).Write(FourOfEach());
  const BlockingPartition doomed = engine.store.Open(255);
  doomed.Write({.log_appends = {Record(5, "too late")},
                .state_changes = {{"\xff\xff", "too late"}},
                .erase_partition = true,
                .catalog_changes = {{"topic", "gone"}}});

  CHECK(doomed.Log().empty());
  CHECK(doomed.State({"", "\xff\xff\xff"}).empty());
  CHECK(engine.store.catalog().Get("topic").value == "gone");
  for (const std::uint64_t id : {254, 256}) {
    CHECK(engine.store.Open(id).Log().size() == 4);
    CHECK(engine.store.Open(id).State().size() == 4);
  }
}

ENGINE_TEST_CASE("Opening a partition again settles the old handle's commits and fences it") {
  TestType engine;
  std::optional<BlockingPartition> old_owner = engine.store.Open(1);
  std::future<absl::Status> in_time = old_owner->Start(Put("owner", "old"));
  const BlockingPartition new_owner = engine.store.Open(1);

  REQUIRE(in_time.wait_for(Duration::zero()) == std::future_status::ready);
  CHECK(Outcome(in_time.get()) == "OK");
  CHECK_THAT(old_owner->Try(Put("owner", "usurper")), IsError("UNAVAILABLE"));
  CHECK_THAT(old_owner->Try({}), IsError("UNAVAILABLE"));
  CHECK(new_owner.State() == StateContents{{"owner", "old"}});

  old_owner.reset();
  CHECK(new_owner.Try(Put("owner", "new")) == "OK");
}

ENGINE_TEST_CASE("A commit goes on after its handle is destroyed") {
  TestType engine;
  std::future<absl::Status> orphan = engine.store.Open(1).Start(Put("a", "ant"));
  CHECK(Outcome(orphan.get()) == "OK");
  CHECK(engine.store.Open(1).State() == StateContents{{"a", "ant"}});
}

ENGINE_TEST_CASE("A failed commit changes nothing, and fails later ones of its partition only") {
  TestType engine;
  const BlockingPartition orders = engine.store.Open(1);
  const BlockingPartition neighbour = engine.store.Open(2);
  Commit conflict = FourOfEach();
  conflict.catalog_changes = {{"fine", "x"}, {"contested", "x", CatalogVersion{77}}};

  std::future<absl::Status> failed = orders.Start(conflict);
  std::future<absl::Status> later = orders.Start(Put("e", "eel"));
  CHECK(neighbour.Try(Put("f", "fox")) == "OK");
  CHECK_THAT(Outcome(failed.get()), IsError("ABORTED", "contested"));
  CHECK_THAT(Outcome(later.get()), IsError("UNAVAILABLE"));

  const BlockingPartition reopened = engine.store.Open(1);
  CHECK(reopened.Log().empty());
  CHECK(reopened.State().empty());
  CHECK_FALSE(engine.store.catalog().Get("fine").value.has_value());
  CHECK(reopened.Try({.catalog_changes = {{"fine", "y"}}}) == "OK");
}

ENGINE_TEST_CASE("A catalog key never has the same version twice") {
  TestType engine;
  CatalogCopy& catalog = engine.store.catalog();
  const BlockingPartition orders = engine.store.Open(1);
  const Commit creation = catalog.Change("topic", "first");
  orders.Write(creation);
  const Commit stale = catalog.Change("topic", "stale");
  CHECK_THAT(engine.store.Open(2).Try(creation), IsError("ABORTED"));

  orders.Write(catalog.Change("topic", std::nullopt));
  CHECK(catalog.Get("topic").version == CatalogVersion::kAbsent);
  orders.Write(creation);

  CHECK_THAT(orders.Try(stale), IsError("ABORTED"));
  CHECK(catalog.Get("topic").value == "first");
}

ENGINE_TEST_CASE("The follower learns of a change before its commit is answered") {
  TestType engine;
  CatalogCopy& catalog = engine.store.catalog();
  const BlockingPartition orders = engine.store.Open(1);
  auto seen = FutureOf<CatalogEntry>([&](auto report) {
    orders.handle().Write(catalog.Change("topic", "config"),
                          [&catalog, report = std::move(report)](const absl::Status&) mutable {
                            report(catalog.Get("topic"));
                          });
  });
  CHECK(seen.get().value == "config");
}

ENGINE_TEST_CASE("Reserved ids respect their minimum and never overlap") {
  TestType engine;
  const std::uint64_t first = engine.store.ReserveIds(10, 1000);
  CHECK(first >= 1000);
  CHECK(engine.store.ReserveIds(10, 5) >= first + 10);
}

ENGINE_TEST_CASE("Threads that share a store lose nothing and share no id") {
  constexpr std::uint64_t kThreads = 4;
  constexpr std::uint64_t kRounds = 25;
  TestType engine;
  std::vector<BlockingPartition> partitions;
  partitions.reserve(kThreads);
  for (std::uint64_t id = 0; id < kThreads; ++id) partitions.push_back(engine.store.Open(id));

  // Catch2's assertions are for the main thread, so a failure shows as something missing.
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (const BlockingPartition& partition : partitions) {
    threads.emplace_back([&engine, &partition] {
      for (std::uint64_t round = 0; round < kRounds; ++round) {
        const std::string id = std::to_string(engine.store.TryReserveIds(1, 0).value_or(0));
        partition.Start({.log_appends = {Record(round, id)}, .catalog_changes = {{id, "taken"}}})
            .wait();
      }
    });
  }
  threads.clear();

  for (const BlockingPartition& partition : partitions) {
    const LogContents log = partition.Log();
    CHECK(log.size() == kRounds);
    for (const auto& [round, id] : log) CHECK(engine.store.catalog().Get(id).value == "taken");
  }
}

}  // namespace
}  // namespace tidings
