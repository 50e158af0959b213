// Debian builds RocksDB for any processor, so it checksums in software: a fifth of the broker's CPU
// at 1 KiB a message. The linker sends its calls here (see CMakeLists.txt). The sums are the same.

#include <isa-l/crc.h>

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>

namespace tidings {

std::uint32_t ExtendCrc32c(std::uint32_t crc, const char* data,
                           std::size_t size) __asm__("__wrap__ZN7rocksdb6crc32c6ExtendEjPKcm");

std::uint32_t ExtendCrc32c(std::uint32_t crc, const char* data, std::size_t size) {
  // ISA-L neither inverts the sum nor writes to its input.
  auto* at = reinterpret_cast<unsigned char*>(const_cast<char*>(data));
  std::uint32_t state = ~crc;
  while (size > 0) {
    const std::size_t step = std::min<std::size_t>(size, INT_MAX);
    state = crc32_iscsi(at, static_cast<int>(step), state);
    at += step;
    size -= step;
  }
  return ~state;
}

}  // namespace tidings
