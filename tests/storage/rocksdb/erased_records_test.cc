#include "storage/rocksdb/erased_records.h"

#include <future>

#include "storage/rocksdb/keys.h"
#include "tests/storage/store_fixture.h"

namespace tidings {
namespace {

struct FlushOfLog {
  void Erase(std::uint64_t begin, std::uint64_t end) {
    Write({.log_erasures = {{Sequence{begin}, Sequence{end}}}});
  }

  void Write(Commit commit) { erased.NoteWriting({PartitionId{1}, std::move(commit), ++commits}); }
  void Sync() { erased.NoteSynced(commits); }

  void SealBuffer() {
    rocksdb::MemTableInfo buffer{};
    buffer.cf_name = rocksdb_keys::kLogFamily;
    erased.OnMemTableSealed(buffer);
  }

  bool Drops(const std::string& key) {
    return erased.CreateCompactionFilter({})->Filter(0, key, {}, nullptr, nullptr);
  }

  bool Drops(std::uint64_t key) { return Drops(rocksdb_keys::Log(PartitionId{1}, Sequence{key})); }

  ErasedRecords erased;
  std::uint64_t commits = 0;
};

TEST_CASE_METHOD(FlushOfLog, "A flush drops a record only once its erasure is durable") {
  Erase(10, 20);
  CHECK(!Drops(10));
  Erase(20, 30);
  erased.NoteSynced(commits - 1);
  CHECK(Drops(10));
  CHECK(!Drops(20));
  Sync();
  CHECK(Drops(10));
  CHECK(Drops(29));
}

TEST_CASE_METHOD(FlushOfLog, "A flush keeps what lies beside and between erasures") {
  Erase(10, 20);
  Erase(21, 30);
  Sync();
  CHECK(Drops(21));
  for (const std::uint64_t key : {9, 20, 30}) CHECK(!Drops(key));
  CHECK(!Drops(rocksdb_keys::Log(PartitionId{2}, Sequence{21})));
  CHECK(!Drops(rocksdb_keys::kTally));
}

TEST_CASE_METHOD(FlushOfLog, "A flush keeps a record that was written after its key's erasure") {
  Erase(10, 20);
  if (GENERATE(false, true)) Sync();
  Write({{Record(15, "again")}});
  Sync();
  CHECK(!Drops(15));
}

TEST_CASE_METHOD(FlushOfLog, "A flush that waits for an erasure in vain keeps the record") {
  Erase(10, 20);
  Sync();
  SealBuffer();
  auto drops = std::async(std::launch::async, [&] { return Drops(25); });
  Erase(20, 25);
  Sync();
  if (GENERATE(false, true)) SealBuffer();
  CHECK(!drops.get());
}

}  // namespace
}  // namespace tidings
