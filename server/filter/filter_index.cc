#include "server/filter/filter_index.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace tidings {
namespace {

// The type that Abseil's maps look strings up by. Debian's is not std::string_view.
absl::string_view MapKey(std::string_view text) { return {text.data(), text.size()}; }

// Whether `attribute` is the first of the triggers that the message carries. A filter is tried for
// that one only, however many of them the message has.
bool IsFirstCarried(const Attribute& attribute, std::span<const Attribute> triggers,
                    std::span<const Attribute> attributes) {
  for (const Attribute& trigger : triggers) {
    if (trigger == attribute) return true;
    const Attribute* carried = FindAttribute(attributes, trigger.key);
    if (carried != nullptr && *carried == trigger) return false;
  }
  return false;
}

}  // namespace

void FilterIndex::Add(std::uint64_t id, Filter filter) {
  Remove(id);
  std::unique_ptr<Entry>& entry = by_text_[filter.text()];
  if (entry == nullptr) {
    Triggers triggers = ChooseTriggers(filter.expression()).value_or(Triggers{});
    entry = std::make_unique<Entry>(
        Entry{.filter = std::move(filter), .triggers = std::move(triggers)});
    File(*entry);
  }
  entry->ids.push_back(id);
  by_id_[id] = entry.get();
}

void FilterIndex::Remove(std::uint64_t id) {
  const auto removed = by_id_.extract(id);
  if (removed.empty()) return;
  Entry& entry = *removed.mapped();
  std::erase(entry.ids, id);
  if (!entry.ids.empty()) return;
  Unfile(entry);
  by_text_.erase(by_text_.find(entry.filter.text()));
}

void FilterIndex::Match(std::span<const Attribute> attributes,
                        std::vector<std::uint64_t>& matches) const {
  const auto try_filter = [&](const Entry& entry) {
    if (!entry.filter.Matches(attributes)) return;
    matches.insert(matches.end(), entry.ids.begin(), entry.ids.end());
  };
  for (const Entry* entry : always_tried_) try_filter(*entry);
  for (const Attribute& attribute : attributes) {
    const Bucket* bucket = FindBucket(attribute);
    if (bucket == nullptr) continue;
    if (FindAttribute(attributes, attribute.key) != &attribute) continue;  // A later one counts.
    for (const Entry* entry : *bucket) {
      if (IsFirstCarried(attribute, entry->triggers, attributes)) try_filter(*entry);
    }
  }
}

// Returns distinct attributes of which every matching message carries at least one, if it finds
// any.
std::optional<FilterIndex::Triggers> FilterIndex::ChooseTriggers(
    const FilterExpression& expression) const {
  using Kind = FilterExpression::Kind;
  if (expression.kind == Kind::kEquals && !expression.negated) {
    return Triggers{{.key = expression.key, .value = expression.value}};
  }
  if (expression.kind == Kind::kOr) {
    Triggers all;
    for (const FilterExpression& operand : expression.operands) {
      const std::optional<Triggers> triggers = ChooseTriggers(operand);
      if (!triggers) return std::nullopt;
      for (const Attribute& trigger : *triggers) {
        if (std::ranges::find(all, trigger) == all.end()) all.push_back(trigger);
      }
    }
    return all;
  }
  // Any one operand of an AND will do. Other leaves have no operands.
  std::optional<Triggers> cheapest;
  for (const FilterExpression& operand : expression.operands) {
    std::optional<Triggers> triggers = ChooseTriggers(operand);
    if (triggers && (!cheapest || CostOf(*triggers) < CostOf(*cheapest))) {
      cheapest = std::move(triggers);
    }
  }
  return cheapest;
}

// How full the triggers' buckets would be. Filters that share `kind = "order"` and differ in their
// customer thus spread out by customer.
std::size_t FilterIndex::CostOf(const Triggers& triggers) const {
  std::size_t cost = triggers.size();
  for (const Attribute& trigger : triggers) {
    if (const Bucket* bucket = FindBucket(trigger)) cost += bucket->size();
  }
  return cost;
}

const FilterIndex::Bucket* FilterIndex::FindBucket(const Attribute& trigger) const {
  const auto by_value = by_trigger_.find(MapKey(trigger.key));
  if (by_value == by_trigger_.end()) return nullptr;
  const auto bucket = by_value->second.find(MapKey(trigger.value));
  return bucket == by_value->second.end() ? nullptr : &bucket->second;
}

void FilterIndex::File(const Entry& entry) {
  if (entry.triggers.empty()) always_tried_.push_back(&entry);
  for (const auto& [key, value] : entry.triggers) {
    by_trigger_[MapKey(key)][MapKey(value)].push_back(&entry);
  }
}

void FilterIndex::Unfile(const Entry& entry) {
  if (entry.triggers.empty()) std::erase(always_tried_, &entry);
  for (const auto& [key, value] : entry.triggers) {
    auto& by_value = by_trigger_.at(MapKey(key));
    Bucket& bucket = by_value.at(MapKey(value));
    std::erase(bucket, &entry);
    if (bucket.empty()) by_value.erase(MapKey(value));
    if (by_value.empty()) by_trigger_.erase(MapKey(key));
  }
}

}  // namespace tidings
