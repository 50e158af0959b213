// Values in PostgreSQL's binary format. Every integer is a bigint.
#pragma once

#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/bytes.h"

namespace tidings::postgres {

template <typename Value>
concept Integral = std::is_integral_v<Value> || std::is_enum_v<Value>;

template <typename Wire, Integral Value>
void AppendBinary(std::string& out, Value value) {
  const Wire big = boost::endian::native_to_big(static_cast<Wire>(value));
  out.append(reinterpret_cast<const char*>(&big), sizeof big);
}

// A bigint as an element of an array, or a field of a binary COPY.
template <Integral Value>
void AppendBigintField(std::string& out, Value value) {
  AppendBinary<std::int32_t>(out, sizeof(std::int64_t));
  AppendBinary<std::int64_t>(out, value);
}

class Parameter {
 public:
  template <Integral Value>
  Parameter(Value value) {
    AppendBinary<std::int64_t>(bytes_, value);
  }
  Parameter(std::string bytes_or_text) : bytes_(std::move(bytes_or_text)) {}

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

using Parameters = std::vector<Parameter>;

// Builds an array of one dimension.
class Array {
 public:
  static Array OfBigint() { return Array(20); }
  static Array OfBytea() { return Array(17); }

  template <Integral Value>
  void Add(Value value) {
    ++size_;
    AppendBigintField(bytes_, value);
  }
  void Add(std::string_view value);
  void Add(std::span<const Bytes> parts);  // As one element.
  void Add(std::nullopt_t);

  std::int32_t size() const { return size_; }

  Parameter Finish() &&;

 private:
  explicit Array(std::int32_t element_type);

  std::int32_t element_type_;
  std::int32_t size_ = 0;
  std::string bytes_;
};

// Rows that are sent as an array for each column, for unnest().
class Columns {
 public:
  // A letter for each column: 'i' for bigint, 'b' for bytea.
  explicit Columns(std::string_view types);

  template <typename... Values>
  void AddRow(const Values&... values) {
    auto column = arrays_.begin();
    (AddCell(*column++, values), ...);
  }

  std::int32_t size() const { return arrays_.front().size(); }

  void MoveTo(Parameters& parameters);

 private:
  static void AddCell(Array& array, const auto& value) { array.Add(value); }
  template <typename Value>
  static void AddCell(Array& array, const std::optional<Value>& value) {
    value ? array.Add(*value) : array.Add(std::nullopt);
  }

  std::vector<Array> arrays_;
};

}  // namespace tidings::postgres
