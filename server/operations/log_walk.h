// Reads chosen messages of a topic's log without leasing them. Use it on the topic's strand, where
// its callbacks run too. They lapse if the topic is unloaded.
#pragma once

#include <vector>

#include "server/topic/topic.h"
#include "tidings/v1/tidings.pb.h"

namespace tidings {

// Messages pass if they match all of the filters and, unless there are no ids, have one of those.
struct Chooser {
  static absl::StatusOr<Chooser> From(const v1::Choice& choice);

  // An empty text adds none.
  absl::Status AddFilter(std::string_view text);

  // Adds the subscription's own filter, if its backlog has messages that it has yet to see.
  void AddPendingFilterOf(const Subscription& subscription);

  bool takes_all() const { return filters.empty() && ids.empty(); }

  std::vector<Filter> filters;
  std::vector<MessageId> ids;  // Ascending.
};

// What one read brought. It may have no runs.
struct Window {
  std::vector<SelectedRun> runs;
  Sequence end{};  // All before this has been looked at.
  std::size_t bytes_read = 0;
};

// Takes whether the walk is to go on.
using Proceed = Callback<absl::StatusOr<bool>>;
using VisitWindow = Callback<Window, Proceed>;

// Visits those of `messages` that `chooser` passes, oldest first. Requires that they are durable
// and retained; it keeps them so until `done` returns.
void WalkLog(Topic& topic, const SequenceSet& messages, Chooser chooser, Detail detail,
             VisitWindow visit, Callback<absl::Status> done);

// Visits the subscription's backlog as it is now, less what leaves it meanwhile, with each run's
// failures. The subscription exists while `visit` runs.
void WalkBacklog(Topic& topic, const Subscription& subscription, Sequence from, Chooser chooser,
                 Detail detail, VisitWindow visit, Callback<absl::Status> done);

std::int64_t CountMessages(std::span<const SelectedRun> runs);

}  // namespace tidings
