#include "server/cluster/own_card.h"

namespace tidings::cluster {

absl::Status OwnCard::Join(peer::Card card, std::function<void(View::News)> on_news) {
  card_ = std::move(card);
  card_.mutable_broker()->set_state(v1::ClusterBroker::STARTING);
  return membership_.Join(card_, std::move(on_news));
}

void OwnCard::Serve(const std::string& client_address) {
  card_.mutable_broker()->set_address(client_address);
  card_.mutable_broker()->set_state(v1::ClusterBroker::SERVING);
  Publish();
  for (const PeerPtr& other : membership_.view().members()) {
    if (other->id < membership_.id() && other->card.machine() == card_.machine() &&
        other->card.broker().address() == client_address) {
      membership_.Remove(other->id, [this](const absl::Status&) { announcer_.Nudge(); });
    }
  }
}

void OwnCard::BeginLeaving() {
  card_.mutable_broker()->set_state(v1::ClusterBroker::LEAVING);
  Publish();
}

void OwnCard::Tick() {
  Catalog::ExportFaults faults = catalog_.export_faults();
  if (faults == told_faults_) return;
  told_faults_ = std::move(faults);
  card_.clear_export_faults();
  for (const auto& [name, code] : told_faults_)
    (*card_.mutable_export_faults())[name] = static_cast<int>(code);
  Publish();
}

void OwnCard::ReadOthers() {
  Catalog::ExportFaults faults;
  for (const PeerPtr& other : membership_.view().members()) {
    if (other->id == membership_.id()) continue;
    for (const auto& [name, code] : other->card.export_faults())
      faults[name] = static_cast<absl::StatusCode>(code);
  }
  catalog_.SetExportFaultsElsewhere(std::move(faults));
}

void OwnCard::Publish() {
  membership_.SetCard(card_, [this](const absl::Status&) { announcer_.Nudge(); });
}

}  // namespace tidings::cluster
