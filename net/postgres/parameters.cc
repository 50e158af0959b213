#include "net/postgres/parameters.h"

namespace tidings::postgres {
namespace {

constexpr std::size_t kArrayHeaderBytes = 5 * sizeof(std::int32_t);

}  // namespace

Array::Array(std::int32_t element_type)
    : element_type_(element_type), bytes_(kArrayHeaderBytes, '\0') {}

void Array::Add(std::string_view value) {
  ++size_;
  AppendBinary<std::int32_t>(bytes_, value.size());
  bytes_ += value;
}

void Array::Add(std::span<const Bytes> parts) {
  ++size_;
  std::size_t size = 0;
  for (const Bytes& part : parts) size += part.size();
  AppendBinary<std::int32_t>(bytes_, size);
  for (const Bytes& part : parts) bytes_ += part.view();
}

void Array::Add(std::nullopt_t) {
  ++size_;
  AppendBinary<std::int32_t>(bytes_, -1);
}

Parameter Array::Finish() && {
  // Dimensions, whether there may be nulls, the elements' type, their count, and the first index.
  std::string header;
  for (const std::int32_t field : {1, 1, element_type_, size_, 1})
    AppendBinary<std::int32_t>(header, field);
  bytes_.replace(0, kArrayHeaderBytes, header);
  return {std::move(bytes_)};
}

Columns::Columns(std::string_view types) {
  for (const char type : types)
    arrays_.push_back(type == 'i' ? Array::OfBigint() : Array::OfBytea());
}

void Columns::MoveTo(Parameters& parameters) {
  for (Array& array : arrays_) parameters.push_back(std::move(array).Finish());
}

}  // namespace tidings::postgres
