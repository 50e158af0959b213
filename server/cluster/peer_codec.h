// The broker's own values, as the requests of tidings.peer.Peer and back.
#pragma once

#include "server/broker/resource_edit.h"
#include "server/topic/publication.h"
#include "tidings/peer.pb.h"

namespace tidings::cluster {

peer::EditRequest ToRequest(const ResourceEdit& edit);
ResourceEdit FromRequest(peer::EditRequest request);

// Requires a publication that has not been through transforms or a schema.
peer::AppendRequest ToRequest(PartitionId topic, const Publication& publication);
Publication FromRequest(peer::AppendRequest request);

}  // namespace tidings::cluster
