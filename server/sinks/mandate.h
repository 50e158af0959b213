#pragma once

#include "server/broker/tenancy.h"
#include "storage/store.h"

namespace tidings {

class Broker;

// A sink's right to send a topic's messages out. The store keeps a former owner from confirming
// anything, but only this keeps it from repeating what its successor has sent. Thread-safe.
class Mandate {
 public:
  // A handover waits a little for it to be destroyed.
  Mandate(Broker& broker, PartitionId partition);

  // Whether no other broker can have had the topic since this was made. Does no I/O.
  bool holds() const;

 private:
  Broker& broker_;
  const PartitionId partition_;
  const TenancyPtr tenancy_;
};

}  // namespace tidings
