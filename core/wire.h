// Protobuf's wire format, for the hot paths that must not build message objects.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace tidings::wire {

enum class Type : std::uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

inline constexpr std::size_t kMaxVarintBytes = 10;

// Requires a field number under 16.
constexpr char Tag(int field, Type type) {
  return static_cast<char>(field << 3 | static_cast<int>(type));
}

constexpr std::size_t VarintSize(std::uint64_t value) {
  std::size_t size = 1;
  for (; value > 0x7f; value >>= 7) ++size;
  return size;
}

// The size of a field that holds `length` bytes, with a field number under 16.
constexpr std::size_t BytesFieldSize(std::size_t length) { return 1 + VarintSize(length) + length; }

// The writers return the end of what they wrote. The caller makes the room.

inline char* WriteVarint(char* out, std::uint64_t value) {
  for (; value > 0x7f; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

inline char* WriteVarintField(char* out, int field, std::uint64_t value) {
  *out++ = Tag(field, Type::kVarint);
  return WriteVarint(out, value);
}

// Writes what comes before a field's `length` bytes.
inline char* WriteBytesHeader(char* out, int field, std::size_t length) {
  *out++ = Tag(field, Type::kBytes);
  return WriteVarint(out, length);
}

inline char* WriteRaw(char* out, std::string_view bytes) {
  std::memcpy(out, bytes.data(), bytes.size());
  return out + bytes.size();
}

inline char* WriteBytesField(char* out, int field, std::string_view bytes) {
  return WriteRaw(WriteBytesHeader(out, field, bytes.size()), bytes);
}

// The appenders grow `out` themselves.

inline void AppendBytesHeader(std::string& out, int field, std::size_t length) {
  std::array<char, 1 + kMaxVarintBytes> header{};
  out.append(header.data(), WriteBytesHeader(header.data(), field, length));
}

inline void AppendBytesField(std::string& out, int field, std::string_view bytes) {
  AppendBytesHeader(out, field, bytes.size());
  out.append(bytes);
}

inline void AppendMapEntry(std::string& out, int field, std::string_view key,
                           std::string_view value) {
  AppendBytesHeader(out, field, BytesFieldSize(key.size()) + BytesFieldSize(value.size()));
  AppendBytesField(out, 1, key);
  AppendBytesField(out, 2, value);
}

struct Field {
  std::uint32_t number = 0;
  Type type = Type::kVarint;
  std::uint64_t varint = 0;  // If `type` is kVarint.
  std::string_view bytes;    // Otherwise.

  bool IsBytes(int field) const { return Is(field, Type::kBytes); }
  bool IsVarint(int field) const { return Is(field, Type::kVarint); }
  bool Is(int field, Type wanted) const {
    return number == static_cast<std::uint32_t>(field) && type == wanted;
  }
};

// Walks the fields of one encoded message. Safe on any input. As in Protobuf's own parser, a tag or
// a length has at most five bytes.
class Reader {
 public:
  explicit Reader(std::string_view message)
      : at_(message.data()), end_(message.data() + message.size()) {}

  // Returns false at the end of the message, or at something malformed.
  bool Next(Field& field) {
    if (at_ == end_) return false;
    malformed_ = !ReadField(field);
    return !malformed_;
  }

  // Reads a number that is not a field, as in a packed list.
  bool ReadVarint(std::uint64_t& value, int max_bits = 64) {
    value = 0;
    for (int shift = 0; shift < max_bits && at_ != end_; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*at_++);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return true;
    }
    return false;
  }

  bool malformed() const { return malformed_; }
  const char* position() const { return at_; }

 private:
  bool ReadField(Field& field) {
    std::uint64_t tag = 0;
    if (!ReadVarint(tag, 32) || tag < 8 || tag > UINT32_MAX) return false;
    field.number = static_cast<std::uint32_t>(tag >> 3);
    field.type = static_cast<Type>(tag & 7);
    switch (field.type) {
      case Type::kBytes:
        return ReadVarint(field.varint, 32) && ReadBytes(field.varint, field.bytes);
      case Type::kVarint:
        return ReadVarint(field.varint);
      case Type::kFixed64:
        return ReadBytes(8, field.bytes);
      case Type::kFixed32:
        return ReadBytes(4, field.bytes);
    }
    return false;
  }

  bool ReadBytes(std::uint64_t length, std::string_view& bytes) {
    if (length > static_cast<std::uint64_t>(end_ - at_)) return false;
    bytes = {at_, length};
    at_ += length;
    return true;
  }

  const char* at_;
  const char* end_;
  bool malformed_ = false;
};

}  // namespace tidings::wire
