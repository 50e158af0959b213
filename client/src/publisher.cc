#include "tidings/publisher.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "client/src/connection.h"
#include "client/src/event_loop.h"
#include "client/src/intake.h"
#include "client/src/outbox.h"
#include "client/src/stream_route.h"
#include "client/src/unary_route.h"

namespace tidings::inline client_v1 {

// A publisher's intake, and the thread that empties it.
class PublisherCore {
 public:
  PublisherCore(std::shared_ptr<Connection> connection, const std::string& topic,
                const PublisherOptions& options)
      : connection_(std::move(connection)),
        loop_(*connection_),
        intake_(options, [this] { loop_.Wake(); }),
        sender_(&PublisherCore::Send, this, topic, options) {}

  ~PublisherCore() { Close(); }

  void Close() {
    if (!sender_.joinable()) return;
    intake_.Close();
    sender_.join();
  }

  Intake& intake() { return intake_; }

 private:
  void Send(const std::string& topic, const PublisherOptions& options) {
    // The broker forgets a producer after an hour, and would store a retry after that again.
    const Clock::duration timeout = std::clamp<std::chrono::milliseconds>(
        options.timeout, std::chrono::milliseconds{1}, std::chrono::minutes{30});
    intake_.AdoptSender();
    Outbox outbox(intake_, options.stop_at_first_failure);
    StreamRoute stream(*connection_, loop_, outbox, topic, timeout);
    UnaryRoute unary(*connection_, loop_, outbox, topic, timeout, options.stop_at_first_failure);
    while (true) {
      // Results first: what their callbacks publish can then join the next request.
      outbox.CompleteResolved();
      const Instant now = Clock::now();
      const Instant wake_at = stream.unsupported() ? unary.Advance(now) : stream.Advance(now);
      outbox.CompleteResolved();  // What has just timed out.
      if (intake_.finished()) break;
      loop_.Poll(wake_at);
    }
    stream.SayFarewell();
  }

  const std::shared_ptr<Connection> connection_;
  EventLoop loop_;
  Intake intake_;
  std::thread sender_;
};

Publisher Client::MakePublisher(std::string_view topic, const PublisherOptions& options) const {
  return Publisher(std::make_unique<PublisherCore>(
      connection_, connection_->FullName("topics", topic), options));
}

Publisher::Publisher(std::unique_ptr<PublisherCore> core) : core_(std::move(core)) {}
Publisher::Publisher(Publisher&&) noexcept = default;
Publisher& Publisher::operator=(Publisher&&) noexcept = default;

// Callbacks may still publish through this object, so `core_` must stay set until they are done.
Publisher::~Publisher() {
  if (core_) core_->Close();
}

PublishFuture Publisher::Publish(const Message& message) {
  return core_->intake().Publish(message);
}

void Publisher::Publish(const Message& message, PublishCallback done) {
  core_->intake().Publish(message, std::move(done));
}

absl::Status Publisher::Flush() { return core_->intake().Flush(); }

void Publisher::ResumeKey(std::string_view ordering_key) {
  core_->intake().ResumeKey(ordering_key);
}

PublishProgress Publisher::progress() const { return core_->intake().progress(); }

}  // namespace tidings::inline client_v1
