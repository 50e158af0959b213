// Google's C++ client under remote control. remote-client.js describes the commands and reports.
#include <google/cloud/pubsub/options.h>
#include <google/cloud/pubsub/publisher.h>
#include <google/cloud/pubsub/subscriber.h>

#include <initializer_list>
#include <iostream>
#include <map>
#include <mutex>
#include <string>

namespace {

namespace cloud = google::cloud;
namespace pubsub = google::cloud::pubsub;

void Report(std::string line, std::initializer_list<std::string> words) {
  for (const std::string& word : words) line += ' ' + word;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::cout << line << std::endl;
}

// The deliveries that wait for a command. Thread-safe.
class Deliveries {
 public:
  void Add(const pubsub::Message& message, pubsub::ExactlyOnceAckHandler handler) {
    const std::lock_guard lock(mutex_);
    const std::string handle = std::to_string(count_++);
    Report("message", {handle, message.ordering_key(), std::string(message.data()),
                       std::to_string(handler.delivery_attempt())});
    handlers_.emplace(handle, std::move(handler));
  }

  pubsub::ExactlyOnceAckHandler Take(const std::string& handle) {
    const std::lock_guard lock(mutex_);
    return std::move(handlers_.extract(handle).mapped());
  }

 private:
  std::mutex mutex_;
  int count_ = 0;
  std::map<std::string, pubsub::ExactlyOnceAckHandler> handlers_;
};

void Publish(pubsub::Publisher& publisher, const std::string& key, const std::string& text) {
  publisher.Publish(pubsub::MessageBuilder().SetOrderingKey(key).SetData(text).Build())
      .then([text](cloud::future<cloud::StatusOr<std::string>> id) {
        Report("published", {text, cloud::StatusCodeToString(id.get().status().code())});
      });
}

void ReportWhenSettled(const std::string& handle, cloud::future<cloud::Status> outcome) {
  outcome.then([handle](cloud::future<cloud::Status> status) {
    Report("settled", {handle, cloud::StatusCodeToString(status.get().code())});
  });
}

}  // namespace

int main(int argc, char* argv[]) {
  if (argc != 4) {
    std::cerr << "usage: client PROJECT TOPIC SUBSCRIPTION\n";
    return 2;
  }
  std::cin.tie(nullptr);  // Reading must not flush what other threads write.
  pubsub::Publisher publisher(pubsub::MakePublisherConnection(
      pubsub::Topic(argv[1], argv[2]), cloud::Options().set<pubsub::MessageOrderingOption>(true)));
  // A delivery counts against the concurrency until it is settled.
  pubsub::Subscriber subscriber(
      pubsub::MakeSubscriberConnection(pubsub::Subscription(argv[1], argv[3]),
                                       cloud::Options().set<pubsub::MaxConcurrencyOption>(100)));
  Deliveries deliveries;
  cloud::future<cloud::Status> session = subscriber.Subscribe(
      [&](const pubsub::Message& message, pubsub::ExactlyOnceAckHandler handler) {
        deliveries.Add(message, std::move(handler));
      });

  for (std::string command, operand, text; std::cin >> command >> operand;) {
    if (command == "publish" && std::cin >> text) {
      Publish(publisher, operand, text);
    } else if (command == "ack") {
      ReportWhenSettled(operand, deliveries.Take(operand).ack());
    } else if (command == "nack") {
      ReportWhenSettled(operand, deliveries.Take(operand).nack());
    } else {
      std::cerr << "unknown command " << command << '\n';
      return 2;
    }
  }

  session.cancel();
  const cloud::Status status = session.get();
  if (!status.ok()) std::cerr << "the subscriber failed: " << status << '\n';
  return status.ok() ? 0 : 1;
}
