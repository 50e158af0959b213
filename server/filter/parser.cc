#include "server/filter/parser.h"

#include <utility>

#include "core/status.h"
#include "server/filter/scanner.h"

namespace tidings {
namespace {

using Kind = FilterExpression::Kind;

absl::StatusOr<FilterExpression> ParseChain(FilterScanner& scanner);

absl::Status Expect(FilterScanner& scanner, std::string_view token, std::string_view remedy) {
  return scanner.Accept(token) ? absl::OkStatus() : scanner.Error(remedy);
}

// Parses what follows "attributes".
absl::StatusOr<FilterExpression> ParseAttributeTest(FilterScanner& scanner) {
  FilterExpression test{.kind = Kind::kHasKey};
  if (!scanner.Accept(":")) {
    TIDINGS_RETURN_IF_ERROR(Expect(scanner, ".", "expected .KEY to compare or :KEY to look for"));
    test.kind = Kind::kEquals;
  }
  TIDINGS_ASSIGN_OR_RETURN(test.key, scanner.ReadKey());
  if (test.kind == Kind::kHasKey) return test;

  test.negated = scanner.Accept("!=");
  if (!test.negated) TIDINGS_RETURN_IF_ERROR(Expect(scanner, "=", "expected = or !="));
  TIDINGS_ASSIGN_OR_RETURN(test.value, scanner.ReadString());
  return test;
}

// Parses what follows "hasPrefix".
absl::StatusOr<FilterExpression> ParsePrefixTest(FilterScanner& scanner) {
  constexpr std::string_view kForm = R"(write hasPrefix(attributes.KEY, "PREFIX"))";
  FilterExpression test{.kind = Kind::kHasPrefix};
  for (const std::string_view token : {"(", "attributes", "."}) {
    TIDINGS_RETURN_IF_ERROR(Expect(scanner, token, kForm));
  }
  TIDINGS_ASSIGN_OR_RETURN(test.key, scanner.ReadKey());
  TIDINGS_RETURN_IF_ERROR(Expect(scanner, ",", kForm));
  TIDINGS_ASSIGN_OR_RETURN(test.value, scanner.ReadString());
  TIDINGS_RETURN_IF_ERROR(Expect(scanner, ")", kForm));
  return test;
}

absl::StatusOr<FilterExpression> ParseOperand(FilterScanner& scanner) {
  if (scanner.Accept("attributes")) return ParseAttributeTest(scanner);
  if (scanner.Accept("hasPrefix")) return ParsePrefixTest(scanner);
  TIDINGS_RETURN_IF_ERROR(
      Expect(scanner, "(",
             R"(expected attributes:KEY, attributes.KEY = "VALUE", )"
             R"(hasPrefix(attributes.KEY, "PREFIX") or an opening parenthesis)"));
  TIDINGS_ASSIGN_OR_RETURN(FilterExpression inner, ParseChain(scanner));
  TIDINGS_RETURN_IF_ERROR(Expect(scanner, ")", "expected AND, OR or a closing parenthesis"));
  return inner;
}

absl::StatusOr<FilterExpression> ParseTerm(FilterScanner& scanner) {
  const bool negated = scanner.Accept("NOT") || scanner.Accept("-");
  TIDINGS_ASSIGN_OR_RETURN(FilterExpression term, ParseOperand(scanner));
  if (negated) term.Negate();
  return term;
}

absl::StatusOr<FilterExpression> ParseChain(FilterScanner& scanner) {
  const auto sees_operator = [&] { return scanner.Sees("AND") || scanner.Sees("OR"); };
  TIDINGS_ASSIGN_OR_RETURN(FilterExpression first, ParseTerm(scanner));
  if (!sees_operator()) return first;

  FilterExpression chain{.kind = scanner.Sees("AND") ? Kind::kAnd : Kind::kOr};
  chain.operands.push_back(std::move(first));
  while (scanner.Accept(chain.kind == Kind::kAnd ? "AND" : "OR")) {
    TIDINGS_ASSIGN_OR_RETURN(FilterExpression next, ParseTerm(scanner));
    chain.operands.push_back(std::move(next));
  }
  if (sees_operator()) return scanner.Error("to mix AND with OR, group them with parentheses");
  return chain;
}

}  // namespace

absl::StatusOr<FilterExpression> ParseFilterExpression(std::string_view text) {
  if (text.empty()) return FilterExpression{};
  FilterScanner scanner(text);
  TIDINGS_ASSIGN_OR_RETURN(FilterExpression expression, ParseChain(scanner));
  if (!scanner.AtEnd()) return scanner.Error("expected AND or OR, in upper case, or the end");
  return expression;
}

}  // namespace tidings
