// What only the durable engine does: restarts, damage, faults of the disk, and space.
#include "storage/rocksdb/rocksdb_store.h"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>

#include "storage/rocksdb/data_directory.h"
#include "storage/rocksdb/database.h"
#include "storage/rocksdb/hardware_crc32c.h"
#include "tests/storage/store_fixture.h"
#include "tests/support/dice.h"
#include "tests/support/temporary_directory.h"

namespace tidings {

// The linker gives this name to RocksDB's own routine.
std::uint32_t RocksDbCrc32c(std::uint32_t crc, const char* data,
                            std::size_t size) __asm__("__real__ZN7rocksdb6crc32c6ExtendEjPKcm");

namespace {

namespace fs = std::filesystem;

// Oldest first.
std::vector<fs::path> FilesOfKind(const fs::path& directory, const std::string& extension) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(directory)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

std::map<fs::path, std::size_t> Fingerprints(const fs::path& directory) {
  std::map<fs::path, std::size_t> fingerprints;
  for (const auto& entry : fs::directory_iterator(directory)) {
    fingerprints[entry.path()] = std::hash<std::string>()(ReadFile(entry.path()));
  }
  return fingerprints;
}

// Makes writes fail beyond this offset in any file, for as long as it lives.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : old_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    REQUIRE(::getrlimit(RLIMIT_FSIZE, &old_limit_) == 0);
    const rlimit limit{bytes, old_limit_.rlim_max};
    REQUIRE(::setrlimit(RLIMIT_FSIZE, &limit) == 0);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &old_limit_);
    std::ignore = std::signal(SIGXFSZ, old_handler_);
  }

 private:
  void (*old_handler_)(int);
  rlimit old_limit_{};
};

struct StoreOnDisk {
  fs::path root() const { return directory.path() / "new" / "data"; }
  absl::StatusOr<std::unique_ptr<Store>> Open() const { return OpenRocksDbStore(root()); }

  TemporaryDirectory directory;
};

TEST_CASE_METHOD(StoreOnDisk, "A store that is opened again has everything") {
  std::uint64_t first_id = 0;
  Commit stale;
  {
    BlockingStore store(Open());
    const BlockingPartition orders = store.Open(1);
    orders.Write({.log_appends = {Record(1, "erased"), Record(2, std::string(1000, 'x'))},
                  .state_changes = {{"a", "ant"}},
                  .catalog_changes = {{"topic", "config"}, {"dropped", "config"}}});
    stale = store.catalog().Change("dropped", std::nullopt);
    orders.Write(stale);
    first_id = store.ReserveIds(100);
    orders.Start({.log_erasures = {Range(0, 2)}});  // Closing finishes it.
  }
  BlockingStore store(Open());
  const BlockingPartition orders = store.Open(1);
  CHECK(orders.Log() == LogContents{{2, std::string(1000, 'x')}});
  CHECK(orders.State() == StateContents{{"a", "ant"}});
  CHECK(store.ReserveIds(1) >= first_id + 100);
  CHECK(store.catalog().Get("topic").value == "config");
  CHECK(orders.Try(store.catalog().Change("topic", "new config")) == "OK");

  orders.Write({.catalog_changes = {{"dropped", "made again"}}});
  CHECK_THAT(orders.Try(stale), IsError("ABORTED"));
}

TEST_CASE_METHOD(StoreOnDisk, "A data directory has one user at a time") {
  {
    const BlockingStore first(Open());
    CHECK_THAT(Outcome(Open()), IsError("FAILED_PRECONDITION", "in use by another tidingsd"));
  }
  CHECK(Outcome(Open()) == "OK");
}

TEST_CASE_METHOD(StoreOnDisk, "A directory that this build cannot vouch for is refused") {
  RequireOk(Open());
  const fs::path stamp = root() / "FORMAT";

  SECTION("a newer format") {
    WriteFile(stamp, fmt::format("tidings format {}\n", kFormatVersion + 1));
    CHECK_THAT(Outcome(Open()), IsError("FAILED_PRECONDITION", "run a newer tidingsd"));
  }
  SECTION("a stamp that is garbage") {
    for (const char* text : {"", "1", "tidings format ", "tidings format 0", "tidings format 1x"}) {
      WriteFile(stamp, text);
      CHECK_THAT(Outcome(Open()), IsError("DATA_LOSS", "not a Tidings format stamp"));
    }
  }
  SECTION("a database without a stamp") {
    fs::remove(stamp);
    CHECK_THAT(Outcome(Open()), Catch::Contains("FORMAT"));
  }
  SECTION("a commit mark that is damaged, empty or missing") {
    const int size = GENERATE(16, 0, -1);
    fs::remove(root() / "commit-mark");
    if (size >= 0) WriteFile(root() / "commit-mark", std::string(size, 'x'));
    CHECK_THAT(Outcome(Open()), IsError("DATA_LOSS", "commit-mark"));
  }
}

TEST_CASE_METHOD(StoreOnDisk, "What a killed process leaves behind opens whole") {
  const BlockingStore running(Open());
  const BlockingPartition orders = running.Open(1);
  for (std::uint64_t key = 0; key < 10; ++key) orders.Write({{Record(key, std::string(999, 'x'))}});

  const TemporaryDirectory copy;
  for (const char* name : {"FORMAT", "commit-mark", "rocksdb"}) {
    fs::copy(root() / name, copy.path() / name);
  }
  CHECK(BlockingStore(OpenRocksDbStore(copy.path())).Open(1).Log() == orders.Log());
}

TEST_CASE_METHOD(StoreOnDisk,
                 "A write that the disk refuses is not confirmed, and opening recovers") {
  {
    BlockingStore store(Open());
    const BlockingPartition orders = store.Open(1);
    orders.Write({.state_changes = {{"before", "kept"}}, .catalog_changes = {{"topic", "old"}}});
    Commit too_large = store.catalog().Change("topic", "new");
    too_large.log_appends = {Record(0, std::string(200'000, 'x'))};
    std::string outcome;
    {
      const FileSizeLimit limit(100'000);
      outcome = orders.Try(too_large);
    }
    CHECK_THAT(outcome, IsError("UNAVAILABLE", "storage failed"));
    CHECK_THAT(orders.Try(Put("after", "lost")), IsError("UNAVAILABLE"));
    CHECK(store.catalog().Get("topic").value == "old");

    const BlockingPartition recovered = store.Open(1);
    CHECK(recovered.Log().empty());
    CHECK(recovered.State() == StateContents{{"before", "kept"}});
    CHECK(recovered.Try(too_large) == "OK");
  }
  BlockingStore store(Open());
  CHECK(store.catalog().Get("topic").value == "new");
  CHECK(store.Open(1).Log().size() == 1);
}

// A database with no chores around it, so that only the test moves its files.
struct BareDatabase {
  void Write(Commit commit, std::uint64_t partition = 1) {
    const NumberedCommit numbered{PartitionId{partition}, std::move(commit), ++last_commit};
    RequireOk(database->Write({&numbered, 1}));
  }

  void AppendRecords(int count) {
    for (; count > 0; --count) Write({{Record(last_commit, dice.Noise(5000))}});
  }

  std::string Reopen(std::uint64_t confirmed) {
    database.reset();
    auto opened = Database::Open(directory.path(), confirmed);
    if (opened.ok()) database = std::move(*opened);
    return Outcome(opened.status());
  }

  std::vector<LogRecord> Records(std::uint64_t partition = 1) const {
    return RequireOk(database->ReadLog(PartitionId{partition}, kWholeLog, kNoByteLimit));
  }

  std::vector<fs::path> WriteAheadLogs() const { return FilesOfKind(directory.path(), ".log"); }

  // RocksDB deletes files in the background, but before it closes.
  std::uintmax_t BytesOnceClosed() {
    database.reset();
    std::uintmax_t bytes = 0;
    for (const auto& entry : fs::directory_iterator(directory.path())) bytes += entry.file_size();
    REQUIRE(Reopen(last_commit) == "OK");
    return bytes;
  }

  TemporaryDirectory directory;
  std::unique_ptr<Database> database = RequireOk(Database::Open(directory.path(), 0));
  std::uint64_t last_commit = 0;
  Dice dice{1};
};

TEST_CASE_METHOD(BareDatabase,
                 "Damage to confirmed commits is refused, and the files are left alone") {
  AppendRecords(20);
  const bool later_log_is_whole = GENERATE(false, true);
  CAPTURE(later_log_is_whole);
  if (later_log_is_whole) {
    REQUIRE(Reopen(last_commit) == "OK");
    AppendRecords(5);
  }
  database.reset();
  const fs::path victim = WriteAheadLogs().front();
  std::string bytes = ReadFile(victim);

  SECTION("a flipped bit") {
    bytes[bytes.size() / 2] ^= 1;
    WriteFile(victim, bytes);
  }
  SECTION("a log cut short") { fs::resize_file(victim, bytes.size() / 2); }
  SECTION("an emptied log") { fs::resize_file(victim, 0); }
  SECTION("a deleted log") { fs::remove(victim); }

  const auto before = Fingerprints(directory.path());
  CHECK_THAT(Reopen(last_commit), IsError("DATA_LOSS", "is damaged"));
  CHECK(Fingerprints(directory.path()) == before);
}

TEST_CASE_METHOD(BareDatabase,
                 "A lost write-ahead log is noticed when only records were left in it") {
  // State is flushed on its own once there is enough of it.
  AppendRecords(3);
  const fs::path victim = WriteAheadLogs().front();
  for (int i = 0; i < 5; ++i) Write(Put("filler", std::string(9 << 20, 'x')));
  database.reset();
  REQUIRE(FilesOfKind(directory.path(), ".blob").empty());

  REQUIRE(fs::remove(victim));
  CHECK_THAT(Reopen(last_commit), IsError("DATA_LOSS", "is damaged"));
}

TEST_CASE_METHOD(BareDatabase, "A power cut may spoil a commit that was not yet confirmed") {
  AppendRecords(10);
  const fs::path log = WriteAheadLogs().back();
  const std::size_t confirmed_bytes = fs::file_size(log);
  AppendRecords(1);
  database.reset();
  const std::size_t all_bytes = fs::file_size(log);

  SECTION("torn") { fs::resize_file(log, all_bytes - 100); }
  SECTION("torn in its header") { fs::resize_file(log, confirmed_bytes + 3); }
  SECTION("filled with zeros") {
    fs::resize_file(log, confirmed_bytes + GENERATE(0, 100));
    fs::resize_file(log, all_bytes);
  }

  REQUIRE(Reopen(--last_commit) == "OK");
  CHECK(Records().size() == 10);
  AppendRecords(2);
  REQUIRE(Reopen(last_commit) == "OK");
  CHECK(Records().size() == 12);
}

TEST_CASE_METHOD(BareDatabase, "Unconfirmed commits that follow a zeroed one are not replayed") {
  constexpr std::size_t kBlockBytes = 32768;  // RocksDB steps over zeros to the next block.
  AppendRecords(1);
  const fs::path log = WriteAheadLogs().back();
  const std::size_t confirmed_bytes = fs::file_size(log);
  AppendRecords(1);
  const std::size_t overhead = fs::file_size(log) - confirmed_bytes - 5000;
  Write({{Record(last_commit, std::string(kBlockBytes - fs::file_size(log) - overhead - 3, 'x'))}});
  REQUIRE(kBlockBytes - fs::file_size(log) < 7);  // No header fits, so the next starts a block.
  AppendRecords(1);
  database.reset();
  WriteFile(log, ReadFile(log).replace(confirmed_bytes, kBlockBytes - confirmed_bytes,
                                       kBlockBytes - confirmed_bytes, '\0'));

  REQUIRE(Reopen(last_commit = 1) == "OK");
  CHECK(Records().size() == 1);
  AppendRecords(2);
  REQUIRE(Reopen(last_commit) == "OK");
  CHECK(Records().size() == 3);
}

TEST_CASE_METHOD(BareDatabase,
                 "Zeros written ahead of a write-ahead log are not taken for damage") {
  for (int life = 0; life < 2; ++life) {
    for (int commit = 0; commit < 20; ++commit) {
      AppendRecords(1);
      RequireOk(database->Sync());
    }
    // A killed process does not trim them.
    const fs::path log = WriteAheadLogs().back();
    const std::string untrimmed = ReadFile(log);
    REQUIRE(untrimmed.ends_with(std::string(100'000, '\0')));
    database.reset();
    WriteFile(log, untrimmed);
    REQUIRE(Reopen(last_commit) == "OK");
  }
  CHECK(Records().size() == 40);
}

TEST_CASE_METHOD(BareDatabase, "Space returns after an erasure") {
  constexpr std::uintmax_t kOverheadBytes = 200'000;
  const bool is_pinned = GENERATE(false, true);
  const bool was_compacted = GENERATE(false, true);
  CAPTURE(is_pinned, was_compacted);
  const std::string pin = dice.Noise(1000);
  for (std::uint64_t file = 0; file < 3; ++file) {
    AppendRecords(100);
    if (is_pinned) Write({{Record(file, pin)}}, 2);
    RequireOk(was_compacted ? database->Reclaim().status() : database->Flush());
  }
  REQUIRE(BytesOnceClosed() > 1'500'000);

  SECTION("of a range") { Write({.log_erasures = {Range(0, last_commit)}}); }
  SECTION("of the partition") { Write({.erase_partition = true}); }
  RequireOk(database->Reclaim());

  CHECK(BytesOnceClosed() < kOverheadBytes);
  CHECK(Records().empty());
  const std::vector<LogRecord> pins = Records(2);
  CHECK(pins.size() == (is_pinned ? 3 : 0));
  for (const LogRecord& record : pins) CHECK(record.parts.front().view() == pin);
}

TEST_CASE_METHOD(BareDatabase, "A deleted file stays whole under another name") {
  Write({{Record(0, dice.Noise(9 << 20))}});
  const TemporaryDirectory elsewhere;
  const fs::path wal = WriteAheadLogs().back();
  const fs::path link = elsewhere.path() / "link";
  fs::create_hard_link(wal, link);
  RequireOk(database->Flush());
  database.reset();
  REQUIRE(!fs::exists(wal));
  CHECK(fs::file_size(link) > 9 << 20);
}

TEST_CASE_METHOD(BareDatabase, "With little room, pinned space returns in steps") {
  for (std::uint64_t file = 0; file < 4; ++file) {
    AppendRecords(100);
    Write({{Record(file, dice.Noise(10'000))}}, 2);
    RequireOk(database->Flush());
  }
  Write({.erase_partition = true});
  CHECK_FALSE(RequireOk(database->Reclaim({.room_bytes = 5'000})));
  REQUIRE(BytesOnceClosed() > 2'000'000);

  int steps = 1;
  while (RequireOk(database->Reclaim({.room_bytes = 15'000}))) REQUIRE(++steps < 10);
  CHECK(steps >= 4);
  CHECK(BytesOnceClosed() < 200'000);
  CHECK(Records(2).size() == 4);
}

TEST_CASE("Our CRC32C is the standard one, and RocksDB's") {
  CHECK(ExtendCrc32c(0, "123456789", 9) == 0xe3069283);

  Dice dice(1);
  const std::string noise = dice.Noise(70'000);
  std::uint32_t crc = 0;
  for (int round = 0; round < 500; ++round) {
    const char* data = &noise[dice.Below(64)];
    const std::size_t size = dice.Magnitude(16) - 1;
    const std::uint32_t expected = RocksDbCrc32c(crc, data, size);
    REQUIRE(ExtendCrc32c(crc, data, size) == expected);
    crc = expected;
  }
}

}  // namespace
}  // namespace tidings
