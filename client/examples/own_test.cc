// A test of your own code against a broker that it starts for itself. It runs $TIDINGSD, or else
// the tidingsd on PATH.

#include <tidings/admin.h>
#include <tidings/client.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <stdexcept>
#include <string>

// The code under test.
absl::Status PlaceOrder(tidings::Publisher& orders, const std::string& item, bool is_urgent) {
  return orders.Publish({.data = item, .attributes = {{"urgent", is_urgent ? "yes" : "no"}}})
      .get()
      .status();
}

// A broker in memory, on a free port.
class DevBroker {
 public:
  DevBroker()
      : output_(::popen(R"(echo pid=$$; exec "${TIDINGSD:-tidingsd}" --dev --listen 127.0.0.1:0)",
                        "r")),
        pid_(std::stoi(AwaitValue("pid="))),
        endpoint_(AwaitValue("PUBSUB_EMULATOR_HOST=")) {}
  DevBroker(const DevBroker&) = delete;
  DevBroker& operator=(const DevBroker&) = delete;
  ~DevBroker() {
    ::kill(pid_, SIGTERM);
    ::pclose(output_);
  }

  // The broker prints it once it serves.
  const std::string& endpoint() const { return endpoint_; }

 private:
  std::string AwaitValue(const std::string& name) {
    for (char buffer[256]; output_ != nullptr && std::fgets(buffer, sizeof buffer, output_);) {
      const std::string line(buffer);
      if (const std::size_t at = line.find(name); at != std::string::npos) {
        return line.substr(at + name.size(), line.size() - at - name.size() - 1);
      }
    }
    throw std::runtime_error("tidingsd did not start");
  }

  std::FILE* output_;
  int pid_;
  std::string endpoint_;
};

// These stand in for your test framework's assertions.
void Expect(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}
void Expect(bool holds, const char* claim) {
  if (!holds) throw std::runtime_error(claim);
}

void UrgentOrdersReachTheCourier() {
  const DevBroker broker;
  const tidings::Client client({.endpoint = broker.endpoint(), .project = "test"});
  const tidings::Admin admin = client.MakeAdmin();
  Expect(admin.CreateTopic({.name = "orders"}).status());
  Expect(admin
             .CreateSubscription(
                 {.name = "courier", .topic = "orders", .filter = R"(attributes.urgent = "yes")"})
             .status());

  tidings::Publisher orders = client.MakePublisher("orders");
  Expect(PlaceOrder(orders, "tea", false));
  Expect(PlaceOrder(orders, "ice", true));

  const auto pulled = client.MakeSubscriber("courier").Pull();
  Expect(pulled.status());
  Expect(pulled->size() == 1 && pulled->front().message().data() == "ice",
         "the courier should get the ice, and nothing else");
}

int main() {
  try {
    UrgentOrdersReachTheCourier();
  } catch (const std::exception& failure) {
    std::cerr << "FAILED: " << failure.what() << '\n';
    return 1;
  }
  std::cout << "passed\n";
}
