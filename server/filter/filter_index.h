#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/attribute.h"
#include "server/filter/filter.h"

namespace tidings {

// Finds which of many filters a message matches, without trying each.
//
// Most filters cannot match unless some attribute has some value. Such a filter is filed under
// those attributes, its triggers, and is tried only on messages that carry one. The other filters
// are tried on every message. Filters with the same text are tried once.
//
// Match() may run on several threads at once, but not beside Add() or Remove().
class FilterIndex {
 public:
  // Replaces any filter that `id` already has.
  void Add(std::uint64_t id, Filter filter);

  // Does nothing if `id` has no filter.
  void Remove(std::uint64_t id);

  bool empty() const { return by_id_.empty(); }

  // Appends the id of each matching filter once. The order is not sorted, but the same calls always
  // give the same order.
  void Match(std::span<const Attribute> attributes, std::vector<std::uint64_t>& matches) const;

 private:
  using Triggers = std::vector<Attribute>;

  // The ids that share one text.
  struct Entry {
    Filter filter;
    Triggers triggers;  // Views into `filter`. Empty if it must always be tried.
    std::vector<std::uint64_t> ids;
  };
  using Bucket = std::vector<const Entry*>;

  std::optional<Triggers> ChooseTriggers(const FilterExpression& expression) const;
  std::size_t CostOf(const Triggers& triggers) const;
  const Bucket* FindBucket(const Attribute& trigger) const;
  void File(const Entry& entry);
  void Unfile(const Entry& entry);

  absl::flat_hash_map<std::string, std::unique_ptr<Entry>> by_text_;
  absl::flat_hash_map<std::uint64_t, Entry*> by_id_;
  // By key and then by value, so that a value is hashed only if some filter asks about its key.
  absl::flat_hash_map<std::string, absl::flat_hash_map<std::string, Bucket>> by_trigger_;
  Bucket always_tried_;
};

}  // namespace tidings
