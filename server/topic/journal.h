#pragma once

#include <memory>
#include <vector>

#include "core/reply.h"
#include "core/runtime.h"
#include "storage/store.h"

namespace tidings {

// Gathers a topic's changes into commits, and holds back what must wait for them.
//
// Changes made in one turn of the strand share a commit. Memory may run ahead of the store; nothing
// that shows it may leave before AfterCommit(). After a failed commit nothing here runs again.
class Journal {
 public:
  // Something whose state is written out when the commit is, however often it changed before.
  class Part {
   public:
    explicit Part(Journal& journal) : journal_(journal) {}
    Part(const Part&) = delete;
    virtual ~Part();

    void MarkChanged();

   private:
    friend class Journal;

    virtual void Save(Commit& commit) = 0;

    Journal& journal_;
    bool changed_ = false;
  };

  // `on_write` hears of each commit that has changes. `on_failure` may destroy the journal.
  Journal(Partition& partition, std::shared_ptr<Strand> strand, Task on_write,
          Callback<absl::Status> on_failure);

  // The next commit, to add to.
  Commit& next();

  // Runs `task` once all changes so far are durable. It is dropped if they fail, or with the
  // journal.
  void AfterCommit(Task task);

  template <typename Result, typename Value>
  void ReplyAfterCommit(Reply<Result> reply, Value value) {
    AfterCommit([reply = std::move(reply), value = std::move(value)]() mutable {
      reply(std::move(value));
    });
  }

  // Sends the next commit now.
  void Flush();

  // Makes the next commit, and any after it, leave the partition empty.
  void ErasePartition();

 private:
  void ScheduleFlush();
  void OnCommitted(const absl::Status& status, std::vector<Task> tasks);

  Partition& partition_;
  const std::shared_ptr<Strand> strand_;
  Task on_write_;
  Callback<absl::Status> on_failure_;
  Commit next_;
  std::vector<Part*> changed_parts_;
  std::vector<Task> waiting_;
  int commits_in_flight_ = 0;
  bool flush_scheduled_ = false;
  bool erases_partition_ = false;
  Lifetime lifetime_;
};

}  // namespace tidings
