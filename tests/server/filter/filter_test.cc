#include "server/filter/filter.h"

#include <catch2/catch.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"

namespace tidings {
namespace {

using Attributes = std::vector<Attribute>;

bool Passes(const std::string& text, const Attributes& attributes) {
  const absl::StatusOr<Filter> filter = Filter::Parse(text);
  INFO(text << " gave " << filter.status());
  REQUIRE(filter.ok());
  return filter->Matches(attributes);
}

std::string RefusalOf(const std::string& text) {
  const absl::Status status = Filter::Parse(text).status();
  INFO(text);
  REQUIRE(status.code() == absl::StatusCode::kInvalidArgument);
  return std::string(MessageOf(status));
}

// The initials of the messages that a filter lets through.
std::string Passing(const std::string& text,
                    const std::vector<std::pair<char, Attributes>>& messages) {
  std::string initials;
  for (const auto& [initial, attributes] : messages) {
    if (Passes(text, attributes)) initials += initial;
  }
  return initials;
}

TEST_CASE("A filter picks messages by their attributes") {
  const std::vector<std::pair<char, Attributes>> messages = {
      {'T', {{"drink", "tea"}, {"size", "xl-mug"}}},
      {'U', {{"drink", "Tea"}, {"shop/floor", "3"}, {"add-in", "ñ"}}},
      {'N', {}},
  };
  const std::pair<std::string, std::string> cases[] = {
      {"", "TUN"},
      {"attributes:drink", "TU"},
      {"attributes:Drink", ""},
      {R"(attributes.drink="tea")", "T"},
      {R"(attributes.drink != "tea")", "UN"},
      {R"(attributes:drink AND attributes.drink != "tea")", "U"},
      {"-attributes:size", "UN"},
      {R"(hasPrefix(attributes.size, "xl-"))", "T"},
      {R"(attributes."shop/floor" = "3")", "U"},
      {R"(attributes:"shop/floor")", "U"},
      {R"(attributes.add-in = "\u00f1")", "U"},
      {"NOT attributes:size AND attributes:drink", "U"},
      {"NOT (attributes:size AND attributes:drink)", "UN"},
      {"NOT(attributes:size OR attributes:add-in)", "N"},
      {"NOT (NOT attributes:size)", "T"},
      {"attributes:none OR attributes:size OR attributes:add-in", "TU"},
      {"attributes:drink AND (attributes:size OR attributes:none)", "T"},
      {"\tattributes\r\n. drink\n=\n\"Tea\" ", "U"},
  };
  for (const auto& [text, initials] : cases) {
    CAPTURE(text);
    CHECK(Passing(text, messages) == initials);
  }
}

TEST_CASE("A missing attribute fails every test, and so passes every negated one") {
  // Missing, empty, the same, longer.
  const std::vector<std::pair<char, Attributes>> messages = {
      {'M', {}}, {'E', {{"k", ""}}}, {'S', {{"k", "a"}}}, {'L', {{"k", "ab"}}}};
  CHECK(Passing("attributes:k", messages) == "ESL");
  CHECK(Passing("NOT attributes:k", messages) == "M");
  CHECK(Passing(R"(attributes.k = "a")", messages) == "S");
  CHECK(Passing(R"(attributes.k != "a")", messages) == "MEL");
  CHECK(Passing(R"(NOT attributes.k = "a")", messages) == "MEL");
  CHECK(Passing(R"(NOT attributes.k != "a")", messages) == "S");
  CHECK(Passing(R"(hasPrefix(attributes.k, "a"))", messages) == "SL");
  CHECK(Passing(R"(NOT hasPrefix(attributes.k, "a"))", messages) == "ME");
  CHECK(Passing(R"(attributes.k = "")", messages) == "E");
  CHECK(Passing(R"(hasPrefix(attributes.k, ""))", messages) == "ESL");
}

TEST_CASE("The last value of a repeated key counts") {
  const Attributes repeated = {{"k", "old"}, {"k", "new"}};
  CHECK(Passes(R"(attributes.k = "new")", repeated));
  CHECK_FALSE(Passes(R"(attributes.k = "old")", repeated));
}

TEST_CASE("Keywords, digits and dashes make keys too") {
  CHECK(Passes(R"(attributes:AND AND attributes.NOT = "" AND attributes:-1)",
               {{"AND", ""}, {"NOT", ""}, {"-1", ""}}));
}

TEST_CASE("Numeric escapes name code points, not bytes") {
  const std::pair<std::string, std::string> cases[] = {
      {R"(\\\"\')", "\\\"'"},
      {R"(\a\b\f\n\r\t\v)", "\a\b\f\n\r\t\v"},
      {R"(\xF1\361\u00F1\U000000f1ñ)", "ñññññ"},
      {R"(\x414\1014)", "A4A4"},
      {R"(\u20ac\U0010FFFF)", "€\U0010FFFF"},
      {R"(\000)", std::string(1, '\0')},
  };
  for (const auto& [escaped, value] : cases) {
    CHECK(Passes("attributes.k = \"" + escaped + '"', {{"k", value}}));
  }
}

TEST_CASE("A bad escape is refused at its backslash") {
  const std::string escape = GENERATE(R"(\q)", R"(\?)", R"(\x4)", R"(\x-1)", R"(\u12)", R"(\ud800)",
                                      R"(\U00110000)", R"(\400)", R"(\18)", R"(\0)");
  CHECK_THAT(RefusalOf("attributes.k = \"" + escape + '"'), Catch::Contains("column 17,"));
}

TEST_CASE("A syntax error says where it is and what would work") {
  struct Case {
    std::string text;
    int column;
    std::string remedy;
  };
  const Case cases[] = {
      {"attributes:x OR attributes:y AND attributes:z", 30, "parentheses"},
      {"attributes:x or attributes:y", 14, "upper case"},
      {"attributes:x attributes:y", 14, "AND or OR"},
      {"attributes:x ANDattributes:y", 14, "AND or OR"},
      {"attributes:x AND", 17, "attributes:KEY"},
      {R"("tea" = attributes.k)", 1, "attributes.KEY ="},
      {"attributes.k = attributes.j", 16, "double quotes"},
      {"attributes.k = tea", 16, "double quotes"},
      {"attributes.k = 3", 16, "double quotes"},
      {"attributes.k = 'tea'", 16, "double quotes"},
      {R"(attributes.k = ("x" OR "y"))", 16, "double quotes"},
      {R"(attributes.k == "x")", 14, "= or !="},
      {R"(attributes.k < "3")", 14, "= or !="},
      {R"(attributes.shop/floor = "3")", 16, "key in double quotes"},
      {R"(attributes.x.y = "3")", 13, "key in double quotes"},
      {R"(attributes:\u00f1)", 12, "key in double quotes"},
      {R"(attributes["k"])", 11, ".KEY"},
      {R"(endsWith(attributes.k, "x"))", 1, "hasPrefix"},
      {R"(hasPrefix(attributes:k, "x"))", 21, "hasPrefix(attributes.KEY"},
      {R"(data = "x")", 1, "attributes:KEY"},
      {"Attributes:k", 1, "attributes:KEY"},
      {"NOT NOT attributes:k", 5, "opening parenthesis"},
      {"  ", 3, "attributes:KEY"},
      {"()", 2, "attributes:KEY"},
      {"attributes.k", 13, "= or !="},
      {"(attributes:k", 14, "closing parenthesis"},
      {"attributes:k)", 13, "the end"},
      {R"(attributes.k = "x)", 18, "close the string"},
      {R"(attributes.k = "x\)", 18, "use one of"},
      {"attributes.k = \"x\ny\"", 18, "as an escape"},
  };
  for (const auto& [text, column, remedy] : cases) {
    CAPTURE(text);
    CHECK_THAT(RefusalOf(text), Catch::Contains(fmt::format("line 1, column {},", column)) &&
                                    Catch::Contains(remedy));
  }
}

TEST_CASE("Columns count characters, from the start of their line") {
  CHECK(RefusalOf("attributes:x AND\nattributes:\"ññ\" and attributes:y") ==
        R"(filter has a syntax error at line 2, column 17, at "and": )"
        "expected AND or OR, in upper case, or the end");
}

TEST_CASE("A filter has at most 256 bytes, however deeply they nest") {
  const std::string deepest = std::string(122, '(') + "attributes:k" + std::string(122, ')');
  REQUIRE(deepest.size() == 256);
  CHECK(Passes(deepest, {{"k", ""}}));
  CHECK(RefusalOf(deepest + ' ') == "filter has 257 bytes; use at most 256");
}

}  // namespace
}  // namespace tidings
