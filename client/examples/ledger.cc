// Books payments in order for each account, and each exactly once. Start a new broker first:
// tidingsd --dev

#include <tidings/admin.h>
#include <tidings/client.h>

#include <iostream>
#include <map>
#include <string>

constexpr int kPayments = 1000;

absl::Status CreateResources(const tidings::Admin& admin) {
  if (const auto topic = admin.CreateTopic({.name = "payments"}); !topic.ok())
    return topic.status();
  return admin
      .CreateSubscription({.name = "ledger",
                           .topic = "payments",
                           .enable_message_ordering = true,
                           .enable_exactly_once_delivery = true})
      .status();
}

// Nothing waits for a single message. Flush() waits for them all, and reports the first failure.
absl::Status PublishPayments(tidings::Publisher payments) {
  for (int cents = 1; cents <= kPayments; ++cents) {
    payments.Publish(
        {.data = std::to_string(cents), .ordering_key = cents % 2 == 0 ? "ada" : "bob"});
  }
  return payments.Flush();
}

absl::Status BookPayments(tidings::Subscriber ledger) {
  std::map<std::string, int> balances;
  for (std::size_t booked = 0; booked < kPayments;) {
    absl::StatusOr<std::vector<tidings::Delivery>> batch = ledger.Pull({.max_messages = 100});
    if (!batch.ok()) return batch.status();
    // Once the acks are confirmed, these messages never come again.
    if (absl::Status acked = tidings::AckAll(*batch).get(); !acked.ok()) return acked;
    for (const tidings::Delivery& delivery : *batch) {
      const tidings::Message payment = delivery.message().ToMessage();
      balances[payment.ordering_key] += std::stoi(payment.data);
    }
    booked += batch->size();
  }
  for (const auto& [account, cents] : balances) std::cout << account << ": " << cents << '\n';
  return absl::OkStatus();
}

int main() {
  const tidings::Client client({.project = "bank"});
  absl::Status status = CreateResources(client.MakeAdmin());
  if (status.ok()) status = PublishPayments(client.MakePublisher("payments"));
  if (status.ok()) status = BookPayments(client.MakeSubscriber("ledger"));
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
