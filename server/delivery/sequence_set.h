#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <cstdint>
#include <memory>

#include "core/sequence.h"
#include "core/status.h"
#include "server/delivery/saved_state.h"

struct roaring_bitmap_s;  // NOLINT(readability-identifier-naming): CRoaring's name.

namespace tidings {

// A set of sequences with any pattern of holes, as a Roaring bitmap for each chunk of 65,536.
class SequenceSet {
 public:
  SequenceSet() = default;
  SequenceSet(const SequenceSet& other) { Add(other); }
  SequenceSet(SequenceSet&&) = default;

  // Keeps track of what is saved, so that the next Save() replaces it.
  SequenceSet& operator=(const SequenceSet& other);

  bool empty() const { return chunks_.empty(); }
  bool Contains(Sequence sequence) const;
  std::uint64_t CountIn(SequenceRange range) const;

  // The first member at or after `from`, or kEndOfTime.
  Sequence NextFrom(Sequence from) const;

  // Whether the first of `range` is a member. Shortens `range` to where the same holds.
  bool Covers(SequenceRange& range) const;

  SequenceSet Within(SequenceRange range) const;

  void Add(SequenceRange range);
  void Add(const SequenceSet& other);
  void Remove(SequenceRange range);
  void Remove(const SequenceSet& other);

  // The first call writes every chunk; later ones, those that have changed.
  void Save(StatePart part, ChunkWriter write);
  absl::Status Restore(const SavedChunk& chunk);

  // Says that the store holds just what the set does.
  void MarkSaved() { is_saved_ = true; }

 private:
  struct FreeBitmap {
    void operator()(roaring_bitmap_s* bitmap) const;
  };
  using Chunks = absl::btree_map<std::uint64_t, std::unique_ptr<roaring_bitmap_s, FreeBitmap>>;

  roaring_bitmap_s* ChunkToChange(std::uint64_t number);
  void NoteChanged(std::uint64_t number);
  Chunks::iterator AfterRemoval(Chunks::iterator chunk);

  Chunks chunks_;  // None is empty.
  bool is_saved_ = false;
  absl::btree_set<std::uint64_t> changed_;  // Kept only once the set is saved.
};

}  // namespace tidings
