// The NATS JetStream driver. It speaks the protocol itself, to leave the CPU to the server.

#include <fmt/core.h>

#include <memory>
#include <string>
#include <thread>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/load/pending_acks.h"
#include "tests/bench/drivers/load/socket_driver.h"
#include "tests/bench/drivers/nats/client.h"

namespace tidings::bench::nats {
namespace {

struct Tuning {
  std::string retention = "limits";
  bool push = false;
  bool ack_all = false;
};

std::string DeliveryInbox(std::uint64_t subscription) { return fmt::format("c{}", subscription); }

void CreateStreamAndConsumers(const Options& options, const Tuning& tuning) {
  Client client(options, "setup");
  client.CallJetStream(
      fmt::format("STREAM.CREATE.{}", options.name),
      fmt::format(R"({{"name":"{0}","subjects":["{0}"],"storage":"file","retention":"{1}"}})",
                  options.name, tuning.retention));
  for (std::uint64_t i = 0; i < options.subscriptions; ++i) {
    const std::string name = options.SubscriptionName(i);
    const std::string push_to =
        tuning.push ? fmt::format(R"("deliver_subject":"{}",)", DeliveryInbox(i)) : "";
    client.CallJetStream(
        fmt::format("CONSUMER.DURABLE.CREATE.{}.{}", options.name, name),
        fmt::format(R"({{"stream_name":"{}","config":{{"durable_name":"{}","deliver_policy":"all",)"
                    R"("ack_policy":"{}",{}"ack_wait":60000000000,"max_ack_pending":{}}}}})",
                    options.name, name, tuning.ack_all ? "all" : "explicit", push_to,
                    tuning.push ? options.window : 2 * options.window));
  }
}

class Publisher final : public SocketPublisher {
 public:
  explicit Publisher(const Run& run)
      : payloads_(run.payloads()),
        client_(run.options(), "p"),
        prefix_(fmt::format("PUB {} p {}\r\n", run.options().name, run.options().payload_bytes)) {}

  void Queue(const Batch& batch) override {
    std::string& out = client_.output();
    for (std::uint64_t i = 0; i < batch.size; ++i) {
      out += prefix_;
      payloads_.Append(batch.Header(i), out);
      out += kLineEnd;
    }
  }

  void Flush() override { client_.Flush(); }

  std::uint64_t AwaitConfirms(std::chrono::milliseconds patience) override {
    std::uint64_t confirmed = 0;
    while (const std::optional<Message> reply = client_.Next(patience)) {
      if (reply->is_status || !reply->body.starts_with(R"({"stream")")) {
        Fail("publish: {}", reply->body);
      }
      ++confirmed;
      if (!client_.HasBufferedInput()) break;
    }
    return confirmed;
  }

 private:
  const Payloads& payloads_;
  Client client_;
  const std::string prefix_;
};

class Consumer final : public SocketConsumer {
 public:
  Consumer(Run& run, const Tuning& tuning, std::uint64_t subscription)
      : run_(run),
        tuning_(tuning),
        tally_(run.tally(subscription)),
        id_(fmt::format("{}.{}", run.options().name, run.options().SubscriptionName(subscription))),
        deliveries_(run.options(), DeliveryInbox(subscription)),
        control_(run.options(), fmt::format("i{}", subscription)),
        pending_(run.options()) {}

  void ConsumeAll() override {
    Describe();  // Waits until a restarted server has loaded the consumer.
    while (!run_.ReceivedAll(tally_)) {
      if (!tuning_.push) PullUpToWindow();
      if (const std::optional<Message> message = deliveries_.Next(kPatience)) Receive(*message);
      if (pending_.full() || (!deliveries_.HasBufferedInput() && pending_.Overdue())) SendAcks();
    }
    SendAcks();
    // Acks get no answer, so ask until the server has applied them all.
    while (Describe().find(R"("num_ack_pending":0,)") == std::string::npos) {
      std::this_thread::sleep_for(kRetryInterval);
    }
  }

 private:
  std::string Describe() { return control_.CallJetStream(fmt::format("CONSUMER.INFO.{}", id_)); }

  void PullUpToWindow() {
    const std::uint64_t window = run_.options().window;
    const std::uint64_t batch = (window + 3) / 4;
    for (; requested_ + batch <= window; requested_ += batch) {
      deliveries_.Request(fmt::format("$JS.API.CONSUMER.MSG.NEXT.{}", id_),
                          fmt::format(R"({{"batch":{}}})", batch));
    }
  }

  void Receive(const Message& message) {
    if (message.is_status) Fail("pull: {}", message.body);
    run_.Receive(tally_, message.body);
    if (tuning_.ack_all) acks_.clear();  // The newest ack covers the earlier ones.
    acks_.append("PUB ").append(message.reply_subject).append(" 0\r\n\r\n");
    pending_.Add();
    if (!tuning_.push) --requested_;
  }

  void SendAcks() {
    deliveries_.Send(acks_);
    acks_.clear();
    pending_.Clear();
  }

  const Run& run_;
  const Tuning& tuning_;
  Tally& tally_;
  const std::string id_;
  Client deliveries_;
  Client control_;
  PendingAcks pending_;
  std::string acks_;
  std::uint64_t requested_ = 0;  // Pulled, but not yet delivered.
};

[[noreturn]] void Main(int argc, char** argv) {
  CommandLine flags(
      "Load for NATS JetStream: file storage, asynchronous publish (a batch is that many\n"
      "pipelined messages), a durable consumer per subscription, pipelined acks.");
  Tuning tuning;
  flags.Add("--retention", tuning.retention, "Stream retention: limits, interest or workqueue");
  flags.Add("--push", tuning.push, "Push consumers in place of pull consumers");
  flags.Add("--ack-all", tuning.ack_all, "One cumulative ack per batch, not one per message");
  Run run(ParseOptions(flags, argc, argv));

  if (run.options().publishes) CreateStreamAndConsumers(run.options(), tuning);
  Publisher publisher(run);
  DriveSockets(run, publisher, [&](std::uint64_t subscription) {
    return std::make_unique<Consumer>(run, tuning, subscription);
  });
}

}  // namespace
}  // namespace tidings::bench::nats

int main(int argc, char** argv) { tidings::bench::nats::Main(argc, argv); }
