#include "storage/rocksdb/committer.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tests/storage/store_fixture.h"

namespace tidings {
namespace {

using Events = std::vector<std::string>;

// A committer whose steps only say that they began, and can be held up or made to fail by name.
class StagedCommitter {
 public:
  StagedCommitter() = default;
  ~StagedCommitter() {
    Change([&] { held_.clear(); });
  }

  void Submit(std::uint64_t number, std::size_t bytes = 1) {
    committer_.Submit(
        {.commit = Put("", std::string(bytes, 'x')), .number = number},
        [this, number](const absl::Status& status) {
          Step(fmt::format("{} {}", status.ok() ? "confirm" : "refuse", number)).IgnoreError();
        });
  }

  void Hold(const std::string& step) {
    Change([&] { held_.insert(step); });
  }
  void Release(const std::string& step) {
    Change([&] { held_.erase(step); });
  }
  void Break(const std::string& step) {
    Change([&] { broken_ = step; });
  }

  // Returns all that has happened by the time `step` has begun.
  Events Await(const std::string& step) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return std::ranges::count(events_, step) > 0; });
    return events_;
  }

  Committer& committer() { return committer_; }

 private:
  void Change(const std::function<void()>& change) {
    const std::lock_guard lock(mutex_);
    change();
    changed_.notify_all();
  }

  absl::Status Step(const std::string& step) {
    Change([&] { events_.push_back(step); });
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !held_.contains(step); });
    return step == broken_ ? Unavailable("{} broke", step) : absl::OkStatus();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Events events_;
  std::set<std::string> held_;
  std::string broken_;
  Committer committer_{{
      .write =
          [this](std::span<const NumberedCommit> commits, std::size_t) {
            return Step(fmt::format("write {}-{}", commits.front().number, commits.back().number));
          },
      .sync = [this](std::uint64_t last) { return Step(fmt::format("sync {}", last)); },
      .durable = [](const NumberedCommit&) {},
  }};
};

constexpr std::size_t kLargeCommitBytes = 1 << 20;

TEST_CASE_METHOD(StagedCommitter,
                 "Commits that wait for a sync share the next, and none is answered early") {
  Hold("sync 1");
  Submit(1);
  Await("sync 1");
  Submit(2);
  Submit(3);
  Release("sync 1");
  CHECK(Await("confirm 3") == Events{"write 1-1", "sync 1", "confirm 1", "write 2-3", "sync 3",
                                     "confirm 2", "confirm 3"});
}

TEST_CASE_METHOD(StagedCommitter,
                 "A large commit is written during a sync, which does not confirm it") {
  Hold("sync 1");
  Submit(1);
  Await("sync 1");
  Submit(2, kLargeCommitBytes);
  Await("write 2-2");
  Release("sync 1");
  CHECK(Await("confirm 2") ==
        Events{"write 1-1", "sync 1", "write 2-2", "confirm 1", "sync 2", "confirm 2"});
}

TEST_CASE_METHOD(StagedCommitter, "A group ends once it is large") {
  Hold("write 1-1");
  Submit(1);
  Await("write 1-1");
  for (std::uint64_t number = 2; number <= 5; ++number) Submit(number, kLargeCommitBytes / 2);
  Release("write 1-1");
  CHECK_THAT(Await("confirm 5"), Catch::Contains(Events{"write 2-3", "write 4-5"}));
}

TEST_CASE_METHOD(StagedCommitter, "A commit with nothing to write costs no sync") {
  Submit(0);
  CHECK(Await("confirm 0") == Events{"confirm 0"});
}

TEST_CASE_METHOD(StagedCommitter, "A failed sync fails what was written beside it") {
  Hold("sync 1");
  Break("sync 1");
  Submit(1);
  Await("sync 1");
  Submit(2, kLargeCommitBytes);
  Await("write 2-2");
  Release("sync 1");
  CHECK(Await("refuse 2") == Events{"write 1-1", "sync 1", "write 2-2", "refuse 1", "refuse 2"});
}

TEST_CASE_METHOD(StagedCommitter,
                 "After a failure nothing is written until the committer resumes") {
  Break("write 1-1");
  Submit(1);
  Await("refuse 1");
  CHECK_THAT(Outcome(committer().failure()), IsError("UNAVAILABLE", "write 1-1 broke"));

  Submit(2);
  committer().Resume();
  Submit(3);
  CHECK(Await("confirm 3") ==
        Events{"write 1-1", "refuse 1", "refuse 2", "write 3-3", "sync 3", "confirm 3"});
}

}  // namespace
}  // namespace tidings
