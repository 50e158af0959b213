#include "server/sinks/sink_set.h"

#include "server/broker/broker.h"

namespace tidings {

void SinkSet::Start() {
  broker_.WatchSubscriptions(
      [this](const std::string& name) { strand_->Post([this, name] { Review(name); }); });
}

void SinkSet::Stop(Task done) {
  stopping_ = true;
  stopped_ = std::move(done);
  while (!current_.empty()) Retire(current_.begin());
  FinishStopping();
}

// Any change gets a new sink, so the old destination's late failures do not slow the new one.
void SinkSet::Review(const std::string& name) {
  const RecordPtr record = broker_.FindSubscription(name).value_or(nullptr);
  const TenancyPtr tenancy = record ? broker_.hosts().TenancyOf(record->partition()) : nullptr;
  if (const auto found = current_.find(name); found != current_.end()) {
    if (found->second->subscription == record && found->second->tenancy == tenancy) return;
    Retire(found);
  }
  if (stopping_ || !tenancy) return;
  if (std::unique_ptr<Sink> sink = make_sink_(record))
    current_.emplace(name, all_.insert(all_.end(), {record, tenancy, std::move(sink)}));
}

void SinkSet::Retire(EntriesByName::iterator current) {
  const Entries::iterator entry = current_.extract(current).mapped();
  entry->sink->Retire([this, entry] {
    all_.erase(entry);
    FinishStopping();
  });
}

void SinkSet::FinishStopping() {
  if (stopped_ && all_.empty()) std::exchange(stopped_, nullptr)();
}

}  // namespace tidings
