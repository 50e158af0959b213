// Publishes an order and receives it. Start a broker first: tidingsd --dev

#include <tidings/admin.h>
#include <tidings/client.h>

#include <iostream>

absl::Status PublishAndReceive(const tidings::Client& client) {
  tidings::Publisher orders = client.MakePublisher("orders");
  const absl::StatusOr<tidings::MessageId> id = orders.Publish({.data = "2 x tea"}).get();
  if (!id.ok()) return id.status();

  std::stop_source stop;
  return client.MakeSubscriber("billing").Receive(stop.get_token(), [&](tidings::Delivery order) {
    std::cout << order.message().data() << '\n';
    std::move(order).Ack();
    stop.request_stop();
  });
}

int main() {
  const tidings::Client client({.project = "shop"});
  const tidings::Admin admin = client.MakeAdmin();
  absl::Status status = admin.CreateTopic({.name = "orders"}).status();
  if (status.ok() || absl::IsAlreadyExists(status)) {
    status = admin.CreateSubscription({.name = "billing", .topic = "orders"}).status();
  }
  if (status.ok() || absl::IsAlreadyExists(status)) status = PublishAndReceive(client);
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
