#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <optional>
#include <span>

#include "server/topic/topic_context.h"
#include "tidings/stored.pb.h"

namespace tidings {

// The answer to a numbered request whose messages got `ids`.
v1::StreamingPublishResponse MakeReceipt(std::uint64_t sequence, std::span<const MessageId> ids);

// How far each of a topic's streaming publishers has come, and the answers that it may ask for
// again. A change joins the same commit as the messages that it tells of.
class Producers final : public Journal::Part {
 public:
  explicit Producers(TopicContext& context);

  absl::Status Restore(const StateEntry& entry);

  // The ids that a request got, if it is stored. Nothing if it is its producer's next.
  absl::StatusOr<std::optional<std::vector<MessageId>>> Find(const RequestNumber& number) const;

  // Requires that Find() gave nothing.
  void Record(const RequestNumber& number, std::span<const MessageId> ids);

 private:
  struct Producer {
    stored::Producer record;
    Instant last_heard;  // Not a wall time: an outage must not use up a producer's hour.
  };

  void Save(Commit& commit) override;
  void NoteChanged(const std::string& id);
  void ForgetSilent();

  TopicContext& context_;
  absl::flat_hash_map<std::string, Producer> producers_;
  absl::flat_hash_set<std::string> changed_;
  const std::unique_ptr<Timer> timer_;
};

}  // namespace tidings
