#include "server/cluster/peer_codec.h"

namespace tidings::cluster {

peer::EditRequest ToRequest(const ResourceEdit& edit) {
  peer::EditRequest request;
  if (!edit.creates_partition()) request.set_partition(edit.resource.partition());
  *request.mutable_resource() = edit.resource;
  request.set_version(static_cast<std::uint64_t>(edit.version));
  request.set_erases(edit.erases);
  if (edit.snapshot_source)
    request.set_snapshot_source(static_cast<std::uint64_t>(*edit.snapshot_source));
  return request;
}

ResourceEdit FromRequest(peer::EditRequest request) {
  ResourceEdit edit{std::move(*request.mutable_resource()), CatalogVersion{request.version()},
                    request.erases()};
  if (request.has_snapshot_source())
    edit.snapshot_source = SubscriptionId{request.snapshot_source()};
  return edit;
}

peer::AppendRequest ToRequest(PartitionId topic, const Publication& publication) {
  peer::AppendRequest request;
  request.set_partition(static_cast<std::uint64_t>(topic));
  request.set_payload(std::string(publication.payload.view()));
  request.mutable_ends()->Add(publication.layout.ends.begin(), publication.layout.ends.end());
  for (const auto& [end, key] : publication.layout.key_runs) {
    peer::AppendRequest::KeyRun& run = *request.add_key_runs();
    run.set_end(end);
    run.set_key(static_cast<std::uint64_t>(key));
  }
  for (const auto& [position, hash] : publication.dedup_ids) {
    peer::AppendRequest::DedupId& id = *request.add_dedup_ids();
    id.set_position(position);
    id.set_high(absl::Uint128High64(hash));
    id.set_low(absl::Uint128Low64(hash));
  }
  if (publication.dead_letters_of)
    request.set_dead_letters_of(static_cast<std::uint64_t>(*publication.dead_letters_of));
  if (publication.number) {
    v1::StreamingPublishRequest& number = *request.mutable_number();
    number.set_producer_id(publication.number->producer);
    number.set_sequence(publication.number->sequence);
    number.set_settled(publication.number->settled);
    number.set_farewell(publication.number->is_farewell);
  }
  if (publication.addressee)
    request.set_addressee(static_cast<std::uint64_t>(*publication.addressee));
  request.set_inherited_key(publication.inherited_key);
  return request;
}

Publication FromRequest(peer::AppendRequest request) {
  Publication publication{.payload = Bytes(std::move(*request.mutable_payload())),
                          .inherited_key = request.inherited_key()};
  publication.layout.ends.assign(request.ends().begin(), request.ends().end());
  for (const auto& run : request.key_runs())
    publication.layout.key_runs.push_back({run.end(), KeyHash{run.key()}});
  for (const auto& id : request.dedup_ids())
    publication.dedup_ids.push_back({id.position(), absl::MakeUint128(id.high(), id.low())});
  if (request.has_dead_letters_of())
    publication.dead_letters_of = SubscriptionId{request.dead_letters_of()};
  if (request.has_number()) {
    const v1::StreamingPublishRequest& number = request.number();
    publication.number = {number.producer_id(), number.sequence(), number.settled(),
                          number.farewell()};
  }
  if (request.has_addressee()) publication.addressee = SubscriptionId{request.addressee()};
  return publication;
}

}  // namespace tidings::cluster
