#include "client/src/subscriber_core.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <future>
#include <utility>

#include "client/src/protocol.h"
#include "client/src/pull_stream.h"

namespace tidings::inline client_v1 {
namespace {

absl::Status CheckOptions(const SubscriberOptions& options) {
  if (options.lease < std::chrono::seconds{10} || options.lease > std::chrono::seconds{600}) {
    return absl::InvalidArgumentError(
        absl::StrCat("lease is ", options.lease.count(), " seconds; use 10 to 600"));
  }
  if (options.handler_threads < 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("handler_threads is ", options.handler_threads, "; use 1 or more"));
  }
  if (options.keepalive.count() < 2) {
    return absl::InvalidArgumentError("keepalive leaves no time for an answer; raise it");
  }
  return absl::OkStatus();
}

}  // namespace

SubscriberCore::SubscriberCore(std::shared_ptr<Connection> connection, std::string subscription,
                               const SubscriberOptions& options)
    : connection_(std::move(connection)),
      subscription_(std::move(subscription)),
      options_(options),
      settler_loop_(*connection_),
      desk_(options, [this] { settler_loop_.Wake(); }),
      settler_(*connection_, settler_loop_, desk_, subscription_, options.lease) {}

// A broker that has just let a Flush() time out is not waited for again.
SubscriberCore::~SubscriberCore() {
  if (Clock::now() > flush_failed_at_.load() + std::chrono::seconds{1}) Flush().IgnoreError();
}

absl::Status SubscriberCore::Receive(const std::stop_token& stop,
                                     const Subscriber::Handler& handler) {
  return Serve(stop, options_.handler_threads, [&, self = shared_from_this()] {
    for (std::string key; Leased next = desk_.Next(key);) {
      key = next->serial_key();
      handler(Delivery(self, std::move(next)));
    }
  });
}

absl::Status SubscriberCore::ReceiveBatches(const std::stop_token& stop,
                                            const Subscriber::BatchHandler& handler) {
  return Serve(stop, 1, [&, self = shared_from_this()] {
    std::vector<Delivery> deliveries;
    for (std::vector<Leased> batch; !(batch = desk_.NextBatch()).empty(); deliveries.clear()) {
      for (Leased& next : batch) deliveries.push_back(Delivery(self, std::move(next)));
      handler(deliveries);
    }
  });
}

absl::Status SubscriberCore::Serve(const std::stop_token& stop, int threads,
                                   const std::function<void()>& work) {
  absl::Status status = CheckOptions(options_);
  if (!status.ok()) return status;
  EventLoop loop(*connection_);
  if (!desk_.Open([&loop] { loop.Wake(); })) {
    return absl::FailedPreconditionError(
        "this Subscriber is receiving already; make another for a second stream");
  }
  const absl::Cleanup close = [this] { desk_.Close(); };
  const auto stop_handing_out = [this] { desk_.StopHandingOut(); };
  const std::stop_callback on_stop(stop, stop_handing_out);

  std::vector<std::future<void>> handlers;
  {
    // The stream is closed by then, or it would be sent the same messages again.
    const absl::Cleanup give_back = [this] {
      desk_.StopHandingOut();
      desk_.GiveBackBuffered();
    };
    while (std::cmp_less(handlers.size(), threads)) {
      handlers.push_back(std::async(std::launch::async, [&] {
        const absl::Cleanup even_after_a_throw = stop_handing_out;
        work();
      }));
    }
    status = PullStream(*connection_, loop, desk_, subscription_, options_).Run();
  }
  for (const std::future<void>& handler : handlers) handler.wait();
  status.Update(Flush());
  for (std::future<void>& handler : handlers) handler.get();
  return status;
}

absl::StatusOr<std::vector<Delivery>> SubscriberCore::Pull(const PullOptions& options) {
  if (absl::Status status = CheckOptions(options_); !status.ok()) return status;
  const Instant deadline = After(Clock::now(), options.wait);
  std::vector<Delivery> deliveries;
  do {  // A server may answer with nothing before the time is up.
    const auto arrival = PullOnce(options.max_messages, deadline);
    if (!arrival.ok()) return arrival.status();
    if (!(*arrival)->messages.empty()) desk_.Keep(*arrival, Clock::now());
    for (LeasedMessage& message : (*arrival)->messages) {
      deliveries.push_back(Delivery(shared_from_this(), Leased(*arrival, &message)));
    }
  } while (deliveries.empty() && Clock::now() < deadline);
  return deliveries;
}

absl::StatusOr<std::shared_ptr<Arrival>> SubscriberCore::PullOnce(int max_messages,
                                                                  Instant deadline) {
  // A call that times out may strand the messages of its answer until their leases end, so none is
  // given less than this.
  constexpr std::chrono::milliseconds kShortestWait{250};
  constexpr std::chrono::milliseconds kPatienceForAnswer{10'000};
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  const bool waits = wait.count() > 0;
  std::string request;
  wire::AppendBytesField(request, protocol::kSubscriptionField, subscription_);
  protocol::AppendVarintField(request, protocol::Pull::kReturnImmediately, waits ? 0 : 1);
  protocol::AppendVarintField(request, protocol::Pull::kMaxMessages, max_messages);
  CallOptions call{.retry = Retry::kWhileUnavailable};
  call.timeout = waits ? std::max(wait, kShortestWait) : kPatienceForAnswer;

  absl::StatusOr<std::string> response =
      connection_->CallEncoded(protocol::Pull::kMethod, std::move(request), call);
  // Some servers let an empty wait time out, but so does one that hangs. Only an answer can tell.
  if (absl::IsDeadlineExceeded(response.status()))
    return waits ? PullOnce(max_messages, Clock::now()) : connection_->TimedOut(absl::OkStatus());
  if (!response.ok()) return response.status();
  return Arrival::Decode(*std::move(response));
}

absl::Status SubscriberCore::Flush() {
  if (const auto flushed = desk_.Flush(After(Clock::now(), options_.flush_timeout)))
    return *flushed;
  flush_failed_at_ = Clock::now();
  return connection_->Explain(absl::DeadlineExceededError(
      "the broker did not confirm every ack and nack in time; messages may come again"));
}

}  // namespace tidings::inline client_v1
