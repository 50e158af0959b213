#include "server/sinks/sink_message.h"

#include "core/wire.h"
#include "server/resource/pubsub.h"
#include "server/topic/publication.h"

namespace tidings {

SinkMessage SinkMessage::At(const SelectedRun& run, Sequence sequence) {
  using pubsub::PubsubMessage;
  const BatchIndex& index = *run.batch.index;
  SinkMessage message{.id = index.MessageIdOf(sequence),
                      .publish_time = index.publish_time,
                      .attempt = run.failures + 1};
  const std::string_view encoded = run.batch.MessageAt(sequence);
  std::string_view data = encoded.substr(0, 0);
  wire::Reader reader(encoded);
  for (wire::Field field; reader.Next(field);) {
    if (field.IsBytes(PubsubMessage::kDataFieldNumber)) data = field.bytes;
    if (field.IsBytes(PubsubMessage::kOrderingKeyFieldNumber)) message.ordering_key = field.bytes;
    if (field.IsBytes(PubsubMessage::kAttributesFieldNumber)) {
      Attribute attribute;
      ReadAttribute(field.bytes, attribute);
      std::erase_if(message.attributes,
                    [&](const Attribute& earlier) { return earlier.key == attribute.key; });
      message.attributes.push_back(attribute);
    }
  }
  message.data = run.batch.payload.Slice(data);
  return message;
}

}  // namespace tidings
