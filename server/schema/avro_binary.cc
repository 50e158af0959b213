#include "server/schema/avro_binary.h"

#include <cstdint>

#include "core/utf8.h"
#include "server/schema/byte_cursor.h"
#include "server/schema/limits.h"

namespace tidings {
namespace {

// Values that take no bytes are never visited, since a few bytes can stand for any number of them.
// Every other visit consumes input, which keeps the time linear.
//
// Throughout, `depth` counts the records, arrays and maps around a value.
class AvroBinaryChecker {
 public:
  AvroBinaryChecker(std::string_view data, Misfit& misfit) : input_(data), misfit_(misfit) {}

  bool CheckDatum(const AvroType& type) {
    return CheckValue(type, 0) &&
           (input_.remaining() == 0 ||
            misfit_.Because("{} bytes are left over after the datum", input_.remaining()));
  }

 private:
  [[gnu::always_inline]] bool CheckValue(const AvroType& declared, int depth) {
    const AvroType* type = &declared;
    std::int64_t number = 0;
    if (type->kind == AvroKind::kUnion) {
      if (!ReadIndex(type->branches.size(), "union's branches", number)) return false;
      type = type->branches[number];
    }
    std::string_view bytes;
    switch (type->kind) {
      case AvroKind::kNull:
      case AvroKind::kUnion:  // No branch is itself a union.
        return true;
      case AvroKind::kBoolean:
        return Skip(1) && (input_.last_byte() <= 1 || misfit_.Because("a boolean must be 0 or 1"));
      case AvroKind::kInt:
        return ReadInteger<32>(number);
      case AvroKind::kLong:
        return ReadInteger<64>(number);
      case AvroKind::kFloat:
        return Skip(4);
      case AvroKind::kDouble:
        return Skip(8);
      case AvroKind::kFixed:
        return Skip(type->size);
      case AvroKind::kBytes:
        return ReadSized(bytes);
      case AvroKind::kString:
        return CheckString();
      case AvroKind::kEnum:
        return ReadIndex(type->symbols.size(), "enum's symbols", number);
      case AvroKind::kRecord:
        return CheckRecord(*type, depth);
      case AvroKind::kArray:
      case AvroKind::kMap:
        break;
    }
    return CheckBlocks(*type, depth);
  }

  bool CheckRecord(const AvroType& record, int depth) {
    if (depth == kMaxMessageNesting) return misfit_.BecauseTooDeep();
    for (const AvroField* field : record.fields_with_bytes) {
      if (!CheckValue(*field->type, depth + 1)) return misfit_.InField(field->name);
    }
    return true;
  }

  // An array or a map is a series of counted blocks, ended by a count of zero. A negative count is
  // followed by the block's size, which lets readers skip it.
  bool CheckBlocks(const AvroType& type, int depth) {
    if (depth == kMaxMessageNesting) return misfit_.BecauseTooDeep();
    for (std::size_t index = 0;;) {
      std::int64_t count = 0;
      std::int64_t size = 0;
      if (!ReadInteger<64>(count)) return false;
      if (count == 0) return true;
      if (count < 0 && !ReadInteger<64>(size)) return false;

      const std::size_t before = input_.remaining();
      const auto items = static_cast<std::uint64_t>(count);
      if (!CheckItems(type, count < 0 ? -items : items, index, depth + 1)) return false;
      if (count < 0 && before - input_.remaining() != static_cast<std::uint64_t>(size)) {
        return misfit_.Because("a block's stated size is not that of its items");
      }
    }
  }

  bool CheckItems(const AvroType& type, std::uint64_t count, std::size_t& index, int depth) {
    const bool has_keys = type.kind == AvroKind::kMap;
    if (!has_keys && type.element->takes_no_bytes) return true;
    for (; count > 0; --count, ++index) {
      if ((has_keys && !CheckString()) || !CheckValue(*type.element, depth)) {
        return misfit_.AtIndex(index);
      }
    }
    return true;
  }

  [[gnu::always_inline]] bool CheckString() {
    std::string_view text;
    return ReadSized(text) && (IsUtf8(text) || misfit_.Because("the string is not UTF-8"));
  }

  [[gnu::always_inline]] bool ReadSized(std::string_view& bytes) {
    std::int64_t length = 0;
    if (!ReadInteger<64>(length)) return false;
    if (length < 0) return misfit_.Because("the length is negative");
    return input_.ReadBytes(length, bytes) || EndsEarly();
  }

  [[gnu::always_inline]] bool ReadIndex(std::size_t count, const char* among, std::int64_t& index) {
    return ReadInteger<32>(index) &&
           (static_cast<std::uint64_t>(index) < count ||
            misfit_.Because("the index is not one of the {}, 0 to {}", among, count - 1));
  }

  // A zigzag varint.
  template <int Bits>
  [[gnu::always_inline]] bool ReadInteger(std::int64_t& number) {
    constexpr std::size_t kMaxBytes = Bits / 7 + 1;
    const std::size_t before = input_.remaining();
    std::uint64_t zigzag = 0;
    const bool complete = input_.ReadVarint(zigzag, Bits);
    if (before - input_.remaining() == kMaxBytes && input_.last_byte() >> Bits % 7 != 0) {
      return misfit_.Because("the number does not fit {} bits", Bits);
    }
    number = static_cast<std::int64_t>(zigzag >> 1 ^ -(zigzag & 1));
    return complete || EndsEarly();
  }

  bool Skip(std::uint64_t count) { return input_.Skip(count) || EndsEarly(); }
  bool EndsEarly() { return misfit_.Because("the data ends too early"); }

  ByteCursor input_;
  Misfit& misfit_;
};

}  // namespace

bool FitsAvroBinary(const AvroType& type, std::string_view data, Misfit& misfit) {
  return AvroBinaryChecker(data, misfit).CheckDatum(type);
}

}  // namespace tidings
