#pragma once

#include <span>
#include <string>

#include "server/delivery/ledger.h"
#include "server/delivery/saved_state.h"

namespace tidings {

// Saves what must outlive a crash of one ledger: its holdings; its failure counts if it has a
// dead-letter policy or exactly-once; and its leases and contested acks under exactly-once.
class StateCodec {
 public:
  explicit StateCodec(Ledger& ledger) : ledger_(ledger) {}

  // Writes what has changed since the last call.
  void Save(ChunkWriter write, Now now);

  // Requires a new ledger, and chunks in the order of their keys.
  absl::Status Restore(std::span<const SavedChunk> chunks, Now now);

 private:
  std::string EncodeCursor() const;
  absl::Status RestoreCursor(std::string_view bytes);
  absl::Status RestoreRuns(const SavedChunk& chunk, Now now);

  Ledger& ledger_;
  std::string saved_cursor_;
  bool is_saved_ = false;
};

void SaveSnapshot(MessageSet& held, ChunkWriter write);
absl::StatusOr<MessageSet> RestoreSnapshot(std::span<const SavedChunk> chunks);

}  // namespace tidings
