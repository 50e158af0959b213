// A topic's log, with its records and its cache.
#include "storage/topic_log.h"

#include <algorithm>

#include "storage/batch_record.h"
#include "storage/memory_store.h"
#include "storage/topic_keys.h"
#include "tests/storage/store_fixture.h"
#include "tests/support/dice.h"
#include "tests/support/manual_strand.h"

namespace tidings {
namespace {

using Origin = BatchCache::Origin;

constexpr PartitionId kOrders{1};

TEST_CASE("A batch comes back from its record, and all but its payload from its index entry") {
  const Batch batch = MakeBatch({Sequence{40}, 7000, FromMicros(123), 999},
                                {{"tea", "ann"}, {std::string(300, 'x'), "ann"}, {"jam"}});
  Commit commit;
  AddBatchToCommit(batch, commit);
  const auto& [last, parts] = commit.log_appends.at(0);
  const std::string record = std::string(parts.at(0).view()).append(parts.at(1).view());
  const StateEntry entry{commit.state_changes.at(0).key, commit.state_changes.at(0).value.value()};
  CHECK(last == Sequence{42});

  Unsealer no_keys(std::make_shared<const Keyring>(), 1);
  const Batch whole = RequireOk(DecodeBatch(Record(42, record), no_keys));
  CHECK(whole.payload.view() == batch.payload.view());
  CHECK(whole.MessageAt(Sequence{41}) == std::string(300, 'x'));
  for (const auto& index : {whole.index, RequireOk(DecodeBatch(entry)).index}) {
    CHECK(index->range() == Range(40, 43));
    CHECK(index->first_message_id == 7000);
    CHECK(ToMicros(index->publish_time) == 123);
    CHECK(index->bytes_before == 999);
    CHECK(index->layout.ends == batch.index->layout.ends);
    SequenceRange of_first_key = index->range();
    CHECK(index->KeyOf(of_first_key) == HashOfKey("ann"));
    CHECK(of_first_key == Range(40, 42));
  }

  for (std::size_t size = 0; size < record.size(); ++size) {
    REQUIRE_THAT(Outcome(DecodeBatchShape(Record(42, record.substr(0, size)))),
                 IsError("DATA_LOSS"));
  }
  CHECK_THAT(Outcome(DecodeBatchShape(Record(1, record))),
             IsError("DATA_LOSS", "ends at message 1"));
}

TEST_CASE("A record whose index does not describe its payload is refused") {
  const Batch sound = MakeBatch({}, {{"tea", "ann"}, {"jam", "bob"}, {"bun"}});
  const auto outcome_with = [&](auto change) {
    BatchIndex index = *sound.index;
    change(index);
    Commit commit;
    AddBatchToCommit({std::make_shared<const BatchIndex>(index), sound.payload}, commit);
    const std::vector<Bytes>& parts = commit.log_appends.at(0).parts;
    return Outcome(
        DecodeBatchShape(Record(2, std::string(parts[0].view()).append(parts[1].view()))));
  };
  CHECK(outcome_with([](BatchIndex&) {}) == "OK");
  const auto is_loss = IsError("DATA_LOSS");
  CHECK_THAT(outcome_with([](BatchIndex& index) { ++index.layout.ends[0]; }), is_loss);
  CHECK_THAT(outcome_with([](BatchIndex& index) { index.layout.ends[1] = 1000; }), is_loss);
  CHECK_THAT(outcome_with([](BatchIndex& index) { index.layout.key_runs[0].end = 7; }), is_loss);
  CHECK_THAT(outcome_with([](BatchIndex& index) { index.publish_time = WallTime::max(); }),
             is_loss);
}

// Batch `number` has 100 messages, and takes 10 to 11 kB of a cache.
Batch NumberedBatch(std::uint64_t number) {
  return UniformBatch(Range(number * 100, number * 100 + 100), 100);
}

std::vector<std::uint64_t> CachedNumbers(const BatchCache& cache) {
  std::vector<std::uint64_t> numbers;
  for (std::uint64_t number = 0; number < 100; ++number) {
    if (cache.Find(kOrders, Sequence{number * 100}, Detail::kPayload)) numbers.push_back(number);
  }
  return numbers;
}

TEST_CASE("The cache keeps the newest batches, and reads never evict the live tail") {
  ByteBudget memory(70'000);
  BatchCache cache(memory);
  for (std::uint64_t number = 50; number < 60; ++number) {
    cache.Add(kOrders, NumberedBatch(number), Origin::kPublished);
  }
  CHECK(CachedNumbers(cache) == std::vector<std::uint64_t>{56, 57, 58, 59});

  for (const std::uint64_t number : {57, 0, 1, 2, 3, 4}) {
    cache.Add(kOrders, NumberedBatch(number), Origin::kRead);
  }
  CHECK(CachedNumbers(cache) == std::vector<std::uint64_t>{3, 4, 56, 57, 58, 59});

  cache.Erase(kOrders, Range(5800, 6000));
  cache.Add(kOrders, NumberedBatch(60), Origin::kPublished);
  cache.Add(kOrders, NumberedBatch(61), Origin::kPublished);
  CHECK(CachedNumbers(cache) == std::vector<std::uint64_t>{3, 4, 56, 57, 60, 61});
}

TEST_CASE("The cache gives way when others draw on its pool") {
  MemoryPool pool(70'000);
  ByteBudget memory(pool, {.most = 70'000});
  ByteBudget others(pool, {.most = 70'000});
  BatchCache cache(memory);
  for (std::uint64_t number = 0; number < 4; ++number)
    cache.Add(kOrders, NumberedBatch(number), Origin::kPublished);

  Reservation taken(others);
  taken.Resize(35'000);
  cache.Add(kOrders, NumberedBatch(9), Origin::kRead);
  CHECK(CachedNumbers(cache) == std::vector<std::uint64_t>{2, 3, 9});

  taken.Resize(60'000);
  cache.GiveWay(Instant());
  CHECK(CachedNumbers(cache) == std::vector<std::uint64_t>{3, 9});
}

TEST_CASE("The cache gives up a batch that is over its budget once nobody reads it") {
  ByteBudget memory(1);
  BatchCache cache(memory);
  cache.Add(kOrders, NumberedBatch(1), Origin::kRead);
  cache.Add(kOrders, NumberedBatch(2), Origin::kPublished);
  const Instant start;
  cache.GiveWay(start);
  cache.GiveWay(start + BatchCache::kIdleTime / 2);
  CHECK(cache.Find(kOrders, Sequence{200}, Detail::kPayload).has_value());

  cache.GiveWay(start + BatchCache::kIdleTime);
  CHECK(CachedNumbers(cache) == std::vector<std::uint64_t>{2});

  cache.GiveWay(start + 2 * BatchCache::kIdleTime);
  cache.GiveWay(start + 3 * BatchCache::kIdleTime);
  CHECK(memory.used() == 0);
}

TEST_CASE("The cache finds a batch by any of its messages, even one that is over its budget") {
  ByteBudget memory(1);
  BatchCache cache(memory);
  const auto finds = [&](std::uint64_t sequence, Detail detail, PartitionId id = kOrders) {
    return cache.Find(id, Sequence{sequence}, detail).has_value();
  };
  cache.Add(kOrders, {NumberedBatch(1).index}, Origin::kRead);
  CHECK(finds(100, Detail::kIndex));
  CHECK(finds(199, Detail::kIndex));
  CHECK_FALSE(finds(99, Detail::kIndex));
  CHECK_FALSE(finds(200, Detail::kIndex));
  CHECK_FALSE(finds(150, Detail::kIndex, PartitionId{0}));
  CHECK_FALSE(finds(150, Detail::kPayload));

  cache.Add(kOrders, NumberedBatch(1), Origin::kRead);
  cache.Add(kOrders, {NumberedBatch(1).index}, Origin::kRead);
  CHECK(finds(150, Detail::kPayload));
}

struct LogOnStore {
  Batch AppendUnconfirmed(std::uint64_t count, std::int64_t micros) {
    const Batch messages = UniformBatch(Range(0, count), 10);
    Commit commit;
    Batch batch = log->Append(messages.payload, messages.index->layout, 1, FromMicros(micros),
                              RunningFromMicros(micros), commit);
    partition.Write(commit);
    return batch;
  }

  std::shared_ptr<const BatchIndex> Append(std::uint64_t count, std::int64_t micros = 0) {
    const Batch batch = AppendUnconfirmed(count, micros);
    log->MarkDurable(batch);
    return batch.index;
  }

  void Erase(SequenceRange lasts) {
    Commit commit;
    log->Erase(lasts, commit);
    partition.Write(commit);
  }

  void RaiseFloor(std::uint64_t floor) {
    Commit commit;
    log->RaiseFloor(Sequence{floor}, commit);
    partition.Write(commit);
  }

  void Reload() {
    log.emplace(kOrders, partition.handle(), cache, reads, strand);
    RequireOk(log->Restore(partition.Find({topic_keys::kLogHead}).at(0).second));
  }

  template <typename Value, typename Start>
  Value Await(Start start) {
    return AwaitValue<Value>([&](auto done) {
      start(std::move(done));
      strand->RunAll();
    });
  }

  std::vector<SequenceRange> Read(std::uint64_t from, Detail detail) {
    std::vector<SequenceRange> ranges;
    for (const Batch& batch : Await<std::vector<Batch>>([&](auto done) {
           log->Read(Sequence{from}, detail, kNoByteLimit, std::move(done));
         })) {
      CHECK(batch.payload.size() == (detail == Detail::kPayload ? batch.index->layout.bytes() : 0));
      ranges.push_back(batch.index->range());
    }
    return ranges;
  }

  BlockingStore store{MakeMemoryStore()};
  BlockingPartition partition = store.Open(1);
  ByteBudget memory{1 << 20};
  ByteBudget reads{8 << 20};
  BatchCache cache{memory};
  std::shared_ptr<ManualStrand> strand = std::make_shared<ManualStrand>();
  std::optional<TopicLog> log{std::in_place, kOrders, partition.handle(), cache, reads, strand};
};

TEST_CASE_METHOD(LogOnStore, "A log numbers on after a reload, and its time never goes back") {
  Append(3, 500);
  CHECK(ToMicros(Append(2, 400)->publish_time) == 500);
  RaiseFloor(1);
  Reload();

  const auto index = Append(4, 300);
  CHECK(index->range() == Range(5, 9));
  CHECK(ToMicros(index->publish_time) == 500);
  CHECK(index->bytes_before == 50);
  CHECK(log->floor() == Sequence{1});
}

TEST_CASE_METHOD(LogOnStore, "A log reads back only what is durable and not erased") {
  const Detail detail = GENERATE(Detail::kIndex, Detail::kPayload);
  for (int i = 0; i < 4; ++i) Append(10);
  AppendUnconfirmed(10, 0);
  CHECK(Read(25, detail) == std::vector{Range(20, 30), Range(30, 40)});
  CHECK_FALSE(log->Find(Sequence{40}, detail));

  RaiseFloor(15);
  Erase(Range(29, 30));
  CHECK(Read(0, detail) == std::vector{Range(10, 20), Range(30, 40)});
  CHECK_FALSE(log->Find(Sequence{9}, detail));
  CHECK_FALSE(log->Find(Sequence{20}, detail));
  CHECK(partition.Log().size() == 3);
  CHECK(partition.State(topic_keys::Indexes(kWholeLog)).size() == 3);
}

TEST_CASE_METHOD(LogOnStore, "A fetch brings batches into memory for all who asked") {
  for (int i = 0; i < 4; ++i) Append(10);
  Reload();
  REQUIRE_FALSE(log->Find(Sequence{15}, Detail::kPayload));
  std::vector<SequenceRange> answers;
  for (int i = 0; i < 2; ++i) {
    log->Fetch(Sequence{15}, Detail::kPayload, 200, [&](absl::StatusOr<SequenceRange> fetched) {
      answers.push_back(RequireOk(std::move(fetched)));
    });
  }

  SECTION("on the strand") {
    CHECK(answers.empty());
    strand->RunAll();
    CHECK(answers == std::vector{Range(10, 30), Range(10, 30)});
    CHECK(log->Find(Sequence{29}, Detail::kPayload));
    CHECK_FALSE(log->Find(Sequence{30}, Detail::kPayload));
  }
  SECTION("unless the log has gone") {
    log.reset();
    strand->RunAll();
    CHECK(answers.empty());
  }
}

TEST_CASE_METHOD(LogOnStore, "FindTime parts the live batches as a scan would") {
  const int seed = GENERATE(range(0, 40));
  CAPTURE(seed);
  Dice dice(seed);
  std::vector<std::shared_ptr<const BatchIndex>> live;
  std::int64_t micros = 1;
  for (std::uint64_t left = dice.Magnitude(6); left > 0; --left) {
    micros += static_cast<std::int64_t>(dice.Below(3));
    const auto index = Append(dice.Magnitude(6), micros);
    if (dice.OneIn(1 + seed % 4)) {
      Erase({index->range().end - 1, index->range().end});
    } else {
      live.push_back(index);
    }
  }
  RaiseFloor(dice.Below(ValueOf(log->next()) / 2 + 1));
  std::erase_if(live, [&](const auto& index) { return index->range().end <= log->floor(); });

  for (std::int64_t time = 0; time <= micros + 1; ++time) {
    CAPTURE(time);
    const auto found = Await<TopicLog::Boundary>(
        [&](auto done) { log->FindTime(FromMicros(time), std::move(done)); });
    const auto first = std::ranges::find_if(
        live, [&](const auto& index) { return index->publish_time >= FromMicros(time); });
    REQUIRE(found.sequence == (first == live.end() ? log->durable_end() : (*first)->first));
    REQUIRE((found.after != nullptr) == (first != live.end()));
    if (found.after)
      REQUIRE(ToMicros(found.after->publish_time) == ToMicros((*first)->publish_time));
  }
}

}  // namespace
}  // namespace tidings
