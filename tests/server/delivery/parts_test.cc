// The small parts that a ledger is made of.
#include <array>

#include "server/delivery/ack_winners.h"
#include "server/delivery/holdings.h"
#include "server/delivery/key_table.h"
#include "server/delivery/selection.h"
#include "tests/support/batches.h"

namespace tidings {
namespace {

using namespace std::chrono_literals;

std::string AckIdText(std::uint64_t subscription, std::uint64_t lease, std::uint64_t sequence,
                      bool ordered) {
  std::string text(kAckIdBytes, '\0');
  AckIdWriter(SubscriptionId{subscription}, {.lease = LeaseId{lease}, .ordered = ordered})
      .Write(Sequence{sequence}, text.data());
  return text;
}

TEST_CASE("An ack id says whose it is, whatever was read before it") {
  constexpr std::uint64_t kLargestId = (std::uint64_t{1} << 60) - 1;
  constexpr std::uint64_t kLargestSequence = (std::uint64_t{1} << 54) - 1;
  const std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, bool> cases[] = {
      {0, 0, 0, false}, {7, 8, 63, false}, {7, 8, 64, false},
      {7, 8, 64, true}, {7, 9, 64, true},  {kLargestId, kLargestId, kLargestSequence, true}};
  AckIdReader reader;
  std::deque<std::string> texts;
  for (const auto& [subscription, lease, sequence, ordered] : cases) {
    const AckId id =
        reader.Read(texts.emplace_back(AckIdText(subscription, lease, sequence, ordered))).value();
    CHECK(id.subscription == SubscriptionId{subscription});
    CHECK(id.run.lease == LeaseId{lease});
    CHECK(id.run.range == Range(sequence, sequence + 1));
    CHECK(id.run.ordered == ordered);
  }
}

TEST_CASE("Text that is not an ack id is not read as one") {
  const std::string good = AckIdText(7, 8, 9, false);
  CHECK_FALSE(AckIdReader().Read(""));
  CHECK_FALSE(AckIdReader().Read(good.substr(1)));
  CHECK_FALSE(AckIdReader().Read(good + "A"));
  for (std::size_t position = 0; position < good.size(); ++position) {
    for (const char stranger : {'\0', '+', '\xff'}) {
      std::string bad = good;
      bad[position] = stranger;
      AckIdReader reader;
      REQUIRE(reader.Read(good));
      CHECK_FALSE(reader.Read(bad));
    }
  }
}

TEST_CASE("An ack id's text need outlive only the next read, even if that fails") {
  AckIdReader reader;
  std::string buffer = AckIdText(1, 1, 1, false);
  REQUIRE(reader.Read(buffer));
  REQUIRE_FALSE(reader.Read("nonsense"));
  AckIdText(2, 2, 2, false).copy(buffer.data(), kAckIdBytes);
  CHECK(reader.Read(buffer).value().subscription == SubscriptionId{2});
}

TEST_CASE("Consumers take turns while they have room and a credit") {
  constexpr ConsumerId kAnn{1};
  constexpr ConsumerId kBob{2};
  FlowControl flow;
  flow.Add(kAnn, {10, 1000}, 2);
  flow.Add(kBob, {Amount::kUnlimited, Amount::kUnlimited}, 1);
  REQUIRE(flow.next() == kAnn);
  flow.ChargeNext({4, 100});
  REQUIRE(flow.next() == kBob);
  flow.ChargeNext({500, 500});
  REQUIRE(flow.waiting_count() == 1);
  CHECK(flow.RoomOfNext().messages == 6);
  CHECK(flow.RoomOfNext().bytes == 900);

  SECTION("room does not stand in for a credit") {
    flow.Release(kBob, {500, 500});
    CHECK(flow.waiting_count() == 1);
    flow.Credit(kBob);
    flow.Credit(kBob);
    CHECK(flow.waiting_count() == 2);
  }
  SECTION("a credit does not stand in for room") {
    flow.ChargeNext(GENERATE(Amount{6, 1}, Amount{1, 900}));
    flow.Credit(kAnn);
    CHECK(flow.waiting_count() == 0);
    flow.Release(kAnn, {1, 1});
    CHECK(flow.waiting_count() == 1);
  }
  SECTION("one that has gone is not brought back") {
    flow.Remove(kAnn);
    flow.Release(kAnn, {4, 100});
    flow.Credit(kAnn);
    CHECK(flow.waiting_count() == 0);
  }
}

TEST_CASE("A selection stops at or just above a limit, over several runs") {
  const Batch batch = UniformBatch(Range(100, 120), 10);
  const auto [limit, count] = GENERATE(table<Amount, std::int64_t>(
      {{{7, 1000}, 7}, {{99, 70}, 7}, {{99, 71}, 8}, {{99, 1}, 1}, {{5, 50}, 5}, {{99, 999}, 15}}));
  Selection selection(limit);
  const std::uint64_t taken = selection.Add({batch, Range(102, 107)}).size() +
                              selection.Add({batch, Range(110, 120)}).size();

  CHECK(static_cast<std::int64_t>(taken) == count);
  CHECK(selection.amount().messages == count);
  CHECK(selection.amount().bytes == count * 10);
  CHECK(selection.full() == (count < 15));
  CHECK(selection.TakeRuns().size() == (count > 5 ? 2 : 1));
}

TEST_CASE("A selection is over 4 MB only if it is a single message") {
  const std::string large(2'100'000, 'x');
  const Batch batch = MakeBatch({}, {{large}, {large}, {large + large}, {"small"}});
  const auto take = [&](SequenceRange range) {
    Selection selection({1000, Amount::kUnlimited});
    const SequenceRange taken = selection.Add({batch, range});
    CHECK(selection.full());
    return taken;
  };
  CHECK(take(Range(0, 4)) == Range(0, 1));
  CHECK(take(Range(1, 4)) == Range(1, 2));
  CHECK(take(Range(2, 4)) == Range(2, 3));
}

TEST_CASE("A backoff doubles from its minimum to its maximum") {
  const Backoff usual{10s, 600s};
  CHECK(usual.After(0) == 0s);
  CHECK(usual.After(1) == 10s);
  CHECK(usual.After(3) == 40s);
  CHECK(usual.After(std::numeric_limits<int>::max()) == 600s);
  CHECK(Backoff{600s, 600s}.After(1000) == 600s);
  CHECK(Backoff{1us, 600s}.After(1000) == 600s);

  const Backoff from_zero{0s, 1s};
  CHECK(from_zero.After(1) == 0s);
  CHECK(from_zero.After(2) == 100ms);
  CHECK(Backoff().After(50) == 0s);
}

TEST_CASE("A key table offers the ready key with the oldest head") {
  constexpr KeyHash kRed{1};
  constexpr KeyHash kBlue{2};
  KeyTable keys;
  keys.Append(kBlue, Range(0, 2));
  keys.Append(kRed, Range(2, 4));
  keys.Append(kBlue, Range(4, 6));
  CHECK(keys.OldestReady() == KeyHash::kNone);
  CHECK(keys.FirstHeadIn(Range(1, 9)) == kRed);
  CHECK(keys.FirstHeadIn(Range(3, 9)) == KeyHash::kNone);

  keys.SetReady(kRed, true);
  keys.SetReady(kBlue, true);
  CHECK(keys.OldestReady() == kBlue);

  keys.MarkLeased(kBlue, Sequence{2}, LeaseId{1});
  CHECK(keys.Find(kBlue)->has_batch_out());
  CHECK(keys.OldestReady() == kRed);

  keys.DropBefore(kBlue, Sequence{2});
  keys.SetReady(kBlue, true);
  CHECK(keys.Find(kBlue)->head() == Sequence{4});
  CHECK_FALSE(keys.Find(kBlue)->has_batch_out());
  CHECK(keys.OldestReady() == kRed);

  keys.DropBefore(kRed, Sequence{4});
  CHECK(keys.Find(kRed) == nullptr);
  CHECK(keys.OldestReady() == kBlue);
}

TEST_CASE("Only the ack that settled a contested message has won") {
  AckWinners winners;
  const auto won = [&](std::uint64_t sequence, std::uint64_t lease) {
    SequenceRange range = Range(sequence, sequence + 1);
    return winners.Won(range, LeaseId{lease});
  };
  winners.Record(Range(0, 2), LeaseId{5}, LeaseId{6});
  CHECK(won(1, 5));
  CHECK_FALSE(won(1, 4));
  CHECK(won(2, 4));

  SECTION("and a loser stays one once its record is forgotten") {
    for (std::uint64_t i = 10; i < 100'000; ++i) {
      winners.Record(Range(i, i + 1), LeaseId{i}, LeaseId{i});
    }
    CHECK(winners.runs().run_count() < 70'000);
    CHECK_FALSE(won(1, 4));
    CHECK(won(99'999, 99'999));
  }
  SECTION("and nothing from before a reset has") {
    winners.Reset(LeaseId{7});
    CHECK_FALSE(won(1, 5));
    CHECK(won(1, 7));
  }
}

TEST_CASE("What is retained is what any holder still wants") {
  Holdings plain({}, Sequence{10});
  Holdings filtered({.filtered = true}, Sequence{0});
  Holdings replaying({.retains_acked = true}, Sequence{20});
  const MessageSet snapshot(Sequence{28});
  const auto retained = [&] {
    const std::array<const Holdings*, 3> subscriptions = {&plain, &filtered, &replaying};
    const std::array others = {&snapshot};
    const MessageSet all = Retained(subscriptions, others);
    CHECK(FirstRetained(subscriptions, others) == all.First());
    std::string picture;
    for (Sequence at{}; at < Sequence{30}; ++at) picture += all.Contains(at) ? '#' : '.';
    return picture;
  };
  CHECK(retained() == "..........####################");

  filtered.AddMatches(Range(3, 5));
  plain.Remove(Range(12, 30));
  replaying.Remove(Range(20, 30));
  CHECK(retained() == "...##.....##........##########");

  replaying.ExpireReplayableBefore(Sequence{24});
  filtered.Clear();
  CHECK(retained() == "..........##............######");

  replaying.SetRetainsAcked(false, Sequence{30});
  replaying.SetRetainsAcked(true, Sequence{30});
  CHECK(retained() == "..........##................##");
}

TEST_CASE("After a seek a filtered backlog waits for its filter, and no publish joins it") {
  Holdings holdings({.filtered = true}, Sequence{10});
  holdings.ReplaceBacklog(MessageSet(Sequence{4}), Sequence{10});
  CHECK(holdings.unfiltered() == Range(4, 10));
  CHECK(holdings.backlog().CountIn(kWholeLog) == 6);
  CHECK(holdings.BacklogAndFuture(Sequence{10}).Contains(Sequence{11}));

  holdings.MarkFilteredUntil(Sequence{99});
  CHECK(holdings.unfiltered().empty());
}

}  // namespace
}  // namespace tidings
