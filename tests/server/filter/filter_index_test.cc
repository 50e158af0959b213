#include "server/filter/filter_index.h"

#include <fmt/core.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace tidings {
namespace {

using Ids = std::vector<std::uint64_t>;

Filter Parsed(const std::string& text) { return Filter::Parse(text).value(); }

Ids Matching(const FilterIndex& index, const std::vector<Attribute>& attributes) {
  Ids ids;
  index.Match(attributes, ids);
  std::ranges::sort(ids);
  return ids;
}

// Draws filters and messages from so few words that they often meet.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::size_t Below(std::size_t bound) { return engine_() % bound; }

  std::string FilterText(int depth) {
    std::string text = Below(5) == 0 ? "NOT " : "";
    if (depth == 0 || Below(3) == 0) return text + Test();
    text += '(' + FilterText(depth - 1);
    text += Below(2) == 0 ? " AND " : " OR ";
    return text + FilterText(depth - 1) + ')';
  }

  std::vector<Attribute> Message() {
    std::vector<Attribute> attributes(Below(5));
    for (Attribute& attribute : attributes) attribute = AnyAttribute();
    return attributes;
  }

 private:
  Attribute AnyAttribute() {
    return {.key = std::string_view("abc").substr(Below(3), 1),
            .value = std::string_view("xy").substr(0, Below(3))};
  }

  std::string Test() {
    const auto [key, value] = AnyAttribute();
    switch (Below(8)) {
      case 0:
        return fmt::format("attributes:{}", key);
      case 1:
        return fmt::format(R"(hasPrefix(attributes.{}, "{}"))", key, value);
      case 2:
        return fmt::format(R"(attributes.{} != "{}")", key, value);
      default:
        return fmt::format(R"(attributes.{} = "{}")", key, value);
    }
  }

  std::mt19937 engine_;
};

TEST_CASE("Ids that share a filter come and go separately") {
  const std::string text = GENERATE("", "attributes:k", R"(attributes.k = "v")");
  FilterIndex index;
  index.Add(1, Parsed(text));
  index.Add(2, Parsed(text));
  CHECK(Matching(index, {{"k", "v"}}) == Ids{1, 2});

  index.Remove(1);
  index.Remove(1);
  CHECK(Matching(index, {{"k", "v"}}) == Ids{2});
  CHECK_FALSE(index.empty());

  index.Remove(2);
  CHECK(Matching(index, {{"k", "v"}}).empty());
  CHECK(index.empty());
}

TEST_CASE("A filter that matches in several ways is appended once") {
  FilterIndex index;
  index.Add(7, Parsed(R"(attributes.a = "1" OR attributes.b = "2" OR attributes.a = "1")"));
  Ids ids = {99};
  index.Match(std::vector<Attribute>{{"b", "2"}, {"a", "1"}, {"a", "1"}}, ids);
  CHECK(ids == Ids{99, 7});
}

TEST_CASE("Each of ten thousand customers gets its own orders") {
  constexpr std::uint64_t kCustomers = 10'000;
  FilterIndex index;
  for (std::uint64_t id = 0; id < kCustomers; ++id) {
    index.Add(id, Parsed(fmt::format(R"(attributes.kind = "order" AND attributes.to = "{}")", id)));
  }
  for (std::uint64_t id = 0; id < kCustomers; ++id) {
    const std::string customer = std::to_string(id);
    REQUIRE(Matching(index, {{"kind", "order"}, {"to", customer}}) == Ids{id});
    REQUIRE(Matching(index, {{"kind", "refund"}, {"to", customer}}).empty());
  }
}

TEST_CASE("The index agrees with trying every filter") {
  const unsigned seed = GENERATE(range(0U, 20U));
  Dice dice(seed);
  FilterIndex index;
  std::map<std::uint64_t, Filter> filters;

  for (int step = 0; step < 500; ++step) {
    const std::uint64_t id = dice.Below(40);
    if (dice.Below(3) == 0) {
      index.Remove(id);
      filters.erase(id);
    } else {
      const Filter filter = Parsed(dice.FilterText(2));
      index.Add(id, filter);
      filters.insert_or_assign(id, filter);
    }

    const std::vector<Attribute> message = dice.Message();
    Ids expected;
    for (const auto& [candidate, filter] : filters) {
      if (filter.Matches(message)) expected.push_back(candidate);
    }
    CAPTURE(seed, step);
    REQUIRE(Matching(index, message) == expected);
  }
}

}  // namespace
}  // namespace tidings
