#include "server/schema/proto_complexity.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <string>
#include <vector>

#include "core/status.h"
#include "server/schema/limits.h"

namespace tidings {
namespace {

using ProtoTokenizer = google::protobuf::io::Tokenizer;

// Follows a file token by token.
class ComplexityMeter {
 public:
  absl::Status Count(const ProtoTokenizer::Token& previous, const ProtoTokenizer::Token& token) {
    if (token.type == ProtoTokenizer::TYPE_IDENTIFIER && token.text.size() > kMaxSchemaNameBytes) {
      return InvalidArgument("use at most {} characters in a name", kMaxSchemaNameBytes);
    }
    TIDINGS_RETURN_IF_ERROR(CountBraces(token.text));
    TIDINGS_RETURN_IF_ERROR(CountRanges(token.text));
    return CountNamesakes(previous.text, token.text);
  }

 private:
  // The parser recurses at each brace.
  absl::Status CountBraces(std::string_view token) {
    constexpr std::size_t kMaxBraces = 30;
    if (token == "{") {
      if (scopes_.size() > kMaxBraces) {
        return InvalidArgument("use at most {} levels of nesting", kMaxBraces);
      }
      scopes_.emplace_back();
    }
    if (token == "}" && scopes_.size() > 1) scopes_.pop_back();
    return absl::OkStatus();
  }

  // Each range is compared with every other range, and with every field.
  absl::Status CountRanges(std::string_view token) {
    constexpr int kMaxRanges = 1000;
    if (token == "reserved" || token == "extensions") in_ranges_ = true;
    if (in_ranges_ && (token == "," || token == ";") && ++ranges_ > kMaxRanges) {
      return InvalidArgument("use at most {} reserved and extension ranges", kMaxRanges);
    }
    if (token == ";") in_ranges_ = false;
    return absl::OkStatus();
  }

  // Optional proto3 fields of one name take cubic time, before the library notices the clash. Case
  // is ignored because a group's field has its name in lower case.
  absl::Status CountNamesakes(const std::string& previous, std::string_view token) {
    constexpr int kMaxNamesakes = 16;
    const bool is_first_equals = token == "=" && !in_value_;  // Later ones set a field's options.
    if (token == "=") in_value_ = true;
    if (token == ";" || token == "{" || token == "}") in_value_ = false;
    if (is_first_equals && ++scopes_.back()[absl::AsciiStrToLower(previous)] > kMaxNamesakes) {
      return InvalidArgument("{} keeps coming back; give each field its own name",
                             Quoted(previous));
    }
    return absl::OkStatus();
  }

  // The uses of each name, in the file and inside each open brace.
  std::vector<absl::flat_hash_map<std::string, int>> scopes_{1};
  int ranges_ = 0;
  bool in_ranges_ = false;
  bool in_value_ = false;
};

}  // namespace

void CheckProtoComplexity(std::string_view definition,
                          google::protobuf::io::ErrorCollector& errors) {
  google::protobuf::io::ArrayInputStream input(definition.data(),
                                               static_cast<int>(definition.size()));
  ProtoTokenizer tokens(&input, &errors);
  ComplexityMeter meter;
  while (tokens.Next()) {
    const ProtoTokenizer::Token& token = tokens.current();
    if (const absl::Status status = meter.Count(tokens.previous(), token); !status.ok()) {
      errors.AddError(token.line, token.column, std::string(status.message()));
      return;
    }
  }
}

}  // namespace tidings
