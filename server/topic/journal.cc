#include "server/topic/journal.h"

namespace tidings {

Journal::Part::~Part() {
  if (changed_) std::erase(journal_.changed_parts_, this);
}

void Journal::Part::MarkChanged() {
  if (std::exchange(changed_, true)) return;
  journal_.changed_parts_.push_back(this);
  journal_.ScheduleFlush();
}

Journal::Journal(Partition& partition, std::shared_ptr<Strand> strand, Task on_write,
                 Callback<absl::Status> on_failure)
    : partition_(partition),
      strand_(std::move(strand)),
      on_write_(std::move(on_write)),
      on_failure_(std::move(on_failure)) {}

Commit& Journal::next() {
  ScheduleFlush();
  return next_;
}

void Journal::AfterCommit(Task task) {
  waiting_.push_back(std::move(task));
  ScheduleFlush();
}

void Journal::Flush() {
  for (Part* part : changed_parts_) {
    part->changed_ = false;
    part->Save(next_);
  }
  changed_parts_.clear();
  if (next_.empty() && waiting_.empty()) return;
  if (!next_.empty()) {
    next_.erase_partition = erases_partition_;
    on_write_();
  }
  auto committed = OnStrand(strand_, lifetime_.Guard([this, tasks = std::exchange(waiting_, {})](
                                                         const absl::Status& status) mutable {
    OnCommitted(status, std::move(tasks));
  }));
  if (commits_in_flight_++ == 0 && next_.empty()) return committed(absl::OkStatus());
  partition_.Write(std::exchange(next_, {}), std::move(committed));
}

void Journal::ErasePartition() { next().erase_partition = erases_partition_ = true; }

void Journal::ScheduleFlush() {
  if (std::exchange(flush_scheduled_, true)) return;
  strand_->Post(lifetime_.Guard([this] {
    flush_scheduled_ = false;
    Flush();
  }));
}

void Journal::OnCommitted(const absl::Status& status, std::vector<Task> tasks) {
  --commits_in_flight_;
  if (!status.ok()) return std::exchange(on_failure_, nullptr)(status);
  for (Task& task : tasks) task();
}

}  // namespace tidings
