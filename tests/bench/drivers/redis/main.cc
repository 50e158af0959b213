// The Redis and Valkey Streams driver. It speaks RESP itself, to leave the CPU to the server.

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/load/pending_acks.h"
#include "tests/bench/drivers/load/socket_driver.h"
#include "tests/bench/drivers/redis/client.h"

namespace tidings::bench::redis {
namespace {

using namespace std::chrono_literals;

struct Tuning {
  std::uint64_t connections = 1;
  bool transactions = false;
  bool trim = false;
};

void CreateGroups(const Options& options) {
  Client client(options);
  for (std::uint64_t i = 0; i < options.subscriptions; ++i) {
    client.Send(
        Command({"XGROUP", "CREATE", options.name, options.SubscriptionName(i), "0", "MKSTREAM"}));
    client.ReadStatus();
  }
}

// The server reads little from each client between syncs. So requests go round several
// connections, and a batch can be a transaction, which is written only at its EXEC.
class Publisher final : public SocketPublisher {
 public:
  Publisher(const Run& run, const Tuning& tuning)
      : options_(run.options()),
        payloads_(run.payloads()),
        trims_(tuning.trim && options_.consumes && !options_.open_loop()),
        batch_prefix_(tuning.transactions ? Command({"MULTI"}) : ""),
        batch_suffix_(tuning.transactions ? Command({"EXEC"}) : ""),
        message_prefix_(fmt::format("{}${}\r\n", Command({"XADD", options_.name, "*", "d"}, 1),
                                    options_.payload_bytes)),
        // Publishing is at most max_lag ahead of delivery, and acks trail by under two windows.
        trim_(Command({"XTRIM", options_.name, "MAXLEN", "~",
                       fmt::to_string(options_.max_lag + 2 * options_.window)})) {
    while (clients_.size() < std::max<std::uint64_t>(tuning.connections, 1)) {
      polls_.push_back({.fd = clients_.emplace_back(options_).descriptor(), .events = POLLIN});
    }
  }

  void Queue(const Batch& batch) override {
    std::string& out = clients_[batches_++ % clients_.size()].output();
    out += batch_prefix_;
    for (std::uint64_t i = 0; i < batch.size; ++i) {
      out += message_prefix_;
      payloads_.Append(batch.Header(i), out);
      out += kLineEnd;
    }
    out += batch_suffix_;

    untrimmed_ += batch.size;
    if (trims_ && untrimmed_ >= options_.max_lag / kTrimsPerLag) {
      out += trim_;
      untrimmed_ = 0;
    }
  }

  void Flush() override {
    for (Client& client : clients_) client.Flush();
  }

  std::uint64_t AwaitConfirms(std::chrono::milliseconds patience) override {
    if (poll(polls_.data(), polls_.size(), static_cast<int>(patience.count())) <= 0) return 0;
    std::uint64_t confirmed = 0;
    for (std::size_t i = 0; i < clients_.size(); ++i) {
      if (polls_[i].revents != 0) confirmed += CountEntryIds(clients_[i]);
    }
    return confirmed;
  }

 private:
  static constexpr std::uint64_t kTrimsPerLag = 16;

  // Reads the replies that have arrived. Only XADD's are bulk strings.
  static std::uint64_t CountEntryIds(Client& client) {
    std::uint64_t ids = 0;
    do {
      const std::string_view line = client.ReadLine();
      if (line.starts_with('$')) {
        client.ReadLine();
        ++ids;
      } else if (line.find_first_of("+*:") != 0) {
        Fail("XADD: {}", line);
      }
    } while (client.HasBufferedInput());
    return ids;
  }

  const Options& options_;
  const Payloads& payloads_;
  const bool trims_;
  const std::string batch_prefix_;
  const std::string batch_suffix_;
  const std::string message_prefix_;
  const std::string trim_;
  std::deque<Client> clients_;
  std::vector<pollfd> polls_;
  std::uint64_t batches_ = 0;
  std::uint64_t untrimmed_ = 0;
};

class Consumer final : public SocketConsumer {
 public:
  Consumer(Run& run, std::uint64_t subscription)
      : run_(run),
        options_(run.options()),
        tally_(run.tally(subscription)),
        group_(options_.SubscriptionName(subscription)),
        reader_(options_),
        acker_(options_),
        pending_(options_) {}

  void ConsumeAll() override {
    const std::string read_group =
        Command({"XREADGROUP", "GROUP", group_, "c", "COUNT", fmt::to_string(options_.window / 2),
                 "BLOCK", "10", "STREAMS", options_.name, ">"});
    reader_.Send(read_group);
    while (!run_.ReceivedAll(tally_)) {
      if (!reader_.AwaitInput(kPatience)) continue;
      reader_.Send(read_group);  // The next read is on its way while this reply is parsed.
      ReceiveEntries();
      if (pending_.Overdue()) SendAcks();
      while (unanswered_acks_ > options_.window ||
             (unanswered_acks_ > 0 && acker_.AwaitInput(0ms))) {
        unanswered_acks_ -= acker_.ReadInteger();
      }
    }
    if (!pending_.empty()) SendAcks();
    while (unanswered_acks_ > 0) unanswered_acks_ -= acker_.ReadInteger();
  }

 private:
  // The reply is null, or [[stream, [[id, [field, payload]], ...]]].
  void ReceiveEntries() {
    if (reader_.ReadArraySize() == 0) return;
    reader_.ReadArraySize();
    reader_.ReadBulkString();
    for (std::uint64_t entries = reader_.ReadArraySize(); entries > 0; --entries) {
      reader_.ReadArraySize();
      AppendBulkString(ids_, reader_.ReadBulkString());
      reader_.ReadArraySize();
      reader_.ReadBulkString();
      run_.Receive(tally_, reader_.ReadBulkString());
      pending_.Add();
      if (pending_.full()) SendAcks();
    }
  }

  void SendAcks() {
    const std::uint64_t acks = pending_.Clear();
    acker_.output() += Command({"XACK", options_.name, group_}, acks);
    acker_.Send(ids_);
    ids_.clear();
    unanswered_acks_ += acks;
  }

  const Run& run_;
  const Options& options_;
  Tally& tally_;
  const std::string group_;
  Client reader_;
  Client acker_;
  PendingAcks pending_;
  std::string ids_;
  std::uint64_t unanswered_acks_ = 0;
};

[[noreturn]] void Main(int argc, char** argv) {
  CommandLine flags(
      "Load for Redis or Valkey Streams: pipelined XADD, a consumer group per subscription,\n"
      "blocking XREADGROUP and batched XACK.");
  Tuning tuning;
  flags.Add("--conns", tuning.connections, "Publisher connections");
  flags.Add("--multi", tuning.transactions, "Wrap each batch in MULTI and EXEC");
  flags.Add("--trim", tuning.trim, "Closed loop: XTRIM acked entries, so that memory is reused");
  Run run(ParseOptions(flags, argc, argv));

  if (run.options().publishes) CreateGroups(run.options());
  Publisher publisher(run, tuning);
  DriveSockets(run, publisher, [&](std::uint64_t subscription) {
    return std::make_unique<Consumer>(run, subscription);
  });
}

}  // namespace
}  // namespace tidings::bench::redis

int main(int argc, char** argv) { tidings::bench::redis::Main(argc, argv); }
