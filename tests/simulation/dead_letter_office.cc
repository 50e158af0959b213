#include "tests/simulation/dead_letter_office.h"

namespace tidings::simulation {
namespace {

constexpr auto kIgnore = [](const auto&) {};

}  // namespace

DeadLetterOffice::DeadLetterOffice(Stage& stage) : stage_(stage) {
  while (!is_open()) Cycle();
}

void DeadLetterOffice::Cycle() {
  Admin& admin = stage_.broker().admin();
  if (is_open()) {
    DeleteTopic();
  } else if (!std::exchange(has_topic_, true)) {
    pubsub::Topic topic;
    topic.set_name(kDeadLetterTopic);
    admin.CreateTopic(topic, stage_.Expect("create the dead-letter topic", kIgnore));
  } else {
    pubsub::Subscription reader;
    reader.set_name(fmt::format("projects/sim/subscriptions/reader-{}", readers_.size()));
    reader.set_topic(kDeadLetterTopic);
    reader.mutable_message_retention_duration()->set_seconds(31 * 24 * 3600);
    admin.CreateSubscription(
        reader, stage_.Expect("subscribe to dead letters", [this](const auto& made) {
          readers_.push_back({stage_.broker().FindSubscription(made->name()).value()});
          has_reader_ = true;
          Listen();
        }));
  }
  stage_.Settle();
}

void DeadLetterOffice::Listen() {
  for (Reader& reader : readers_) {
    if (reader.session) continue;
    reader.session = stage_.broker().AddConsumer(
        reader.record,
        {.limit = {Amount::kUnlimited, Amount::kUnlimited},
         .deliver = [this, &reader](const Delivery& delivery) { OnDelivery(reader, delivery); },
         .ended = [&reader](const absl::Status&) { reader.session.reset(); }});
  }
}

void DeadLetterOffice::ReportArrivals() {
  for (const pubsub::PubsubMessage& letter : std::exchange(arrivals_, {})) {
    const Origin origin = OriginOf(letter);
    const std::string source = AttributeOf(letter, "CloudPubSubDeadLetterSourceSubscription");
    const int count = std::stoi(AttributeOf(letter, "CloudPubSubDeadLetterSourceDeliveryCount"));
    stage_.report.Note("  #{} has arrived from {} after {} attempts", origin.message, source,
                       count);
    TopicModel& topic = stage_.topics.at(origin.topic).model;
    bool has_cause = false;
    for (SubscriptionModel& subscription : topic.subscriptions()) {
      has_cause |=
          subscription.name() == source && subscription.OnDeadLetter(origin.message, count);
    }
    stage_.report.Require(
        has_cause && letter.ordering_key() == topic.messages()[origin.message].key, "dead letters",
        "{} forwarded #{} after {} attempts", source, origin.message, count);
  }
}

void DeadLetterOffice::DeleteEverything() {
  DeleteTopic();
  for (const Reader& reader : readers_) {
    pubsub::DeleteSubscriptionRequest request;
    request.set_subscription(reader.record->resource.subscription().name());
    stage_.broker().admin().DeleteSubscription(request, stage_.Expect("delete a reader", kIgnore));
  }
}

void DeadLetterOffice::DeleteTopic() {
  has_topic_ = has_reader_ = false;
  pubsub::DeleteTopicRequest request;
  request.set_topic(kDeadLetterTopic);
  stage_.broker().admin().DeleteTopic(request,
                                      stage_.Expect("delete the dead-letter topic", kIgnore));
}

void DeadLetterOffice::OnDelivery(const Reader& reader, const Delivery& delivery) {
  std::vector<AckRun> ids;
  for (Received& received : Unpack(delivery)) {
    arrivals_.push_back(std::move(received.message));
    ids.push_back(received.ack_id);
  }
  reader.session->Credit();
  stage_.broker().ChangeLeases(reader.record, {RunsOf(ids)}, kIgnore);
}

}  // namespace tidings::simulation
