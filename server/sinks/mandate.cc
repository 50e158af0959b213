#include "server/sinks/mandate.h"

#include "server/broker/broker.h"
#include "server/broker/peers.h"

namespace tidings {

Mandate::Mandate(Broker& broker, PartitionId partition)
    : broker_(broker), partition_(partition), tenancy_(broker.hosts().TenancyOf(partition)) {}

// The tenancy comes last: it shows whether the topic has been away in between.
bool Mandate::holds() const {
  const Peers* peers = broker_.peers();
  if (peers != nullptr && !peers->Owns(partition_)) return false;
  return tenancy_ && broker_.hosts().TenancyOf(partition_) == tenancy_;
}

}  // namespace tidings
