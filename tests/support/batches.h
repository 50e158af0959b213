// Short ways to write ranges of sequences and batches of messages.
#pragma once

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "core/batch.h"
#include "core/wire.h"

template <>
struct Catch::StringMaker<tidings::SequenceRange> {
  static std::string convert(tidings::SequenceRange range) {
    return fmt::format("[{}, {})", ValueOf(range.begin), ValueOf(range.end));
  }
};

namespace tidings {

inline constexpr SequenceRange kWholeLog{Sequence{}, kEndOfTime};

constexpr SequenceRange Range(std::uint64_t begin, std::uint64_t end) {
  return {Sequence{begin}, Sequence{end}};
}

// A Protobuf field that holds `bytes`.
inline std::string BytesField(int number, std::string_view bytes) {
  std::string field(wire::BytesFieldSize(bytes.size()), '\0');
  wire::WriteBytesField(field.data(), number, bytes);
  return field;
}

struct TestMessage {
  std::string bytes;  // Only a test that parses them needs a real PubsubMessage.
  std::string ordering_key;
};

// `index` gives all but the layout.
inline Batch MakeBatch(BatchIndex index, const std::vector<TestMessage>& messages) {
  constexpr int kMessagesField = 2;
  std::string payload;
  for (const TestMessage& message : messages) {
    payload += BytesField(kMessagesField, message.bytes);
    index.layout.ends.push_back(static_cast<std::uint32_t>(payload.size()));
    index.layout.EndKeyRun(HashOfKey(message.ordering_key));
  }
  return {std::make_shared<const BatchIndex>(std::move(index)), Bytes(std::move(payload))};
}

// A batch of messages that each take `bytes_each` of its payload, which must be 3 to 129.
inline Batch UniformBatch(SequenceRange range, std::size_t bytes_each) {
  return MakeBatch({.first = range.begin},
                   std::vector<TestMessage>(range.size(), {std::string(bytes_each - 2, 'x')}));
}

}  // namespace tidings
