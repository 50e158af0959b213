// The RabbitMQ driver, for quorum queues.

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/load/pending_acks.h"
#include "tests/bench/drivers/load/socket_driver.h"
#include "tests/bench/drivers/rabbit/client.h"
#include "tests/bench/drivers/rabbit/frames.h"

namespace tidings::bench::rabbit {
namespace {

std::string MessagePrefix(const Options& options, std::uint64_t topic, std::size_t size) {
  // The default exchange is the cheapest route to a lone queue.
  if (options.subscriptions == 1)
    return PublishPrefix("", options.SubscriptionName(0, topic), size);
  return PublishPrefix(options.TopicName(topic), "", size);
}

class Publisher final : public SocketPublisher {
 public:
  explicit Publisher(const Run& run)
      : options_(run.options()),
        payloads_(run.payloads()),
        client_(options_),
        confirmed_tags_(options_.count + 1) {
    if (!options_.publishes) return;
    for (std::uint64_t topic = 0; topic < options_.topics; ++topic) {
      client_.DeclareFanoutExchange(options_.TopicName(topic));
      for (std::uint64_t i = 0; i < options_.subscriptions; ++i) {
        client_.DeclareQuorumQueue(options_.SubscriptionName(i, topic), options_.TopicName(topic));
      }
      prefixes_.push_back(payloads_.ForEachSize(
          [&](std::size_t size) { return MessagePrefix(options_, topic, size); }));
    }
    client_.EnableConfirms();
  }

  void Queue(const Batch& batch) override {
    std::string& out = client_.output();
    const std::vector<std::string>& prefixes = prefixes_[options_.TopicOf(batch.first)];
    for (std::uint64_t i = 0; i < batch.size; ++i) {
      out += prefixes[payloads_.SizeIndex(batch.first + i)];
      const std::size_t start = out.size();
      payloads_.Append(batch.Header(i), out);
      FinishPayload(out, start);
    }
  }

  void Flush() override { client_.Flush(); }

  std::uint64_t AwaitConfirms(std::chrono::milliseconds patience) override {
    std::uint64_t confirmed = 0;
    while ((confirmed == 0 || client_.HasBufferedInput()) && client_.AwaitInput(patience)) {
      const Frame frame = ReadFrame(client_);
      if (frame.method == AMQP_BASIC_ACK_METHOD) confirmed += Record(ParseConfirm(frame));
    }
    return confirmed;
  }

 private:
  // Returns how many messages `confirm` is the first to cover.
  std::uint64_t Record(Confirm confirm) {
    if (confirm.tag >= confirmed_tags_.size()) Fail("message {} was never sent", confirm.tag);
    std::uint64_t news = 0;
    const std::uint64_t first = confirm.covers_earlier ? first_uncovered_tag_ : confirm.tag;
    for (std::uint64_t tag = first; tag <= confirm.tag; ++tag) {
      if (!confirmed_tags_[tag]) ++news;
      confirmed_tags_[tag] = true;
    }
    if (confirm.covers_earlier) first_uncovered_tag_ = std::max(first, confirm.tag + 1);
    return news;
  }

  const Options& options_;
  const Payloads& payloads_;
  std::vector<std::vector<std::string>> prefixes_;  // By topic, then size.
  Client client_;
  std::vector<bool> confirmed_tags_;
  std::uint64_t first_uncovered_tag_ = 1;
};

class Consumer final : public SocketConsumer {
 public:
  Consumer(Run& run, std::uint64_t subscription)
      : run_(run),
        tally_(run.tally(subscription)),
        client_(run.options()),
        pending_(run.options()) {
    client_.SetPrefetch(run.options().window);
    for (std::uint64_t topic = 0; topic < run.options().topics; ++topic) {
      client_.Call(ConsumeFrame(run.options().SubscriptionName(subscription, topic), topic),
                   AMQP_BASIC_CONSUME_OK_METHOD);
    }
  }

  void ConsumeAll() override {
    while (!run_.ReceivedAll(tally_)) {
      if (client_.AwaitInput(Patience(pending_))) Receive(ReadFrame(client_));
      if (pending_.full() || (!client_.HasBufferedInput() && pending_.Overdue())) SendAck();
    }
    if (!pending_.empty()) SendAck();
    // Acks get no answer, but the answer to this follows them.
    client_.Call(CancelFrame(0), AMQP_BASIC_CANCEL_OK_METHOD);
  }

 private:
  void Receive(const Frame& frame) {
    if (frame.method == AMQP_BASIC_DELIVER_METHOD) announced_tag_ = ParseDeliveryTag(frame);
    if (frame.type == AMQP_FRAME_HEADER) announced_size_ = ParsePayloadSize(frame);
    if (frame.type != AMQP_FRAME_BODY) return;
    const std::string_view payload =
        frame.body.size() == announced_size_ ? frame.body : pieces_.append(frame.body);
    if (payload.size() < announced_size_) return;
    run_.Receive(tally_, payload);
    pieces_.clear();
    received_tag_ = announced_tag_;
    pending_.Add();
  }

  void SendAck() {
    client_.Send(AckUpToFrame(received_tag_));
    pending_.Clear();
  }

  const Run& run_;
  Tally& tally_;
  Client client_;
  PendingAcks pending_;
  std::uint64_t announced_tag_ = 0;  // Its payload may be yet to come.
  std::uint64_t announced_size_ = 0;
  std::string pieces_;  // Of a payload in several frames.
  std::uint64_t received_tag_ = 0;
};

[[noreturn]] void Main(int argc, char** argv) {
  CommandLine flags(
      "Load for RabbitMQ: a quorum queue per subscription, publisher confirms (a batch is that\n"
      "many pipelined messages), cumulative manual acks. --window is the prefetch count.");
  Run run(ParseOptions(flags, argc, argv));

  Publisher publisher(run);
  DriveSockets(run, publisher, [&](std::uint64_t subscription) {
    return std::make_unique<Consumer>(run, subscription);
  });
}

}  // namespace
}  // namespace tidings::bench::rabbit

int main(int argc, char** argv) { tidings::bench::rabbit::Main(argc, argv); }
