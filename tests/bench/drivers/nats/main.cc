// The NATS JetStream driver. It speaks the protocol itself, to leave the CPU to the server.

#include <fmt/core.h>

#include <memory>
#include <string>
#include <thread>
#include <vector>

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

// Two runs that share a server have names that start differently. More letters would cost it time.
std::string Inbox(const Options& options, std::string_view use) {
  return fmt::format("{}{}", options.name.front(), use);
}

std::string DeliveryInbox(const Options& options, std::uint64_t subscription) {
  return Inbox(options, fmt::format("c{}", subscription));
}

void CreateStreamAndConsumers(Client& client, const Options& options, const Tuning& tuning,
                              std::uint64_t topic) {
  const std::string stream = options.TopicName(topic);
  client.CallJetStream(
      fmt::format("STREAM.CREATE.{}", stream),
      fmt::format(R"({{"name":"{0}","subjects":["{0}"],"storage":"file","retention":"{1}"}})",
                  stream, tuning.retention));
  for (std::uint64_t i = 0; i < options.subscriptions; ++i) {
    const std::string name = options.SubscriptionName(i);
    const std::string push_to =
        tuning.push ? fmt::format(R"("deliver_subject":"{}",)", DeliveryInbox(options, i)) : "";
    client.CallJetStream(
        fmt::format("CONSUMER.DURABLE.CREATE.{}.{}", stream, name),
        fmt::format(R"({{"stream_name":"{}","config":{{"durable_name":"{}","deliver_policy":"all",)"
                    R"("ack_policy":"{}",{}"ack_wait":60000000000,"max_ack_pending":{}}}}})",
                    stream, name, tuning.ack_all ? "all" : "explicit", push_to,
                    tuning.push ? options.window : 2 * options.window));
  }
}

class Publisher final : public SocketPublisher {
 public:
  explicit Publisher(const Run& run)
      : options_(run.options()),
        payloads_(run.payloads()),
        client_(options_, Inbox(options_, "p")) {
    for (std::uint64_t topic = 0; topic < options_.topics; ++topic) {
      prefixes_.push_back(payloads_.ForEachSize([&](std::size_t size) {
        return fmt::format("PUB {} {} {}\r\n", options_.TopicName(topic), Inbox(options_, "p"),
                           size);
      }));
    }
  }

  void Queue(const Batch& batch) override {
    std::string& out = client_.output();
    const std::vector<std::string>& prefixes = prefixes_[options_.TopicOf(batch.first)];
    for (std::uint64_t i = 0; i < batch.size; ++i) {
      out += prefixes[payloads_.SizeIndex(batch.first + i)];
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
  const Options& options_;
  const Payloads& payloads_;
  Client client_;
  std::vector<std::vector<std::string>> prefixes_;  // By topic, then size.
};

class Consumer final : public SocketConsumer {
 public:
  Consumer(Run& run, const Tuning& tuning, std::uint64_t subscription)
      : run_(run),
        tuning_(tuning),
        tally_(run.tally(subscription)),
        name_(run.options().SubscriptionName(subscription)),
        deliveries_(run.options(), DeliveryInbox(run.options(), subscription)),
        control_(run.options(), Inbox(run.options(), fmt::format("i{}", subscription))),
        pending_(run.options()),
        acks_(run.options().topics) {}

  void ConsumeAll() override {
    Describe();  // Waits until a restarted server has loaded the consumer.
    while (!run_.ReceivedAll(tally_)) {
      if (!tuning_.push) PullUpToWindow();
      if (const std::optional<Message> message = deliveries_.Next(Patience(pending_))) {
        Receive(*message);
      }
      if (pending_.full() || (!deliveries_.HasBufferedInput() && pending_.Overdue())) SendAcks();
    }
    SendAcks();
    // Acks get no answer, so ask until the server has applied those of the last topic.
    while (Describe().find(R"("num_ack_pending":0,)") == std::string::npos) {
      std::this_thread::sleep_for(kRetryInterval);
    }
  }

 private:
  std::string Id() const { return fmt::format("{}.{}", run_.options().TopicName(topic_), name_); }
  std::string Describe() { return control_.CallJetStream(fmt::format("CONSUMER.INFO.{}", Id())); }

  void PullUpToWindow() {
    const std::uint64_t window = run_.options().window;
    const std::uint64_t batch = (window + 3) / 4;
    for (; requested_ + batch <= window; requested_ += batch) {
      deliveries_.Request(fmt::format("$JS.API.CONSUMER.MSG.NEXT.{}", Id()),
                          fmt::format(R"({{"batch":{}}})", batch));
    }
  }

  void Receive(const Message& message) {
    if (message.is_status) Fail("pull: {}", message.body);
    const std::optional<std::uint64_t> sequence = run_.Receive(tally_, message.body);
    if (sequence && acks_.size() > 1) topic_ = run_.options().TopicOf(*sequence);
    std::string& acks = acks_[topic_];
    if (acks.empty()) topics_to_ack_.push_back(topic_);
    if (tuning_.ack_all && sequence) acks.clear();  // The newest ack covers the earlier ones.
    acks.append("PUB ").append(message.reply_subject).append(" 0\r\n\r\n");
    pending_.Add();
    if (!tuning_.push) --requested_;
  }

  void SendAcks() {
    for (const std::uint64_t topic : topics_to_ack_) {
      deliveries_.output() += acks_[topic];
      acks_[topic].clear();
    }
    topics_to_ack_.clear();
    deliveries_.Flush();
    pending_.Clear();
  }

  const Run& run_;
  const Tuning& tuning_;
  Tally& tally_;
  const std::string name_;
  Client deliveries_;
  Client control_;
  PendingAcks pending_;
  std::vector<std::string> acks_;  // By topic.
  std::vector<std::uint64_t> topics_to_ack_;
  std::uint64_t topic_ = 0;      // Of the latest delivery.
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

  const Options& options = run.options();
  if (options.topics > 1 && !tuning.push) Fail("--topics needs --push");
  if (options.publishes) {
    Client client(options, Inbox(options, "setup"));
    for (std::uint64_t topic = 0; topic < options.topics; ++topic) {
      CreateStreamAndConsumers(client, options, tuning, topic);
    }
  }
  Publisher publisher(run);
  DriveSockets(run, publisher, [&](std::uint64_t subscription) {
    return std::make_unique<Consumer>(run, tuning, subscription);
  });
}

}  // namespace
}  // namespace tidings::bench::nats

int main(int argc, char** argv) { tidings::bench::nats::Main(argc, argv); }
