// Integers as eight bytes that sort as the numbers do.
#pragma once

#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/check.h"

namespace tidings {

inline constexpr std::size_t kBigEndianBytes = 8;

inline std::string BigEndian(std::uint64_t value) {
  boost::endian::native_to_big_inplace(value);
  return {reinterpret_cast<const char*>(&value), kBigEndianBytes};
}

// Reads the number that `bytes` starts with.
inline std::uint64_t ReadBigEndian(std::string_view bytes) {
  TIDINGS_CHECK(bytes.size() >= kBigEndianBytes);
  return boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(bytes.data()));
}

}  // namespace tidings
