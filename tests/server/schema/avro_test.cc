#include <string>

#include "tests/server/schema/avro_definitions.h"
#include "tests/server/schema/verdicts.h"

namespace tidings {
namespace {

using Catch::Contains;
using Catch::EndsWith;
using Catch::StartsWith;

std::string AvroVerdict(std::string_view definition) {
  return DefinitionVerdict(SchemaType::kAvro, definition);
}

const std::string kOrderWithItems =
    Record(Field("items", ArrayOf(Record(Field("price", R"("int")"), "Item"))));

TEST_CASE("An Avro definition may use namespaces, recursion and logical types") {
  CHECK(AvroVerdict(kLinkedList) == "OK");
  CHECK(AvroVerdict(R"({"type": "record", "name": "A", "namespace": "x.y", "fields": [
      {"name": "a", "type": {"type": "fixed", "name": "B", "size": 1}},
      {"name": "b", "type": {"type": "fixed", "name": "z.B", "namespace": "ignored", "size": 1}},
      {"name": "c", "type": {"type": "fixed", "name": "B", "namespace": "", "size": 1}},
      {"name": "d", "type": ["B", "z.B", ".B", {"type": "x.y.A"}]}]})") == "OK");
  CHECK(AvroVerdict(R"({"type": "long", "logicalType": "timestamp-micros"})") == "OK");
  CHECK(AvroVerdict(R"({"type": "int", "logicalType": "decimal", "scale": "no"})") == "OK");
}

TEST_CASE("Avro field defaults are not validated") {
  CHECK(AvroVerdict(Record(Field("price", R"("double")", R"(, "default": "")"))) == "OK");
}

TEST_CASE("A definition may have a BOM and CRLF, and up to 300 KB") {
  CHECK(AvroVerdict("\xEF\xBB\xBF{\r\n\"type\": \"int\"\r\n}\r\n") == "OK");
  std::string padded = R"("int")";
  padded.resize(kMaxSchemaDefinitionBytes, ' ');
  CHECK(AvroVerdict(padded) == "OK");
  CHECK(AvroVerdict(padded + " ") == "definition has 307201 bytes; use at most 307200");
}

TEST_CASE("A mistake in an Avro definition is given its place") {
  CHECK_THAT(AvroVerdict("{\r\n  \"é\" 1}"), Contains("at line 2, column 7"));
  CHECK_THAT(AvroVerdict(Record(Field("a", R"("int")") + "," + Field("b", R"(["null", "Nope"])"))),
             StartsWith(R"(definition.fields[1].type[1]: "Nope" is neither)"));

  const auto [definition, words] = GENERATE(table<std::string, std::string>({
      {"", "not valid JSON"},
      {R"("int" "int")", "not valid JSON"},
      {Repeated("[", 100'000), "too deep"},
      {"7", "expected a type"},
      {"{}", R"("type" is missing)"},
      {R"("record")", "neither a primitive"},
      {R"({"type": {"type": "int"}})", "must be a string"},
      {R"({"type": "array"})", R"("items" is missing)"},
      {R"({"type": "map"})", R"("values" is missing)"},
      {R"({"type": "record", "fields": []})", R"(a "name")"},
      {R"({"type": "record", "name": "A"})", R"("fields")"},
      {Record("", "1st"), "no digit first"},
      {Record("", "a..b"), "letters, digits"},
      {Record("", Repeated("a.", 200) + "b"), "at most 255"},
      {Record("", "x.int"), "primitive's name"},
      {Record("7"), "expected an object"},
      {Record(Field("a-b", R"("int")")), "field's name"},
      {Record(Field("a", R"("int")", R"(, "order": "up")")), "ascending"},
      {Record(Field("a", R"("int")", R"(, "aliases": "b")")), "array of strings"},
      {Record(Field("a", R"("int")") + "," + Field("a", R"("int")")), "already has a field a"},
      {Record(Field("a", Record(""))), "defined twice"},
      {"[]", "at least one branch"},
      {R"(["int", ["long"]])", "directly hold a union"},
      {R"(["int", {"type": "int", "logicalType": "date"}])", "already has a branch int"},
      {R"({"type": "enum", "name": "E", "symbols": []})", "symbols"},
      {R"({"type": "enum", "name": "E", "symbols": ["A", "A"]})", "appears twice"},
      {R"({"type": "enum", "name": "E", "symbols": ["A"], "default": "B"})", "one of the symbols"},
      {R"({"type": "fixed", "name": "F", "size": -1})", R"("size")"},
  }));
  CHECK_THAT(AvroVerdict(definition), Contains(words));
}

TEST_CASE("Avro binary is one bare datum") {
  const std::string suit = R"({"type": "enum", "name": "Suit", "symbols": ["A", "B"]})";
  const std::string ints = ArrayOf(R"("int")");
  const auto [type, hex, words] = GENERATE_REF(table<std::string, std::string, std::string>({
      {R"("null")", "", "OK"},
      {R"("boolean")", "01", "OK"},
      {R"("boolean")", "02", "0 or 1"},
      {R"("int")", "ffffffff0f", "OK"},
      {R"("int")", "ffffffff10", "32 bits"},
      {R"("int")", "80", "ends too early"},
      {R"("int")", "02 00", "1 bytes are left over"},
      {R"("int")", "c301 0000000000000000 02", "left over"},  // The single-object marker.
      {R"("long")", "ffffffffffffffffff01", "OK"},
      {R"("long")", "ffffffffffffffffff02", "64 bits"},
      {R"("float")", "0000803f", "OK"},
      {R"("double")", "0000803f", "ends too early"},
      {R"("bytes")", "02 ff", "OK"},
      {R"("bytes")", "01", "negative"},
      {R"("string")", "04 c3a9", "OK"},
      {R"("string")", "02 ff", "not UTF-8"},
      {R"("string")", "12 6161616161616161 ff", "not UTF-8"},
      {R"("string")", "feffffffffffffffff01", "ends too early"},
      {R"({"type": "fixed", "name": "F", "size": 2})", "ffff", "OK"},
      {suit, "02", "OK"},
      {suit, "04", "enum's symbols, 0 to 1"},
      {R"(["null", "int"])", "02 0e", "OK"},
      {R"(["null", "int"])", "01", "union's branches"},
      {ints, "04 0204 01 02 06 00", "OK"},
      {ints, "01 04 06 00", "stated size"},
      {ints, "02 02", "ends too early"},
      {R"({"type": "map", "values": "null"})", "02 0261 00", "OK"},
      {R"({"type": "map", "values": "null"})", "02 02ff 00", "map[0]: the string is not UTF-8"},
      {kOrderWithItems, "04 02 02 02 ffffffff7f 00", "Order.items[2].price: the number"},
  }));
  CAPTURE(type, hex);
  CHECK_THAT(Avro(type).Hex(hex), Contains(words));
}

TEST_CASE("Avro JSON is the specification's encoding") {
  const std::string maybe_long = R"(["null", "long"])";
  const std::string named =
      fmt::format("[{}, {}, {}]", Record("", "x.A"), Record("", "x.B"), Record("", "y.B"));
  const std::string pair = R"({"type": "fixed", "name": "F", "size": 2})";
  const std::string suit = R"({"type": "enum", "name": "Suit", "symbols": ["HEART"]})";
  const std::string point =
      Record(Field("x", R"("int")") + "," + Field("y", R"("int")", R"(, "default": 0)"), "Point");
  const auto [type, json, words] = GENERATE_REF(table<std::string, std::string, std::string>({
      {maybe_long, "null", "OK"},
      {maybe_long, R"({"long": 7})", "OK"},
      {maybe_long, "7", R"(as in {"long": ...})"},
      {maybe_long, R"({"int": 7})", "names a branch"},
      {maybe_long, R"({"null": null})", "names a branch"},
      {maybe_long, R"({"long": 7, "x": 1})", "one key"},
      {R"(["long", "null"])", "null", "OK"},
      {named, "null", "no null branch"},
      {named, R"({"x.B": {}})", "OK"},
      {named, R"({"A": {}})", "OK"},
      {named, R"({"B": {}})", "names a branch"},
      {R"("bytes")", R"("\u0000\u00ff")", "OK"},
      {R"("bytes")", R"("\u0100")", "one character"},
      {pair, R"("\u00ffa")", "OK"},
      {pair, R"("/2E=")", "expected 2 bytes, found 4"},
      {suit, R"("HEART")", "OK"},
      {suit, R"("heart")", "not a symbol of Suit"},
      {suit, "0", "found a number"},
      {R"("float")", "1", "OK"},
      {R"("double")", "-100000000000000000000", "OK"},
      {R"("double")", R"("NaN")", "expected a number"},
      {R"("int")", "-2147483648", "OK"},
      {R"("int")", "2147483648", "to 2147483647"},
      {R"("int")", "1e2", "OK"},
      {R"("int")", "1.5", "whole number"},
      {R"("long")", "-9223372036854775808", "OK"},
      {R"("long")", "-9223372036854775809", "whole number"},
      {R"("long")", "9223372036854775808", "whole number"},
      {R"("boolean")", "1", "true or false"},
      {R"("string")", "\"\xff\"", "not valid JSON"},
      {R"("string")", R"("a" "b")", "not valid JSON"},
      {R"("string")", "", "is empty"},
      {R"({"type": "int", "logicalType": "date"})", "20000", "OK"},
      {R"({"type": "int", "logicalType": "date"})", R"("2026-01-01")", "expected a number"},
      {point, R"({"y": 2, "x": 1})", "OK"},
      {point, R"({"x": 1, "z": [{"\"": 99999999999999999999}], "y": 2})", "OK"},
      {point, R"({"x": 1})", "Point.y: is missing; a default does not excuse it"},
      {point, R"({"y": 1, "y": 1})", "Point.x: is missing"},
  }));
  CAPTURE(type, json);
  CHECK_THAT(Avro(type).Json(json), Contains(words));
}

TEST_CASE("An Avro error gives the path and keeps the data to itself") {
  CHECK(Avro(kOrderWithItems).Json(R"({"items": [{"price": 1}, {"price": "secret"}]})") ==
        "Order.items[1].price: expected a number, found a string");
  CHECK(Avro(R"({"type": "map", "values": "null"})").Json(R"({"a": null, "secret": 1})") ==
        "map[1]: expected null, found a number");
}

TEST_CASE("Avro data may nest 100 deep") {
  const SchemaUnderTest list = Avro(kLinkedList);
  const auto json = [](int nodes) {
    return Repeated(R"({"next": {"Node": )", nodes - 1) + R"({"next": null})" +
           Repeated("}}", nodes - 1);
  };
  CHECK(list.Hex(Repeated("02", 99) + "00") == "OK");
  CHECK(list.Json(json(100)) == "OK");
  for (const int nodes : {101, 100'000}) {
    CHECK_THAT(list.Hex(Repeated("02", nodes - 1) + "00"), EndsWith("deeper than 100 levels"));
    CHECK_THAT(list.Json(json(nodes)), EndsWith("deeper than 100 levels"));
  }
  CHECK_THAT(Avro(Record(Field("self", R"("Order")"))).Binary(""), Contains("deeper than 100"));
}

TEST_CASE("Countless values that take no bytes take no time") {
  const std::string most_items = "feffffffffffffffff01";
  CHECK(Avro(ArrayOf(R"("null")")).Hex(Repeated(most_items, 1000) + "00") == "OK");
  CHECK(Avro(ArrayOf(DoublingRecords(60, R"("null")"))).Hex(most_items + "00") == "OK");
  CHECK_THAT(Avro(ArrayOf(R"("int")")).Hex(most_items + "00"), Contains("ends too early"));
}

TEST_CASE("Wide records and large messages are checked in full") {
  std::string fields = Field("text", R"("string")");
  std::string members;
  for (int i = 0; i < 1000; ++i) {
    fields += "," + Field(fmt::format("f{}", 999 - i), R"("int")");
    members += fmt::format(R"("f{}": 1, )", i);
  }
  const SchemaUnderTest wide = Avro(Record(fields));
  CHECK(wide.Json("{" + members + R"("text": ")" + Repeated("a", 1'000'000) + R"("})") == "OK");
  CHECK(wide.Json("{" + members + R"("other": 1})") == "Order.text: is missing");
}

}  // namespace
}  // namespace tidings
