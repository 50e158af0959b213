#include "tests/bench/drivers/pubsub/records.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstring>
#include <random>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/pubsub/wire.h"

namespace tidings::bench::pubsub {
namespace {

constexpr int kRecordFields = 20;
constexpr std::size_t kEndings = 1024;

enum class FieldType : std::uint8_t { kString, kLong, kInt, kDouble, kBoolean };

struct TypeNames {
  std::string_view avro;
  std::string_view protobuf;
};

constexpr auto kTypeNames = std::to_array<TypeNames>({{"string", "string"},
                                                      {"long", "int64"},
                                                      {"int", "int32"},
                                                      {"double", "double"},
                                                      {"boolean", "bool"}});

// Fields count from 1, and take the types in turn.
FieldType TypeOfField(int field) { return static_cast<FieldType>((field - 1) % kTypeNames.size()); }

// Writes one field after another.
class FieldWriter {
 public:
  explicit FieldWriter(RecordFormat format) : format_(format) {}

  // What comes before the first field's `size` characters.
  std::string Opening(std::size_t size) && {
    if (format_.json) return R"({"field1":")";
    Integer(1, kLengthDelimited, size);
    return std::move(out_);
  }

  // What comes after them.
  std::string Ending(std::mt19937_64& random) && {
    if (format_.json) out_ += '"';
    for (int field = 2; field <= kRecordFields; ++field) {
      if (format_.json) out_ += fmt::format(R"(,"field{}":)", field);
      Value(field, random());
    }
    if (format_.json) out_ += '}';
    return std::move(out_);
  }

 private:
  // The ranges give a field the same size in every record.
  void Value(int field, std::uint64_t bits) {
    switch (TypeOfField(field)) {
      case FieldType::kString:
        return Text(field, fmt::format("item-{:011x}", bits >> 20));
      case FieldType::kLong:
        return Integer(field, kVarint, 1'700'000'000'000 + bits % 100'000'000'000);
      case FieldType::kInt:
        return Integer(field, kVarint, 1000 + bits % 7000);
      case FieldType::kDouble:
        return Double(field, static_cast<double>(10'000 + bits % 90'000) / 100);
      case FieldType::kBoolean:
        return Boolean(field, bits % 2 == 0);
    }
  }

  void Text(int field, const std::string& text) {
    if (!format_.json) Integer(field, kLengthDelimited, text.size());
    out_ += format_.json ? '"' + text + '"' : text;
  }

  void Integer(int field, WireType type, std::uint64_t value) {
    if (format_.json) {
      out_ += std::to_string(value);
    } else {
      Tag(field, type);
      AppendVarint(out_, format_.avro ? 2 * value : value);
    }
  }

  void Double(int field, double value) {
    Tag(field, kFixed64);
    const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
    out_ += format_.json ? fmt::format("{:.2f}", value) : std::string(bytes.begin(), bytes.end());
  }

  void Boolean(int field, bool value) {
    Tag(field, kVarint);
    out_ += format_.json ? fmt::format("{:5}", value) : std::string(1, value ? 1 : 0);
  }

  void Tag(int field, WireType type) {
    if (!format_.json && !format_.avro) AppendVarint(out_, field << 3 | type);
  }

  const RecordFormat format_;
  std::string out_;
};

}  // namespace

RecordFormat ParseRecordFormat(std::string_view name) {
  if (name == "avro-binary" || name == "avro-json" || name == "protobuf-binary" ||
      name == "protobuf-json") {
    return {.avro = name.starts_with("avro"), .json = name.ends_with("json")};
  }
  Fail("--records is {:?}; use avro-binary, avro-json, protobuf-binary or protobuf-json", name);
}

std::string RecordSchema(RecordFormat format) {
  std::vector<std::string> fields;
  for (int field = 1; field <= kRecordFields; ++field) {
    const TypeNames& type = kTypeNames.at(static_cast<std::size_t>(TypeOfField(field)));
    fields.push_back(format.avro
                         ? fmt::format(R"({{"name":"field{}","type":"{}"}})", field, type.avro)
                         : fmt::format("{0} field{1} = {1};", type.protobuf, field));
  }
  return format.avro
             ? fmt::format(R"({{"type":"record","name":"Record","fields":[{}]}})",
                           fmt::join(fields, ","))
             : fmt::format(R"(syntax = "proto3"; message Record {{ {} }})", fmt::join(fields, " "));
}

Records::Records(const Options& options, std::string_view format_name)
    : payload_bytes_(options.payload_bytes), size_(payload_bytes_) {
  if (format_name.empty()) return;
  if (options.mixed_sizes || payload_bytes_ < sizeof(PayloadHeader)) {
    Fail("--records needs one --size, of at least {}", sizeof(PayloadHeader));
  }
  const RecordFormat format = ParseRecordFormat(format_name);
  const std::size_t text_size = (payload_bytes_ + 2) / 3 * 4;
  opening_ = FieldWriter(format).Opening(text_size);
  std::mt19937_64 random(kEndings);
  while (endings_.size() < kEndings) endings_.push_back(FieldWriter(format).Ending(random));
  size_ = opening_.size() + text_size + endings_.front().size();
}

char* Records::Write(const Payloads& payloads, const PayloadHeader& header, char* out) const {
  char* const payload_end = payloads.Write(header, out);
  if (endings_.empty()) return payload_end;
  thread_local std::string text;
  absl::Base64Escape({out, payload_bytes_}, &text);
  const auto append = [&](const std::string& part) { out += part.copy(out, part.size()); };
  append(opening_);
  append(text);
  append(endings_[header.sequence % kEndings]);
  return out;
}

std::string_view Records::PayloadOf(std::string_view data, std::string& buffer) const {
  if (endings_.empty()) return data;
  const std::size_t text_size = size_ - opening_.size() - endings_.front().size();
  if (data.size() == size_ && data.starts_with(opening_) &&
      absl::Base64Unescape({data.data() + opening_.size(), text_size}, &buffer) &&
      buffer.size() == payload_bytes_) {
    PayloadHeader header{};
    std::memcpy(&header, buffer.data(), sizeof header);
    if (data.ends_with(endings_[header.sequence % kEndings])) return buffer;
  }
  Fail("received a damaged record");
}

}  // namespace tidings::bench::pubsub
