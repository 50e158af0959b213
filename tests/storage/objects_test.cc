// The PostgreSQL store with a real bucket. These tests are hidden: with-object-store.js runs them.
#include <optional>

#include "tests/storage/postgres_fixture.h"
#include "tests/storage/relay.h"
#include "tests/storage/store_fixture.h"
#include "tests/storage/test_member.h"

namespace tidings {
namespace {

constexpr std::size_t kLargeRecord = 300'000;

struct WithBucket {
  absl::StatusOr<std::unique_ptr<Store>> TryStart(const std::string& grace = "0s") const {
    return OpenPostgresStore(
        {.url = schema.url(), .blob_url = bucket.UrlAt(network.port(), grace)});
  }

  void AwaitObjects(std::size_t count) const {
    Eventually([&] { return bucket.Keys().size() == count; });
  }

  void LeaveUnusedObjectInItsGrace() const {
    const BlockingStore store(TryStart("2d"));
    store.Open(1).Write({.log_appends = {Record(0, Noise(kLargeRecord))}});
    store.Open(1).Write({.erase_partition = true});
    schema.AwaitTrue("delete_at > now() + interval '47 hours' FROM objects");
  }

  TestSchema schema;
  TestBucket bucket;
  Relay network{bucket.port()};
};

std::string OutcomeOfReading(const BlockingPartition& partition) {
  return Outcome(FutureOf<absl::StatusOr<std::vector<LogRecord>>>([&](auto done) {
                   partition.handle().ReadLog(kWholeLog, kNoByteLimit, std::move(done));
                 }).get());
}

TEST_CASE_METHOD(WithBucket, "Topics share an object, which a stuck one does not pin", "[.s3]") {
  const BlockingStore store(TryStart());
  const BlockingPartition busy = store.Open(1);
  const BlockingPartition stuck = store.Open(2);
  const std::string kept = Noise(GENERATE(1000, kLargeRecord));
  // The first commit waits at the lock, while the others gather behind it.
  const auto gate = schema.Connect();
  RequireOk(gate->Run("BEGIN; LOCK partitions IN EXCLUSIVE MODE"));
  busy.Start({.log_appends = {Record(0, "small")}});
  schema.AwaitTrue("EXISTS (SELECT FROM pg_locks WHERE NOT granted)");
  stuck.Start({.log_appends = {Record(0, kept)}});
  busy.Start({.log_appends = {Record(1, Noise(1'100'000))}});
  RequireOk(gate->Run("COMMIT"));
  busy.Write({});
  const std::vector<std::string> shared = bucket.Keys();
  REQUIRE(shared.size() == 1);
  CHECK_THAT(shared[0], Catch::Contains(schema.Sql("SELECT id FROM cluster")));
  CHECK(schema.Sql("SELECT count(start) || ' and ' || count(value) FROM log") == "2 and 1");

  busy.Write({.erase_partition = true});
  schema.AwaitTrue("count(repack_at) = 1 FROM objects");
  schema.Sql("UPDATE objects SET repack_at = now()");
  Eventually([&] { return std::ranges::count(bucket.Keys(), shared[0]) == 0; });
  CHECK(bucket.Keys().size() == (kept.size() == kLargeRecord ? 1 : 0));
  CHECK((stuck.Log() == LogContents{{0, kept}}));

  stuck.Write({.log_erasures = {kWholeLog}});
  schema.AwaitTrue("NOT EXISTS (SELECT FROM objects)");
  CHECK(bucket.Keys().empty());
}

TEST_CASE_METHOD(WithBucket, "An unused object stays for its grace, and any store collects it",
                 "[.s3]") {
  LeaveUnusedObjectInItsGrace();
  CHECK(bucket.Keys().size() == 1);

  schema.Sql("UPDATE objects SET delete_at = now()");
  const BlockingStore store(TryStart());
  AwaitObjects(0);
}

TEST_CASE_METHOD(WithBucket,
                 "A copy of a database deletes only its own objects, until it adopts the others",
                 "[.s3]") {
  BlockingStore(TryStart()).Open(1).Write({.log_appends = {Record(0, Noise(kLargeRecord))}});
  const std::vector<std::string> of_original = bucket.Keys();
  SECTION("a copy of the server's files, which only a new run tells from the original") {
    TestPostgres::Shared().Restart();
  }
  SECTION("a dump, which makes each table anew") {
    schema.Sql(
        "ALTER TABLE counters RENAME TO dumped; CREATE TABLE counters AS TABLE dumped; "
        "ALTER TABLE counters OWNER TO tidings");
  }

  const BlockingStore copy(TryStart());
  const BlockingPartition orders = copy.Open(1);
  orders.Write({.log_appends = {Record(1, Noise(kLargeRecord))}});
  orders.Write({.erase_partition = true});
  schema.AwaitTrue("count(*) = 1 AND bool_and(is_condemned) FROM objects");
  CHECK(bucket.Keys() == of_original);

  schema.Sql("SELECT adopt_objects()");
  Eventually([&] {
    schema.Sql("UPDATE objects SET delete_at = now()");
    return bucket.Keys().empty();
  });
}

TEST_CASE_METHOD(WithBucket, "A copy leaves even unused objects, which an older backup may need",
                 "[.s3]") {
  LeaveUnusedObjectInItsGrace();
  TestPostgres::Shared().Restart();

  schema.Sql("UPDATE objects SET delete_at = now()");
  const BlockingStore store(TryStart());
  schema.AwaitTrue("delete_at > now() + interval '30 minutes' FROM objects");
  CHECK(bucket.Keys().size() == 1);
}

TEST_CASE_METHOD(WithBucket, "A database that a store has followed through a restart is no copy",
                 "[.s3]") {
  std::optional<BlockingStore> store(TryStart());
  store->Open(1).Write({.log_appends = {Record(0, Noise(kLargeRecord))}});
  TestPostgres::Shared().Restart();
  schema.AwaitTrue("EXISTS (SELECT FROM own_lineages WHERE home = current_home())");
  store.reset();

  store.emplace(TryStart());
  store->Open(1).Write({.erase_partition = true});
  AwaitObjects(0);
}

TEST_CASE_METHOD(WithBucket, "Commits go on while the bucket is down", "[.s3]") {
  const BlockingStore store(TryStart());
  const BlockingPartition orders = store.Open(1);
  const LogContents written{{0, Noise(kLargeRecord)}, {1, Noise(kLargeRecord + 1)}};
  orders.Write({.log_appends = {Record(0, written[0].second)}});
  network.SetRefusing(true);
  orders.Write({.log_appends = {Record(1, written[1].second)}});
  CHECK((orders.Log(Range(1, 2)) == LogContents{written[1]}));
  CHECK_THAT(OutcomeOfReading(orders), IsError("UNAVAILABLE"));
  CHECK(Outcome(TryStart()) == "OK");
  network.SetRefusing(false);
  CHECK((orders.Log() == written));

  // The failed upload lands after all, and only once its intent has been collected.
  const std::string unclaimed = " FROM objects WHERE NOT is_claimed";
  const std::string make_due = "UPDATE objects SET delete_at = now() WHERE NOT is_claimed";
  schema.Sql(make_due);
  schema.AwaitTrue("delete_at > now() + interval '30 seconds' AND is_condemned" + unclaimed);
  const std::string first = bucket.Keys().back();  // A probe's object would sort before it.
  const std::string late =
      first.substr(0, first.rfind('-') + 1) + schema.Sql("SELECT number" + unclaimed);
  bucket.Send({.method = "PUT", .key = late, .body = "late"});
  schema.Sql(make_due);
  Eventually([&] { return bucket.Keys() == std::vector{first}; });

  Eventually([&] {
    orders.Write({.log_appends = {Record(1, written[1].second)}});
    return schema.Sql("SELECT count(start) FROM log") == "2";
  });
}

TEST_CASE_METHOD(WithBucket, "A commit fails if its object has been condemned", "[.s3]") {
  const BlockingStore store(TryStart());
  const BlockingPartition orders = store.Open(1);
  const auto gate = schema.Connect();
  RequireOk(gate->Run("BEGIN; SELECT FROM cluster FOR UPDATE"));
  std::future<absl::Status> late = orders.Start({.log_appends = {Record(0, Noise(kLargeRecord))}});
  AwaitObjects(1);
  schema.Sql("UPDATE objects SET delete_at = now()");
  AwaitObjects(0);
  RequireOk(gate->Run("COMMIT"));
  CHECK_THAT(Outcome(late.get()), IsError("UNAVAILABLE"));
  CHECK(store.Open(1).Log().empty());
}

TEST_CASE_METHOD(WithBucket, "A damaged object is never served", "[.s3]") {
  const BlockingStore store(TryStart());
  const BlockingPartition orders = store.Open(1);
  std::string record = Noise(kLargeRecord);
  orders.Write({.log_appends = {Record(0, record)}});
  record[1234] ^= 1;
  bucket.Send({.method = "PUT", .key = bucket.Keys().at(0), .body = record});
  CHECK_THAT(OutcomeOfReading(orders), IsError("DATA_LOSS"));
}

TEST_CASE_METHOD(WithBucket, "A store needs a working bucket, and the one with its objects",
                 "[.s3]") {
  network.SetRefusing(true);
  CHECK_THAT(Outcome(TryStart()), IsError("FAILED_PRECONDITION", "cannot keep objects"));
  network.SetRefusing(false);
  BlockingStore(TryStart()).Open(1).Write({.log_appends = {Record(0, Noise(kLargeRecord))}});
  for (const std::string& other : {std::string(), TestBucket().url()}) {
    CHECK_THAT(Outcome(OpenPostgresStore({.url = schema.url(), .blob_url = other})),
               IsError("FAILED_PRECONDITION", "give that as --blob-store"));
  }
}

TEST_CASE_METHOD(WithBucket, "Objects are made only while every member can read them", "[.s3]") {
  TestMember with(schema.url(), "with", std::chrono::minutes(1), bucket.url());
  CHECK_THAT(Outcome(OpenPostgresStore({.url = schema.url(), .blob_url = TestBucket().url()})),
             IsError("FAILED_PRECONDITION", "its other brokers use"));

  const TestMember without(schema.url());
  const BlockingPartition orders = with->Open(1);
  const auto write_makes_object = [&] {
    orders.Write({.log_appends = {Record(0, Noise(kLargeRecord))}});
    return schema.Sql("SELECT count(start) FROM log") == "1";
  };
  CHECK_FALSE(write_makes_object());
  without.Remove(without.id());
  Eventually(write_makes_object);
}

}  // namespace
}  // namespace tidings
