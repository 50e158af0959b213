#pragma once

#include <list>

#include "tests/simulation/stage.h"

namespace tidings::simulation {

// Opens streams and pulls, and settles what they bring: well, badly, late or not at all.
class Subscribers {
 public:
  explicit Subscribers(Stage& stage);

  // Each acts on a subscription or a consumer of its choice.
  void OpenStream();
  void Pull();
  void Close();
  void Ack() { SendSome(LeaseAction::kAck); }
  void Nack() { SendSome(LeaseAction::kNack); }
  void Extend() { SendSome(LeaseAction::kExtend); }

  // Lets every stream send more.
  void ReadResponses();

  // Requires that the broker is at rest.
  void CheckImpatientPullsEnded() const;

  // From now on each subscription has a stream that acks all that it gets.
  void StartDraining();
  int responses() const { return responses_; }

 private:
  struct Client {
    KnownSubscription& subscription;
    Receiver& receiver;
    Consumer::Kind kind;
    std::optional<LeaseAction> habit;  // What it does with each response at once.
    std::optional<Session> session;
  };

  void Open(KnownSubscription& subscription, Consumer::Kind kind, Receiver receiver,
            std::optional<LeaseAction> habit);
  void Close(Client& client);
  void OnDelivery(Client& client, const Delivery& delivery);
  void SendSome(LeaseAction action);
  std::vector<HeldId> ChooseIds(KnownSubscription& subscription, bool settles);
  void Send(KnownSubscription& subscription, LeaseAction action, std::vector<HeldId> ids);

  Stage& stage_;
  const bool has_poison_;  // Some streams nack whatever they get.
  std::list<std::shared_ptr<Client>> clients_;
  int responses_ = 0;
  int reflexes_left_ = 0;
};

}  // namespace tidings::simulation
