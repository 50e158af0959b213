// The unary methods that carry messages and ack ids, straight from and to the wire format.
#pragma once

#include "server/api/unary.h"
#include "server/broker/broker.h"

namespace tidings {

void ServePublish(Broker& broker, const Bytes& request, UnaryReply reply);
void ServeAcknowledge(Broker& broker, const Bytes& request, UnaryReply reply);
void ServeGiveBack(Broker& broker, const Bytes& request, UnaryReply reply);
void ServeModifyAckDeadline(Broker& broker, const Bytes& request, UnaryReply reply);

}  // namespace tidings
