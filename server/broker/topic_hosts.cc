#include "server/broker/topic_hosts.h"

#include <spdlog/spdlog.h>

#include "core/when_released.h"
#include "server/topic/topic.h"
#include "storage/topic_keys.h"

namespace tidings {

// One partition's strand, and its topic while that is loaded.
class TopicHost : public std::enable_shared_from_this<TopicHost> {
 public:
  TopicHost(TopicHosts& hosts, PartitionId id)
      : hosts_(hosts),
        id_(id),
        strand_(hosts.services_.runtime.MakeStrand()),
        reload_(strand_->MakeTimer([this] { Load(); })) {}

  void Run(Callback<Topic&> task) {
    strand_->Post([this, self = shared_from_this(), task = std::move(task)]() mutable {
      if (topic_) {
        task(*topic_);
        RetireIfVacant();
      } else if (!closed_) {
        waiting_.push_back(std::move(task));
        Load();
      }
    });
  }

  void Reload() {
    strand_->Post([this, self = shared_from_this()] {
      if (closed_) return;
      topic_.reset();
      Load();
    });
  }

  // `token` is released once the partition is no longer open.
  void Close(std::shared_ptr<void> token) {
    strand_->Post([this, self = shared_from_this(), token = std::move(token)]() mutable {
      closed_ = true;
      topic_.reset();
      reload_.reset();
      if (loading_) closing_token_ = std::move(token);
    });
  }

  // As Close(), once the changes so far are durable or have failed.
  void CloseAfterCommit(std::shared_ptr<void> token) {
    auto closer = WhenReleased([self = shared_from_this(), token = std::move(token)]() mutable {
      self->Close(std::move(token));
    });
    strand_->Post([this, closer = std::move(closer)] {
      if (topic_) topic_->journal().AfterCommit([closer] {});
    });
  }

 private:
  void Load() {
    if (topic_ || std::exchange(loading_, true)) return;
    hosts_.services_.store.Open(
        id_, OnStrand(strand_, [this, self = shared_from_this()](
                                   absl::StatusOr<std::unique_ptr<Partition>> opened) {
          if (!opened.ok() || closed_) {
            const absl::Status status = opened.status();
            opened = absl::CancelledError();
            return EndLoading(status);
          }
          Partition& partition = **opened;
          partition.ReadState(
              topic_keys::Loaded(), kNoByteLimit,
              OnStrand(strand_, [this, self, opened = *std::move(opened)](
                                    const absl::StatusOr<std::vector<StateEntry>>& state) mutable {
                EndLoading(Restore(std::move(opened), state));
              }));
        }));
  }

  absl::Status Restore(std::unique_ptr<Partition> partition,
                       const absl::StatusOr<std::vector<StateEntry>>& state) {
    if (!state.ok() || closed_) return state.status();
    const std::vector<RecordPtr> records = hosts_.catalog_.AllIn(id_);
    std::vector<const stored::Resource*> resources;
    resources.reserve(records.size());
    for (const RecordPtr& record : records) resources.push_back(&record->resource);
    auto topic = std::make_unique<Topic>(hosts_.services_, id_, std::move(partition), strand_,
                                         [this](const absl::Status& status) { Unload(status); });
    TIDINGS_RETURN_IF_ERROR(topic->Restore(resources, *state));
    topic_ = std::move(topic);
    return absl::OkStatus();
  }

  void EndLoading(const absl::Status& status) {
    loading_ = false;
    std::vector<Callback<Topic&>> tasks = std::exchange(waiting_, {});
    if (closed_) return closing_token_.reset();
    if (!status.ok()) return Unload(status);
    failure_logged_ = false;
    for (Callback<Topic&>& task : tasks) task(*topic_);
    RetireIfVacant();
  }

  // Nobody knows what became of a failed commit, so memory is discarded, never rolled back.
  void Unload(const absl::Status& cause) {
    // ABORTED only means that another broker has changed the same name first.
    if (!absl::IsAborted(cause) && !std::exchange(failure_logged_, true)) {
      spdlog::error("The topic with id {} is out of service until it can be loaded again: {}",
                    static_cast<std::uint64_t>(id_), MessageOf(cause));
    }
    topic_.reset();
    reload_->FireBy(hosts_.services_.runtime.now().instant + std::chrono::seconds(5));
  }

  // A deleted topic never comes back, and nothing can join it.
  void RetireIfVacant() {
    if (topic_->vacant()) topic_->journal().AfterCommit([this] { hosts_.Retire(id_); });
  }

  TopicHosts& hosts_;
  const PartitionId id_;
  const std::shared_ptr<Strand> strand_;
  std::unique_ptr<Timer> reload_;
  std::unique_ptr<Topic> topic_;
  std::vector<Callback<Topic&>> waiting_;
  std::shared_ptr<void> closing_token_;
  bool loading_ = false;
  bool closed_ = false;
  bool failure_logged_ = false;
};

void TopicHosts::Run(PartitionId partition, Callback<Topic&> task) {
  const std::lock_guard lock(mutex_);  // Released before a dropped task answers its caller.
  if (stopped_ || !IsHere(partition)) return;
  std::shared_ptr<TopicHost>& host = hosts_[partition];
  if (!host) host = std::make_shared<TopicHost>(*this, partition);
  host->Run(std::move(task));
}

void TopicHosts::RunOnAll(void (*task)(Topic&)) {
  const std::lock_guard lock(mutex_);
  for (const auto& [partition, host] : hosts_) host->Run(task);
}

void TopicHosts::LoadAll() { LoadFrom(catalog_.Partitions()); }

void TopicHosts::ReloadAll() {
  const std::lock_guard lock(mutex_);
  for (const auto& [partition, host] : hosts_) host->Reload();
}

bool TopicHosts::Has(PartitionId partition) const {
  if (sole_tenancy_) return true;
  const std::lock_guard lock(mutex_);
  return IsHere(partition);
}

TenancyPtr TopicHosts::TenancyOf(PartitionId partition) const {
  if (sole_tenancy_) return sole_tenancy_;
  const std::lock_guard lock(mutex_);
  const auto found = tenancies_.find(partition);
  return found == tenancies_.end() ? nullptr : found->second;
}

void TopicHosts::Admit(PartitionId partition) {
  const std::lock_guard lock(mutex_);
  tenancies_.emplace(partition, std::make_shared<Tenancy>());
}

void TopicHosts::GiveNotice(PartitionId partition, Task vacated) {
  std::unique_lock lock(mutex_);
  const auto tenancy = tenancies_.extract(partition);
  lock.unlock();
  tenancy ? tenancy.mapped()->GiveNotice(std::move(vacated)) : vacated();
}

void TopicHosts::Dismiss(PartitionId partition, Task done) {
  const std::shared_ptr<void> token = WhenReleased(std::move(done));
  const std::lock_guard lock(mutex_);
  if (auto host = hosts_.extract(partition)) host.mapped()->CloseAfterCommit(token);
}

void TopicHosts::Stop(Task done) {
  const std::shared_ptr<void> token = WhenReleased(std::move(done));
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  for (const auto& [partition, host] : hosts_) host->Close(token);
  hosts_.clear();
}

bool TopicHosts::IsHere(PartitionId partition) const {
  return sole_tenancy_ || tenancies_.contains(partition) || hosts_.contains(partition);
}

void TopicHosts::LoadFrom(std::vector<PartitionId> remaining) {
  if (const std::lock_guard lock(mutex_); remaining.empty() || stopped_) return;
  const PartitionId partition = remaining.back();
  remaining.pop_back();
  Reply<absl::Status> next([this, remaining = std::move(remaining)](const absl::Status&) mutable {
    LoadFrom(std::move(remaining));
  });
  Run(partition, [next = std::move(next)](Topic&) mutable { next(absl::OkStatus()); });
}

void TopicHosts::Retire(PartitionId partition) {
  const std::lock_guard lock(mutex_);
  if (auto host = hosts_.extract(partition)) host.mapped()->Close(nullptr);
}

}  // namespace tidings
