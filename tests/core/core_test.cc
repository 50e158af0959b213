#include <deque>
#include <optional>
#include <vector>

#include "core/attribute.h"
#include "core/byte_budget.h"
#include "core/reply.h"
#include "core/wire.h"
#include "tests/support/batches.h"
#include "tests/support/outcome.h"

namespace tidings {
namespace {

using namespace std::string_literals;

TEST_CASE("A budget gives out no more than it has, and takes back what is released") {
  ByteBudget budget(100);
  Reservation first(budget);
  Reservation second(budget);
  REQUIRE(first.TryGrow(60));
  CHECK_FALSE(second.TryGrow(41));
  CHECK(second.TryGrow(40));

  first.ShrinkTo(50);
  CHECK_FALSE(second.TryGrow(11));
  CHECK(second.TryGrow(10));

  first = std::move(second);
  CHECK(Reservation(budget).TryGrow(50));
  CHECK_FALSE(Reservation(budget).TryGrow(51));
}

TEST_CASE("Waiters are served in order, and one over the whole budget is let in alone") {
  ByteBudget budget(100);
  std::vector<std::size_t> served;
  std::deque<Reservation> held;
  for (const std::size_t bytes : {60, 500, 1, 2}) {
    budget.Reserve(bytes, [&, bytes](Reservation reservation) {
      served.push_back(bytes);
      held.push_back(std::move(reservation));
    });
  }
  CHECK(served == std::vector<std::size_t>{60});
  CHECK_FALSE(Reservation(budget).TryGrow(1));

  held[0].ShrinkTo(0);
  CHECK(served == std::vector<std::size_t>{60, 500});
  held[1].ShrinkTo(0);
  CHECK(served == std::vector<std::size_t>{60, 500, 1, 2});
}

TEST_CASE("A varint reads back as written") {
  const std::uint64_t value = GENERATE(as<std::uint64_t>(), 0, 127, 128, 16383, 16384, UINT64_MAX);
  std::string bytes(1 + wire::VarintSize(value), '\0');
  CHECK(wire::WriteVarintField(bytes.data(), 15, value) - bytes.data() == std::ssize(bytes));

  wire::Field field;
  REQUIRE(wire::Reader(bytes).Next(field));
  CHECK(field.IsVarint(15));
  CHECK(field.varint == value);
}

TEST_CASE("The wire reader walks fields of every type") {
  const std::string message =
      "\x0a\x03tea"
      "\x11"
      "12345678"
      "\x1d"
      "1234"
      "\xa2\x06\x80\x00"s;
  wire::Reader reader(message);
  std::vector<std::pair<std::uint32_t, std::string>> fields;
  for (wire::Field field; reader.Next(field);) fields.emplace_back(field.number, field.bytes);

  CHECK_FALSE(reader.malformed());
  CHECK(fields == decltype(fields){{1, "tea"}, {2, "12345678"}, {3, "1234"}, {100, ""}});
}

TEST_CASE("The wire reader stops at what is malformed") {
  const std::pair<const char*, std::string> cases[] = {
      {"field zero", "\x02\x00"s},
      {"a tag cut short", "\x80"},
      {"a tag over 32 bits", "\x88\x80\x80\x80\x10\x01"},
      {"a tag of six bytes", "\x88\x80\x80\x80\x80\x00\x01"s},
      {"a group", "\x0b\x0c"},
      {"an unknown type", "\x0e\x01"},
      {"no value", "\x08"},
      {"a varint of eleven bytes", "\x08" + std::string(10, '\x80') + "\x01"},
      {"a length past the end", "\x0a\x04tea"},
      {"a length that wraps at 32 bits", "\x0a\x81\x80\x80\x80\x10x"},
      {"a fixed value cut short", "\x0dxyz"},
  };
  for (const auto& [fault, bytes] : cases) {
    CAPTURE(fault);
    wire::Reader reader(bytes);
    wire::Field field;
    CHECK_FALSE(reader.Next(field));
    CHECK(reader.malformed());
  }
}

TEST_CASE("A reply is answered exactly once") {
  std::vector<std::string> answers;
  std::optional<Reply<absl::StatusOr<int>>> reply(
      std::in_place,
      [&](const absl::StatusOr<int>& result) { answers.push_back(Outcome(result)); });
  const bool is_called = GENERATE(true, false);
  {
    Reply<absl::StatusOr<int>> moved = std::move(reply.value());
    reply.reset();
    CHECK(answers.empty());
    if (is_called) moved(7);
  }
  REQUIRE(answers.size() == 1);
  CHECK_THAT(answers.front(), Catch::StartsWith(is_called ? "OK" : "UNAVAILABLE"));
}

TEST_CASE("Quoted text is one short line of UTF-8, whatever it was") {
  CHECK(Quoted("") == R"("")");
  CHECK(Quoted("thé") == R"("thé")");
  CHECK(Quoted("a\"b\n\x1b\0"s) == R"("a\"b\n\x1b\x00")");
  CHECK(Quoted("a\xffz") == R"("a\xffz")");
  CHECK(Quoted("a\xe2\x82") == R"("a\xe2\x82")");
  CHECK(Quoted("\xf0z") == R"("\xf0z")");

  const std::string start(399, 'x');
  CHECK(Quoted(start + "y") == '"' + start + "y\"");
  CHECK(Quoted(start + "é") == '"' + start + R"(\xc3"...)");
}

TEST_CASE("Of attributes with one key, the last counts") {
  const Attribute attributes[] = {{"tier", "gold"}, {"tier", "lead"}, {"size", "9"}};
  CHECK(FindAttribute(attributes, "tier") == &attributes[1]);
  CHECK(FindAttribute(attributes, "colour") == nullptr);
}

TEST_CASE("A layout takes part of another, with its sizes and keys") {
  const Batch source = MakeBatch({}, {{"1", "a"}, {"22", "a"}, {"333", "b"}, {"4444", "b"}});
  const Batch expected = MakeBatch({}, {{"22", "a"}, {"333", "b"}, {"4444", "b"}});
  PayloadLayout layout;
  layout.Append(source.index->layout, 1, 3);
  layout.Append(source.index->layout, 3, 4);

  CHECK(layout.ends == expected.index->layout.ends);
  CHECK(layout.MessageAt(expected.payload.view(), 1) == "333");
  CHECK(layout.KeyRunAt(0).key == HashOfKey("a"));
  CHECK(layout.KeyRunAt(1).key == HashOfKey("b"));
  CHECK(layout.KeyRunAt(1).end == 3);
}

}  // namespace
}  // namespace tidings
