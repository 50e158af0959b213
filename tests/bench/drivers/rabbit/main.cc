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

std::string MessagePrefix(const Options& options) {
  if (options.payload_bytes > kMaxPayloadBytes) {
    Fail("--size must fit one AMQP frame: use at most {}", kMaxPayloadBytes);
  }
  // The default exchange is the cheapest route to a lone queue.
  if (options.subscriptions == 1) {
    return PublishPrefix("", options.SubscriptionName(0), options.payload_bytes);
  }
  return PublishPrefix(options.name, "", options.payload_bytes);
}

class Publisher final : public SocketPublisher {
 public:
  explicit Publisher(const Run& run)
      : payloads_(run.payloads()),
        prefix_(MessagePrefix(run.options())),
        client_(run.options()),
        confirmed_tags_(run.options().count + 1) {
    const Options& options = run.options();
    if (!options.publishes) return;
    client_.DeclareFanoutExchange(options.name);
    for (std::uint64_t i = 0; i < options.subscriptions; ++i) {
      client_.DeclareQuorumQueue(options.SubscriptionName(i), options.name);
    }
    client_.EnableConfirms();
  }

  void Queue(const Batch& batch) override {
    std::string& out = client_.output();
    for (std::uint64_t i = 0; i < batch.size; ++i) {
      out += prefix_;
      payloads_.Append(batch.Header(i), out);
      out += kFrameEnd;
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

  const Payloads& payloads_;
  const std::string prefix_;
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
    client_.Call(ConsumeFrame(run.options().SubscriptionName(subscription)),
                 AMQP_BASIC_CONSUME_OK_METHOD);
  }

  void ConsumeAll() override {
    while (!run_.ReceivedAll(tally_)) {
      if (client_.AwaitInput(kPatience)) Receive(ReadFrame(client_));
      if (pending_.full() || (!client_.HasBufferedInput() && pending_.Overdue())) SendAck();
    }
    if (!pending_.empty()) SendAck();
    // Acks get no answer, but the answer to this follows them.
    client_.Call(CancelFrame(), AMQP_BASIC_CANCEL_OK_METHOD);
  }

 private:
  void Receive(const Frame& frame) {
    if (frame.method == AMQP_BASIC_DELIVER_METHOD) announced_tag_ = ParseDeliveryTag(frame);
    if (frame.type != AMQP_FRAME_BODY) return;
    run_.Receive(tally_, frame.body);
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
