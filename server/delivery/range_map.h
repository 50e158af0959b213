#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <cstdint>
#include <utility>

#include "core/sequence.h"

namespace tidings {

// Gives values to runs of sequences. It can keep track of which chunks need saving.
template <typename Value>
class RangeMap {
 public:
  static constexpr std::uint64_t kChunkSize = 512;

  struct Run {
    SequenceRange range;
    const Value* value = nullptr;  // Valid until the map changes.
  };

  std::size_t run_count() const { return runs_.size(); }
  std::uint64_t sequence_count() const { return sequence_count_; }

  // The first whole run that ends after `from`, if any.
  Run RunFrom(Sequence from) const {
    const auto run = runs_.upper_bound(from);
    if (run == runs_.end()) return {{kEndOfTime, kEndOfTime}};
    return {{run->second.begin, run->first}, &run->second.value};
  }

  // The value of the first of `range`, or null. Shortens `range` to where the same holds.
  const Value* At(SequenceRange& range) const {
    const Run run = RunFrom(range.begin);
    const bool covered = run.range.begin <= range.begin;
    range.end = std::min(range.end, covered ? run.range.end : run.range.begin);
    return covered ? run.value : nullptr;
  }

  // Calls `visit(part, value)` for what lies in `range`. It gets a copy, and may change the map.
  template <typename Visit>
  void ForEachIn(SequenceRange range, Visit visit) const {
    while (!range.empty()) {
      const Run run = RunFrom(range.begin);
      if (run.range.begin >= range.end) return;
      visit(run.range.Intersect(range), Value(*run.value));
      range.begin = run.range.end;
    }
  }

  void Set(SequenceRange range, Value value) {
    if (range.empty()) return;
    Erase(range);
    NoteChanged(range);
    sequence_count_ += range.size();
    runs_.emplace(range.end, Entry{range.begin, std::move(value)});
  }

  void Erase(SequenceRange range) {
    if (range.empty()) return;
    auto run = runs_.upper_bound(range.begin);
    while (run != runs_.end() && run->second.begin < range.end) {
      const SequenceRange whole{run->second.begin, run->first};
      NoteChanged(whole.Intersect(range));
      sequence_count_ -= whole.Intersect(range).size();
      if (whole.begin < range.begin) {
        run = std::next(runs_.emplace(range.begin, Entry(run->second)).first);
      }
      if (whole.end > range.end) {
        run->second.begin = range.end;
        return;
      }
      run = runs_.erase(run);
    }
  }

  // While it is not durable its chunks are saved as empty.
  void SetDurable(bool durable) {
    if (durable == durable_) return;
    durable_ = true;
    for (const auto& [end, entry] : runs_) NoteChanged({entry.begin, end});
    durable_ = durable;
  }

  // Calls `save(number, range)` for each changed chunk, with the range whose runs it must hold.
  template <typename Save>
  void TakeChanges(Save save) {
    for (const std::uint64_t number : changed_) {
      const Sequence begin{number * kChunkSize};
      save(number, SequenceRange{begin, durable_ ? begin + kChunkSize : begin});
    }
    changed_.clear();
  }

  void ForgetChanges() { changed_.clear(); }

 private:
  struct Entry {
    Sequence begin;
    Value value;
  };

  void NoteChanged(SequenceRange range) {
    if (!durable_) return;
    const std::uint64_t last = ValueOf(range.end - 1) / kChunkSize;
    for (std::uint64_t number = ValueOf(range.begin) / kChunkSize; number <= last; ++number) {
      changed_.insert(number);
    }
  }

  // By their end, which taking from the front leaves alone.
  absl::btree_map<Sequence, Entry> runs_;
  std::uint64_t sequence_count_ = 0;
  bool durable_ = false;
  absl::btree_set<std::uint64_t> changed_;
};

}  // namespace tidings
