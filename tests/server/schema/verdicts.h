// Short ways to ask what a schema makes of a definition, a message or a change. Each answer is "OK"
// or the error's text, whose code is checked on the way.
#pragma once

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <catch2/catch.hpp>
#include <memory>
#include <string>
#include <string_view>

#include "core/status.h"
#include "server/schema/compiled_schema.h"

namespace tidings {

inline std::string Verdict(const absl::Status& status, absl::StatusCode code_of_refusal) {
  if (status.ok()) return "OK";
  CHECK(status.code() == code_of_refusal);
  return std::string(MessageOf(status));
}

inline std::string DefinitionVerdict(SchemaType type, std::string_view definition) {
  return Verdict(CompiledSchema::Compile(type, definition).status(),
                 absl::StatusCode::kInvalidArgument);
}

inline std::string Repeated(std::string_view text, int count) {
  std::string repeated;
  for (int i = 0; i < count; ++i) repeated += text;
  return repeated;
}

// Bytes from hex digits, which spaces may group.
inline std::string FromHex(const std::string& digits) {
  return absl::HexStringToBytes(absl::StrReplaceAll(digits, {{" ", ""}}));
}

class SchemaUnderTest {
 public:
  SchemaUnderTest(SchemaType type, std::string_view definition) {
    auto compiled = CompiledSchema::Compile(type, definition);
    REQUIRE(compiled.status().ToString() == "OK");
    schema_ = *std::move(compiled);
    REQUIRE(schema_->type() == type);
  }

  std::string Json(std::string_view text) const { return Judge(text, SchemaEncoding::kJson); }
  std::string Binary(std::string_view data) const { return Judge(data, SchemaEncoding::kBinary); }
  std::string Hex(const std::string& digits) const { return Binary(FromHex(digits)); }

  std::string ChangedTo(const SchemaUnderTest& later) const {
    return Verdict(later.schema_->CheckCompatibleWith(*schema_),
                   absl::StatusCode::kFailedPrecondition);
  }

 private:
  std::string Judge(std::string_view data, SchemaEncoding encoding) const {
    return Verdict(schema_->Validate(data, encoding), absl::StatusCode::kInvalidArgument);
  }

  std::shared_ptr<const CompiledSchema> schema_;
};

inline SchemaUnderTest Avro(std::string_view definition) { return {SchemaType::kAvro, definition}; }

inline SchemaUnderTest Proto(std::string_view definition) {
  return {SchemaType::kProtobuf, definition};
}

}  // namespace tidings
