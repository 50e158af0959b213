// The Redis and Valkey Streams driver. It speaks RESP itself, to leave the CPU to the server.

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <string>
#include <utility>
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
  for (std::uint64_t topic = 0; topic < options.topics; ++topic) {
    for (std::uint64_t i = 0; i < options.subscriptions; ++i) {
      client.Send(Command({"XGROUP", "CREATE", options.TopicName(topic),
                           options.SubscriptionName(i), "0", "MKSTREAM"}));
      client.ReadStatus();
    }
  }
}

// How many entries a stream must keep. Publishing is at most max_lag ahead of delivery, and acks
// trail by under two windows. Many streams share that lag about evenly, as each read covers all.
std::uint64_t EntriesToKeep(const Options& options) {
  const std::uint64_t in_all = options.max_lag + 2 * options.window;
  return std::min(in_all, 4 * (in_all / options.topics + options.batch));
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
        batch_suffix_(tuning.transactions ? Command({"EXEC"}) : "") {
    for (std::uint64_t topic = 0; topic < options_.topics; ++topic) {
      const std::string name = options_.TopicName(topic);
      streams_.push_back(
          {.prefixes = payloads_.ForEachSize([&](std::size_t size) {
             return fmt::format("{}${}\r\n", Command({"XADD", name, "*", "d"}, 1), size);
           }),
           .trim =
               Command({"XTRIM", name, "MAXLEN", "~", fmt::to_string(EntriesToKeep(options_))})});
    }
    while (clients_.size() < std::max<std::uint64_t>(tuning.connections, 1)) {
      polls_.push_back({.fd = clients_.emplace_back(options_).descriptor(), .events = POLLIN});
    }
  }

  void Queue(const Batch& batch) override {
    std::string& out = clients_[batches_++ % clients_.size()].output();
    Stream& stream = streams_[options_.TopicOf(batch.first)];
    out += batch_prefix_;
    for (std::uint64_t i = 0; i < batch.size; ++i) {
      out += stream.prefixes[payloads_.SizeIndex(batch.first + i)];
      payloads_.Append(batch.Header(i), out);
      out += kLineEnd;
    }
    out += batch_suffix_;

    stream.untrimmed += batch.size;
    if (trims_ && stream.untrimmed >= options_.max_lag / kTrimsPerLag) {
      out += stream.trim;
      stream.untrimmed = 0;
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
  struct Stream {
    std::vector<std::string> prefixes;  // By size.
    std::string trim;
    std::uint64_t untrimmed = 0;
  };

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
  std::vector<Stream> streams_;
  std::deque<Client> clients_;
  std::vector<pollfd> polls_;
  std::uint64_t batches_ = 0;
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
    const std::string read_group = ReadCommand();
    reader_.Send(read_group);
    while (!run_.ReceivedAll(tally_)) {
      if (!reader_.AwaitInput(Patience(pending_))) {
        if (pending_.Overdue()) SendAcks();
        continue;
      }
      reader_.Send(read_group);  // The next read is on its way while this reply is parsed.
      for (std::uint64_t streams = reader_.ReadArraySize(); streams > 0; --streams) {
        ReceiveEntries();
      }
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
  std::string ReadCommand() const {
    std::string command =
        Command({"XREADGROUP", "GROUP", group_, "c", "COUNT", fmt::to_string(options_.window / 2),
                 "BLOCK", fmt::to_string(10 * options_.subscriptions), "STREAMS"},
                2 * options_.topics);
    for (std::uint64_t i = 0; i < 2 * options_.topics; ++i) {
      AppendBulkString(command, i < options_.topics ? options_.TopicName(i) : ">");
    }
    return command;
  }

  // Reads [stream, [[id, [field, payload]], ...]].
  void ReceiveEntries() {
    reader_.ReadArraySize();
    if (const std::string_view stream = reader_.ReadBulkString(); stream != stream_) {
      QueueAck();
      stream_ = stream;
    }
    for (std::uint64_t entries = reader_.ReadArraySize(); entries > 0; --entries) {
      reader_.ReadArraySize();
      AppendBulkString(ids_, reader_.ReadBulkString());
      reader_.ReadArraySize();
      reader_.ReadBulkString();
      run_.Receive(tally_, reader_.ReadBulkString());
      ++id_count_;
      pending_.Add();
      if (pending_.full()) SendAcks();
    }
  }

  void QueueAck() {
    if (id_count_ == 0) return;
    acker_.output() += Command({"XACK", stream_, group_}, std::exchange(id_count_, 0));
    acker_.output() += ids_;
    ids_.clear();
  }

  void SendAcks() {
    QueueAck();
    acker_.Flush();
    unanswered_acks_ += pending_.Clear();
  }

  const Run& run_;
  const Options& options_;
  Tally& tally_;
  const std::string group_;
  Client reader_;
  Client acker_;
  PendingAcks pending_;
  std::string stream_;  // The one that ids_ are of.
  std::string ids_;
  std::uint64_t id_count_ = 0;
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
