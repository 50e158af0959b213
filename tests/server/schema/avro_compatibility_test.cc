#include <string>

#include "tests/server/schema/avro_definitions.h"
#include "tests/server/schema/verdicts.h"

namespace tidings {
namespace {

using Catch::Contains;
using Catch::StartsWith;

TEST_CASE("An Avro change must resolve in both directions") {
  const std::string id = Field("id", R"("int")");
  const std::string note = Field("note", R"("string")");
  const auto holding = [](const std::string& type) { return Record(Field("x", type)); };
  const auto suit = [&](const std::string& rest) {
    return holding(R"({"type": "enum", "name": "Suit", "symbols": )" + rest + "}");
  };
  const auto decimal = [&](const std::string& rest) {
    return holding(R"({"type": "bytes", "logicalType": "decimal", )" + rest + "}");
  };
  const auto [one, other, words] = GENERATE_REF(table<std::string, std::string, std::string>({
      {Record(id), Record(id), "OK"},
      {Record(id), Record(id + "," + Field("note", R"("string")", R"(, "default": "")")), "OK"},
      {Record(id), Record(id + "," + note), "Order.note: the field was"},
      {Record(id + "," + note), Record(note + "," + id), "OK"},
      {Record(Field("id", R"("int")", R"(, "default": 1)")),
       Record(Field("id", R"("int")", R"(, "default": 2, "doc": "Its number")")), "OK"},
      {holding(R"("int")"), holding(R"("long")"), "Order.x: the type changed from"},
      {holding(ArrayOf(R"("float")")), holding(ArrayOf(R"("double")")), "Order.x: the type"},
      {holding(R"("string")"), holding(R"("bytes")"), "OK"},
      {Record(id), Record(id, "Sale"), "give the old name as an alias"},
      {Record(id),
       R"({"type": "record", "name": "Sale", "aliases": ["Order"], "fields": [)" + id + "]}", "OK"},
      {Record(id, "x.Order"), Record(id, "y.Order"), "OK"},
      {Record(id), Record(Field("key", R"("int")", R"(, "aliases": ["id"])")),
       "Order.id: the field"},
      {Record(Field("id", R"("int")", R"(, "default": 0)")),
       Record(Field("key", R"("int")", R"(, "aliases": ["id"])")), "OK"},
      {suit(R"(["A"])"), suit(R"(["A", "B"], "default": "A")"), "Order.x: symbol B was"},
      {suit(R"(["A"], "default": "A")"), suit(R"(["A", "B"])"), "OK"},
      {holding(R"("int")"), holding(R"(["null", "int"])"), "revision allows null"},
      {holding(R"(["int", "null"])"), holding(R"(["null", "int"])"), "OK"},
      {holding(R"({"type": "fixed", "name": "F", "size": 1})"),
       holding(R"({"type": "fixed", "name": "F", "size": 2})"), "fixed F of 2 bytes"},
      {decimal(R"("precision": 4)"), decimal(R"("precision": 5)"), "decimal(5, 0)"},
      {decimal(R"("precision": 4)"), decimal(R"("precision": 4, "scale": 2)"), "decimal(4, 2)"},
      {decimal(R"("precision": 4)"), decimal(R"("precision": 4, "scale": 0)"), "OK"},
      {kLinkedList, kLinkedList, "OK"},
      {DoublingRecords(60, R"("string")"), DoublingRecords(60, R"("bytes")"), "OK"},
      {DoublingRecords(60, R"("int")"), DoublingRecords(60, R"("long")"), "R0.leaf"},
  }));
  CAPTURE(one, other);
  CHECK_THAT(Avro(one).ChangedTo(Avro(other)), Contains(words));
  CHECK_THAT(Avro(other).ChangedTo(Avro(one)), Contains(words));
}

TEST_CASE("A refused Avro change is told from the old revision to the new") {
  const SchemaUnderTest narrow = Avro(Record(Field("id", R"("int")")));
  CHECK(narrow.ChangedTo(Avro(Record(Field("id", R"("long")")))) ==
        "Order.id: the type changed from int to long");
  CHECK_THAT(narrow.ChangedTo(Avro(Record(""))), StartsWith("Order.id: the field was removed"));
  CHECK_THAT(Avro(Record("")).ChangedTo(narrow), StartsWith("Order.id: the field was added"));
}

TEST_CASE("Comparing stops when every type pairs with every other") {
  // Rings of namesakes whose lengths are coprime meet in every possible pair.
  const auto ring = [](int length) {
    std::string fields;
    for (int i = 0; i < length; ++i) {
      const std::string back = i == 0 ? R"(".R")" : fmt::format(R"("n{}.R")", i - 1);
      fields += Field(fmt::format("f{}", i), Record(Field("next", back), fmt::format("n{}.R", i)),
                      R"(,"default":0)") +
                ",";
    }
    return Avro(Record(fields + Field("next", fmt::format(R"("n{}.R")", length - 1)), "R"));
  };
  CHECK(ring(10).ChangedTo(ring(11)) == "OK");
  CHECK_THAT(ring(1500).ChangedTo(ring(1501)), Contains("too intricate"));
}

}  // namespace
}  // namespace tidings
