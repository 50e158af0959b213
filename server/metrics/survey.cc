#include "server/metrics/survey.h"

namespace tidings::metrics {
namespace {

constexpr std::size_t kResourcesPerSlice = 32;
constexpr std::size_t kBytesPerReading = 640;  // Besides its texts.
constexpr std::size_t kBytesToWrite = 512 << 10;

// With a disk that hangs, the other metrics must still come within Prometheus's 10 seconds.
constexpr std::chrono::seconds kSurveyPatience{5};

}  // namespace

Survey::Survey(Broker& broker, const Runtime& runtime, std::shared_ptr<Strand> strand,
               std::string prefix, std::function<bool()> has_company,
               Callback<absl::StatusOr<Readings>> done)
    : broker_(broker),
      runtime_(runtime),
      strand_(std::move(strand)),
      prefix_(std::move(prefix)),
      has_company_(std::move(has_company)),
      done_(std::move(done)),
      readings_{.memory = Reservation(broker.memory().walks)},
      last_answer_(runtime.now().instant),
      patience_(strand_->MakeTimer([this] { CheckPatience(); })) {
  readings_.memory.Resize(kBytesToWrite);
  patience_->FireBy(last_answer_ + kSurveyPatience);
  strand_->Post(lifetime_.Guard([this] { ReadSlice(); }));
}

void Survey::ReadSlice() {
  std::vector<RecordPtr> records =
      broker_.catalog().ListCollection(prefix_, {kResourcesPerSlice, last_name_});
  if (records.empty()) return std::exchange(done_, nullptr)(std::move(readings_));
  last_name_ = NameOf(records.back()->resource);
  std::erase_if(records, [this](const RecordPtr& record) {
    return !(record->resource.has_topic() || record->resource.has_subscription()) ||
           !broker_.hosts().TenancyOf(record->partition());
  });
  if (gave_up_) readings_.unread += std::exchange(records, {}).size();
  if (records.empty()) return strand_->Post(lifetime_.Guard([this] { ReadSlice(); }));

  std::size_t bytes = 0;
  for (const RecordPtr& record : records) {
    bytes += kBytesPerReading + NameOf(record->resource).size() +
             record->resource.subscription().topic().size();
  }
  if (!readings_.memory.TryGrow(bytes)) {
    if (has_company_()) {
      return std::exchange(done_, nullptr)(ResourceExhausted(
          "the broker has no memory for another scrape now; retry, or raise its --memory"));
    }
    readings_.memory.Resize(readings_.memory.bytes() + bytes);
  }
  awaited_ = records.size();
  for (const RecordPtr& record : records) {
    record->resource.has_topic()
        ? ReadTopic(broker_, record, AddTo(readings_.topics))
        : ReadSubscription(broker_, record, AddTo(readings_.subscriptions));
  }
}

template <typename Reading>
Reply<absl::StatusOr<Reading>> Survey::AddTo(std::deque<Reading>& readings) {
  return OnStrand(strand_, lifetime_.Guard([this, &readings](absl::StatusOr<Reading> reading) {
    if (gave_up_) return;
    if (reading.ok()) {
      readings.push_back(*std::move(reading));
    } else if (!absl::IsNotFound(reading.status())) {
      ++readings_.unread;
    }
    if (--awaited_ > 0) return;
    last_answer_ = runtime_.now().instant;
    ReadSlice();
  }));
}

void Survey::CheckPatience() {
  if (!done_) return;
  const Instant now = runtime_.now().instant;
  if (awaited_ == 0) return patience_->FireBy(now + kSurveyPatience);
  if (now < last_answer_ + kSurveyPatience)
    return patience_->FireBy(last_answer_ + kSurveyPatience);
  gave_up_ = true;
  readings_.unread += awaited_;
  ReadSlice();
}

}  // namespace tidings::metrics
