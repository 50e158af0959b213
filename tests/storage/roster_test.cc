// What roster.h promises, between stores that share a database.
#include "tests/storage/postgres_fixture.h"
#include "tests/storage/relay.h"
#include "tests/storage/test_member.h"

namespace tidings {
namespace {

using Cards = std::vector<std::string>;

constexpr std::chrono::seconds kShortLease{1};

struct TwoMembers {
  TestSchema schema;
  TestMember ann{schema.url()};
  TestMember bob{schema.url()};
};

TEST_CASE("Members hear of each other, of new cards, and of those that leave", "[postgres]") {
  const TestSchema schema;
  TestMember ann(schema.url(), "ann");
  TestMember bob(schema.url(), "bob");
  CHECK(ann.id() < bob.id());
  CHECK(bob.cards() == Cards{"ann", "bob"});
  CHECK(bob.roster().holds_lease());

  bob.SetCard("bob, draining");
  ann.CatchUp();
  CHECK(ann.cards() == Cards{"ann", "bob, draining"});

  bob.Remove(bob.id());
  CHECK_FALSE(bob.roster().holds_lease());
  bob.SetCard("bob, back");
  ann.CatchUp();
  CHECK(ann.cards() == Cards{"ann"});
}

TEST_CASE_METHOD(TwoMembers, "A partition belongs to the first to commit, until it is erased",
                 "[postgres]") {
  const BlockingPartition anns = ann->Open(7);
  const BlockingPartition bobs = bob->Open(7);
  CHECK(schema.Sql("SELECT count(*) FROM partitions WHERE id = 7") == "0");

  anns.Write(Put("by", "ann"));
  CHECK(ann.OwnerOf(7) == ann.id());
  CHECK_THAT(bobs.Try(Put("by", "bob")), IsError("UNAVAILABLE"));
  CHECK_THAT(bob->TryOpen(7), IsError("UNAVAILABLE", "another broker"));
  CHECK(bob.OwnerOf(7) == ann.id());
  CHECK(anns.Try(Put("still", "ann")) == "OK");

  anns.Write({.erase_partition = true});
  anns.Write({.state_changes = {{"late", "x"}}, .erase_partition = true});
  CHECK(bob->Open(7).State().empty());
  CHECK(bob.OwnerOf(7) == BrokerId::kNone);
}

TEST_CASE_METHOD(TwoMembers, "A move fences the former owner, and none of its other partitions",
                 "[postgres]") {
  const BlockingPartition moved = ann->Open(1);
  const BlockingPartition kept = ann->Open(2);
  moved.Write(Put("by", "ann"));

  bob.Reassign(1, ann.id(), bob.id());
  ann.Reassign(1, ann.id(), BrokerId{999});
  ann.Reassign(1, BrokerId{999}, bob.id());
  REQUIRE(ann.OwnerOf(1) == ann.id());

  SECTION("when it hands the partition over") {
    ann.Reassign(1, ann.id(), bob.id());
    CHECK_THAT(moved.Try({}), IsError("UNAVAILABLE"));
  }
  SECTION("when it has been taken off, and has not heard") {
    bob.Remove(ann.id());
    bob.Reassign(1, ann.id(), bob.id());
    Eventually([&] { return ann->TryReserveIds(1, 0).ok(); });
  }
  std::future<absl::Status> stale =
      moved.Start({.log_appends = {Record(0, Noise(400'000))}, .catalog_changes = {{"a", "b"}}});
  CHECK(kept.Try(Put("by", "ann")) == "OK");
  CHECK_THAT(Outcome(stale.get()), IsError("UNAVAILABLE"));
  const BlockingPartition taken = bob->Open(1);
  CHECK(taken.State() == StateContents{{"by", "ann"}});
  CHECK(taken.Log().empty());
  CHECK_FALSE(bob->catalog().Get("a").value);
}

TEST_CASE_METHOD(TwoMembers, "Any member may open the shared partition, which fences the others",
                 "[postgres]") {
  const BlockingPartition anns = ann->Open(0);
  const BlockingPartition bobs = bob->Open(0);
  CHECK_THAT(anns.Try(Put("key", "ann")), IsError("UNAVAILABLE"));
  bobs.Write(Put("key", "bob"));
  CHECK(ann->Open(0).State() == StateContents{{"key", "bob"}});
  CHECK(ann.OwnerOf(0) == BrokerId::kNone);
}

TEST_CASE("A store that has not joined opens only what no member holds", "[postgres]") {
  const TestSchema schema;
  const BlockingStore copier(OpenPostgresStore({.url = schema.url()}));
  copier.Open(1).Write(Put("by", "copier"));
  TestMember ann(schema.url());
  CHECK_THAT(ann->TryOpen(1), IsError("UNAVAILABLE"));
  ann.Reassign(1, ann.OwnerOf(1), ann.id());
  CHECK(ann->Open(1).State() == StateContents{{"by", "copier"}});
  CHECK_THAT(copier.TryOpen(1), IsError("UNAVAILABLE"));
  ann.Remove(ann.id());
  CHECK(copier.TryOpen(1) == "OK");
}

TEST_CASE_METHOD(TwoMembers, "Members share one catalog and one run of ids", "[postgres]") {
  const BlockingPartition bobs = bob->Open(2);
  ann->Open(1).Write(ann->catalog().Change("topic", "ann's"));
  CHECK_THAT(bobs.Try({.catalog_changes = {{"topic", "bob's"}}}), IsError("ABORTED"));
  CHECK(bob->catalog().Get("topic").value == "ann's");

  const std::uint64_t first = ann->ReserveIds(10);
  CHECK(bob->ReserveIds(5) == first + 10);
  CHECK(ann->ReserveIds(1) == first + 15);
}

TEST_CASE("A follower that has missed tombstones still hears of the erasures", "[postgres]") {
  const TestSchema schema;
  TestMember ann(schema.url());
  const BlockingPartition doomed = ann->Open(1);
  doomed.Write({.catalog_changes = {{"doomed", "x"}, {"kept", "y"}}});
  TestMember bob(schema.url());
  Commit erasure = ann->catalog().Change("doomed", std::nullopt);
  erasure.erase_partition = true;
  doomed.Write(erasure);
  schema.Sql(R"(UPDATE catalog SET erased_at = erased_at - interval '1 hour';
                UPDATE erased_partitions SET erased_at = erased_at - interval '1 hour')");
  const BlockingStore newcomer(OpenPostgresStore({.url = schema.url()}));
  schema.AwaitTrue("count(*) = 1 AND NOT EXISTS (SELECT FROM erased_partitions) FROM catalog");

  bob.CatchUp();
  CHECK_FALSE(bob->catalog().Get("doomed").value);
  CHECK(bob->catalog().Get("kept").value == "y");
  CHECK(bob.OwnerOf(1) == BrokerId::kNone);
}

TEST_CASE("A member that is cut off is taken off, whatever it has locked, and comes back",
          "[postgres]") {
  const TestSchema schema;
  Relay network(schema.port());
  TestMember ann(schema.UrlAt(network.port()), "ann", kShortLease);
  TestMember bob(schema.url(), "bob", kShortLease);
  const BlockingPartition orders = ann->Open(1);
  orders.Write(Put("by", "ann"));

  network.SetSilent(true);
  const auto stuck = schema.Connect("tidings");
  RequireOk(stuck->Run(fmt::format("SELECT set_config('application_name', session_name({}), false)",
                                   static_cast<int>(ann.id()))));
  RequireOk(stuck->Run("BEGIN; SELECT FROM cluster, partitions FOR UPDATE"));
  std::future<absl::Status> unheard = orders.Start(Put("by", "nobody"));
  Eventually([&] { return bob.cards() == Cards{"bob"}; });
  CHECK_FALSE(ann.roster().holds_lease());
  CHECK_FALSE(ann->store().CheckHealth().ok());
  bob.Reassign(1, ann.id(), bob.id());
  CHECK(bob->Open(1).State() == StateContents{{"by", "ann"}});

  network.SetSilent(false);
  CHECK_THAT(Outcome(unheard.get()), IsError("UNAVAILABLE"));
  Eventually([&] { return ann.roster().holds_lease(); });
  CHECK(ann.OwnerOf(1) == bob.id());
  Eventually([&] { return bob.cards() == Cards{"ann", "bob"}; });
}

TEST_CASE("After an outage, a member takes nobody off before it has held its own lease as long",
          "[postgres]") {
  const TestSchema schema;
  const TestMember late(schema.url(), "late", std::chrono::hours(1));
  TestMember ann(schema.url(), "ann", kShortLease);
  schema.Sql(R"(UPDATE members SET renewed_at = renewed_at - interval '2 hours',
                                   steady_since = steady_since - interval '2 hours')");
  schema.AwaitTrue(
      "renewed_at > steady_since AND renewed_at > now() - interval '1 hour' "
      "FROM members WHERE card = 'ann'");
  ann.CatchUp();
  CHECK(ann.cards() == Cards{"late", "ann"});
}

}  // namespace
}  // namespace tidings
