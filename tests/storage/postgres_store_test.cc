// What only the PostgreSQL store has to get right: servers, faults, migrations and space.
#include <array>
#include <optional>

#include "storage/postgres/migrations.h"
#include "tests/storage/postgres_fixture.h"
#include "tests/storage/relay.h"
#include "tests/storage/test_member.h"

namespace tidings {
namespace {

std::string OutcomeOfOpening(const std::string& url, const std::string& blob_url = "") {
  const std::string outcome = Outcome(OpenPostgresStore({.url = url, .blob_url = blob_url}));
  CHECK_THAT(outcome, !Catch::Contains("secret"));
  return outcome;
}

TEST_CASE("A bad URL is refused with its cause, and without its password", "[postgres]") {
  const TestSchema schema;
  const auto at = [](std::string_view login, int port) {
    return fmt::format("postgres://tidings:{}@127.0.0.1:{}/tidings", login, port);
  };
  const int closed_port = Relay(0).port();
  CHECK_THAT(OutcomeOfOpening(at("secret", closed_port)), IsError("UNAVAILABLE", "refused"));
  CHECK_THAT(OutcomeOfOpening(at("secret?schema=x", schema.port())), IsError("", "password"));
  CHECK_THAT(OutcomeOfOpening(at("a@secret", closed_port)), IsInvalid("percent-encode"));
  CHECK_THAT(OutcomeOfOpening(at("a/secret", closed_port)), IsInvalid("percent-encode"));
  CHECK_THAT(OutcomeOfOpening(at("secret", closed_port) + "?schema=a'b"), IsInvalid("schema"));
  CHECK_THAT(OutcomeOfOpening(schema.url(), "s3://key:secret@b"), IsInvalid("needs a bucket"));
  CHECK_THAT(OutcomeOfOpening(schema.url(), "s3://b/../c"), IsInvalid("needs a bucket"));
  CHECK_THAT(OutcomeOfOpening(schema.url(), "s3://b?key=secret"), IsInvalid("parameter"));
  CHECK_THAT(OutcomeOfOpening(schema.url(), "s3://b?grace=soon"), IsInvalid("30s"));
  CHECK(DescribePostgresUrl(at("secret", 7) + "?sslmode=disable&schema=blue") ==
        R"(PostgreSQL at "127.0.0.1" port "7", database "tidings", schema blue)");
}

TEST_CASE("A server that could lose a confirmed commit is refused", "[postgres]") {
  TestPostgres server;
  const TestSchema schema(server);
  TestMember ann(schema.url());

  server.Restart({"fsync=off"});
  CHECK_THAT(OutcomeOfOpening(schema.url()), IsError("FAILED_PRECONDITION", "fsync=off"));
  CHECK_THAT(ann->TryOpen(1), IsError("UNAVAILABLE"));
  server.Restart({"synchronous_commit=off"});
  CHECK_THAT(OutcomeOfOpening(schema.url()), IsError("FAILED_PRECONDITION", "commit=off"));
  server.Restart({"synchronous_commit=local", "synchronous_standby_names=other"});
  CHECK_THAT(OutcomeOfOpening(schema.url()), IsError("FAILED_PRECONDITION", "commit=local"));

  server.Restart({}, true);
  CHECK_THAT(OutcomeOfOpening(schema.url()), IsError("", "read-only"));
  CHECK_THAT(OutcomeOfOpening(schema.url() + "&target_session_attrs=any"),
             IsError("FAILED_PRECONDITION", "read-only"));
  CHECK(OutcomeOfOpening(fmt::format("{}&host=127.0.0.1,127.0.0.1&port={},{}", schema.url(),
                                     server.port(), TestPostgres::Shared().port())) == "OK");

  server.Restart({"synchronous_commit=local"});
  Eventually([&] { return ann->TryOpen(1) == "OK"; });
}

TEST_CASE("A commit is not confirmed if its wait for a standby is cancelled", "[postgres]") {
  TestPostgres server;
  const TestSchema schema(server);
  TestMember ann(schema.url());
  const BlockingPartition orders = ann->Open(1);
  orders.Write(Put("a", "replicated"));
  server.Restart({"synchronous_standby_names=absent"});

  std::future<absl::Status> unreplicated = orders.Start(Put("a", "only here"));
  schema.AwaitTrue(
      "count(pg_cancel_backend(pid)) > 0 FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
  CHECK_THAT(Outcome(unreplicated.get()), IsError("UNAVAILABLE"));
}

TEST_CASE("A server that comes back without some commits is believed over memory", "[postgres]") {
  const TestSchema schema;
  TestMember ann(schema.url());
  const BlockingPartition untouched = ann->Open(1);
  const BlockingPartition behind = ann->Open(2);
  untouched.Write({.catalog_changes = {{"changed", "before"}, {"lost", "x"}}});
  behind.Write(Put("a", "kept"));
  behind.Write(Put("a", "lost"));
  // The revisions stay as they were, as when others have used the lost ones again.
  schema.Sql(R"(UPDATE catalog SET value = 'after' WHERE key = 'changed';
                DELETE FROM catalog WHERE key = 'lost';
                UPDATE partitions SET writes = writes - 1 WHERE id = 2)");
  TestPostgres::Shared().Restart();

  Eventually([&] { return ann->TryOpen(3) == "OK"; });
  CHECK(ann->catalog().Get("changed").value == "after");
  CHECK_FALSE(ann->catalog().Get("lost").value);
  CHECK(untouched.Try(Put("a", "ant")) == "OK");
  CHECK_THAT(behind.Try(Put("b", "bee")), IsError("UNAVAILABLE"));
}

TEST_CASE("A restored database gives out no id again", "[postgres]") {
  const TestSchema schema;
  const BlockingStore store(OpenPostgresStore({.url = schema.url()}));
  CHECK(store.ReserveIds(10, 100) == 100);
  schema.Sql("CREATE TABLE backup AS TABLE counters; GRANT ALL ON backup TO tidings");
  CHECK(store.ReserveIds(1'000'000) == 110);

  SECTION("from a dump") {
    schema.Sql("DROP TABLE counters; ALTER TABLE backup RENAME TO counters");
  }
  SECTION("from files, or as a standby") {
    schema.Sql("UPDATE counters SET next_id = backup.next_id FROM backup");
    TestPostgres::Shared().Restart();
  }
  Eventually([&] { return store.TryOpen(1) == "OK"; });
  const std::uint64_t next = store.ReserveIds(1);
  CHECK(next >= 1'000'110);
  CHECK(store.ReserveIds(1) == next + 1);
}

TEST_CASE("A commit of unknown outcome fails, and is settled by the next open", "[postgres]") {
  const TestSchema schema;
  Relay network(schema.port());
  TestMember ann(schema.UrlAt(network.port()));
  const bool is_delayed = GENERATE(true, false);
  const BlockingPartition orders = ann->Open(1);
  network.DropClientThatSends("in doubt", is_delayed);
  CHECK_THAT(orders.Try({.state_changes = {{"a", "in doubt"}}, .catalog_changes = {{"t", "x"}}}),
             IsError("UNAVAILABLE"));
  CHECK_THAT(orders.Try({}), IsError("UNAVAILABLE"));
  if (!is_delayed) schema.AwaitTrue("EXISTS (SELECT FROM state)");

  Eventually([&] { return ann->TryOpen(1) == "OK"; });
  const BlockingPartition reopened = ann->Open(1);
  CHECK(ann->catalog().Get("t").value.has_value() == !is_delayed);
  network.DeliverLate();
  schema.AwaitTrue(
      "count(*) = 0 FROM pg_stat_activity WHERE usename = 'tidings' AND state <> 'idle'");
  reopened.Write(Put("b", "bee"));
  CHECK(reopened.State().size() == (is_delayed ? 1 : 2));
  Eventually([&] { return ann->store().CheckHealth().ok(); });
}

TEST_CASE("Silence fails a commit, but slow work does not", "[postgres]") {
  const TestSchema schema;
  Relay network(schema.port());
  TestMember slow(schema.url());
  TestMember cut_off(schema.UrlAt(network.port()) + "&connect_timeout=2");
  const BlockingPartition patient = slow->Open(1);
  const BlockingPartition unheard = cut_off->Open(2);
  schema.Sql(R"(
      CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_sleep(3); RETURN NULL; END';
      CREATE TRIGGER dawdle AFTER INSERT ON state EXECUTE FUNCTION dawdle())");
  network.SetSilent(true);

  std::future<absl::Status> late = patient.Start(Put("a", "ant"));
  CHECK_THAT(unheard.Try(Put("a", "ant")), IsError("UNAVAILABLE"));
  CHECK_FALSE(cut_off->store().CheckHealth().ok());
  CHECK(Outcome(late.get()) == "OK");
}

TEST_CASE("Waiting work shares transactions, however many partitions it has", "[postgres]") {
  constexpr std::uint64_t kPartitions = 500;
  const TestSchema schema;
  TestMember ann(schema.url());
  const auto gate = schema.Connect();
  const auto all_at_once = [&](const auto& start) {
    RequireOk(gate->Run("BEGIN; LOCK partitions IN EXCLUSIVE MODE"));
    for (std::uint64_t id = 1; id <= kPartitions; ++id) start(id);
    RequireOk(gate->Run("COMMIT"));
  };
  using Opened = absl::StatusOr<std::unique_ptr<Partition>>;
  std::vector<std::future<Opened>> opens;
  const auto open = [&](std::uint64_t id) {
    opens.push_back(
        FutureOf<Opened>([&](auto done) { ann->store().Open(PartitionId{id}, std::move(done)); }));
  };
  all_at_once(open);
  std::vector<std::unique_ptr<Partition>> partitions;
  partitions.reserve(kPartitions);
  for (auto& opened : std::exchange(opens, {})) partitions.push_back(RequireOk(opened.get()));

  all_at_once([&](std::uint64_t id) {
    partitions[id - 1]->Write(Put("a", "b"), [](const absl::Status&) {});
  });
  ann->Open(kPartitions + 1);
  CHECK(schema.Sql("SELECT count(*) = 500 AND count(DISTINCT xmin::text) <= 2 FROM state") == "t");

  all_at_once(open);
  for (auto& opened : opens) RequireOk(opened.get());
  CHECK(schema.Sql("SELECT count(DISTINCT epoch) <= 2 FROM partitions WHERE id > 0") == "t");
}

TEST_CASE("A key too long for an index fails only its own partition", "[postgres]") {
  const TestSchema schema;
  TestMember ann(schema.url());
  CHECK_THAT(ann->Open(1).Try(Put(Noise(2601), "x")), IsInvalid("2600"));
  CHECK(ann->Open(1).Try(Put(Noise(2600), "x")) == "OK");
}

TEST_CASE("Erased records give back their rows, and their room under the cap", "[postgres]") {
  const TestSchema schema;
  const PostgresStoreOptions options{.url = schema.url(), .max_stored_bytes = 1'000'000};
  const BlockingStore writer(OpenPostgresStore(options));
  const BlockingStore other(OpenPostgresStore(options));
  const BlockingPartition orders = writer.Open(1);
  orders.Write({.log_appends = {Record(0, Noise(900'000)), Record(1, Noise(100'000))}});
  CHECK(schema.Sql("SELECT count(*) FROM pieces") == "124");
  CHECK(writer.store().usage().commits.sum > 0);
  Eventually([&] { return other.store().usage().stored_bytes == 1'000'000; });
  CHECK_THAT(Outcome(other.store().CheckRoom()), IsError("RESOURCE_EXHAUSTED", "--max-stored"));

  orders.Write({.log_erasures = {Range(0, 1)}});
  Eventually([&] { return other.store().CheckRoom().ok(); });
  // What is left moves off its shelf, so that the shelf can be cleared.
  schema.AwaitTrue("count(*) = 13 FROM pieces");
  CHECK(schema.Sql("SELECT count(*) FROM ONLY pieces") == "13");
  CHECK((orders.Log() == LogContents{{1, Noise(100'000)}}));
  orders.Write({.erase_partition = true});
  schema.AwaitTrue(
      "NOT EXISTS (SELECT FROM pieces UNION SELECT FROM erased UNION SELECT FROM log)");
  Eventually([&] { return writer.store().usage().stored_bytes == 0; });
}

TEST_CASE("A large erasure is finished later, and nobody can tell", "[postgres]") {
  constexpr std::uint64_t kRows = 11'000;
  const TestSchema schema;
  const BlockingStore store(OpenPostgresStore({.url = schema.url()}));
  auto pause = schema.Connect();
  RequireOk(pause->Run("SELECT pg_advisory_lock('deferred_erasures'::regclass::oid::integer, 0)"));
  const BlockingPartition orders = store.Open(1);
  orders.Write(Put("z", "kept"));
  schema.Sql(fmt::format(R"(
      INSERT INTO log (partition, key, size, value) SELECT 1, n, 0, '' FROM generate_series(1, {0}) n;
      INSERT INTO state SELECT 1, ('k' || n)::bytea, '' FROM generate_series(1, {0}) n)",
                         kRows));

  const bool erases_all = GENERATE(false, true);
  orders.Write(
      {.log_erasures = {kWholeLog}, .state_erasures = {{"k", "l"}}, .erase_partition = erases_all});
  REQUIRE(schema.Sql("SELECT count(*) FROM deferred_erasures") == "2");
  CHECK(orders.Log().empty());
  CHECK(orders.State().size() == (erases_all ? 0 : 1));
  CHECK(orders.Find({"k999"}).empty());

  SECTION("its rows go in the end") {
    pause.reset();
    orders.Write({.log_erasures = {Range(0, 1)}, .erase_partition = true});
    schema.AwaitTrue("NOT EXISTS (SELECT FROM log UNION SELECT FROM state)");
  }
  SECTION("it spares what is written into its range") {
    orders.Write({.log_appends = {Record(kRows, "new")}, .state_changes = {{"k999", "new"}}});
    CHECK(schema.Sql("SELECT count(*) FROM deferred_erasures") == "0");
    CHECK(orders.Log() == LogContents{{kRows, "new"}});
    CHECK(orders.State({"k", "l"}) == StateContents{{"k999", "new"}});
  }
}

TEST_CASE("No shelf is cleared under a dump", "[postgres]") {
  const TestSchema schema;
  const BlockingStore store(OpenPostgresStore({.url = schema.url()}));
  auto dump = schema.Connect();
  RequireOk(dump->Run("SET application_name = pg_dump"));
  store.Open(1).Write({.log_appends = {Record(0, Noise(100'000))}});
  store.Open(1).Write({.erase_partition = true});
  CHECK(schema.Sql("SELECT tidy_shelves(1); SELECT count(*) FROM pieces") == "13");
  dump.reset();
  schema.AwaitTrue("tidy_shelves(1) > 0 AND pg_relation_size('shelf_1') = 0");
}

TEST_CASE("Each migration runs once and whole, and newer tables are refused", "[postgres]") {
  const TestSchema schema;
  std::array<std::future<absl::Status>, 3> starts;
  for (auto& start : starts)
    start = std::async([&] { return OpenPostgresStore({.url = schema.url()}).status(); });
  for (auto& start : starts) RequireOk(start.get());
  CHECK(schema.Sql("SELECT count(*) FROM cluster") == "1");

  std::vector<std::string> migrations(pgstore::Migrations().begin(), pgstore::Migrations().end());
  migrations.emplace_back("CREATE TABLE added AS SELECT 1 AS runs");
  migrations.emplace_back("UPDATE added SET runs = runs + 1; SELECT 1 / 0");
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK_THAT(Outcome(pgstore::Migrate(*schema.Connect("tidings"), schema.name(), migrations)),
               IsError("FAILED_PRECONDITION", fmt::format("format {}", migrations.size())));
  }
  CHECK(schema.Sql("SELECT runs FROM added") == "1");
  CHECK_THAT(OutcomeOfOpening(schema.url()), IsError("FAILED_PRECONDITION", "run a newer one"));
}

}  // namespace
}  // namespace tidings
