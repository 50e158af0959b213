#include "server/rpc/inflate.h"

#define ZLIB_CONST
#include <zlib.h>

namespace tidings::rpc {

absl::Status RequestTooLarge(std::size_t limit) {
  return InvalidArgument("the request is over the limit of {} bytes; send less in each request",
                         limit);
}

// Protobuf's GzipInputStream will not do: it takes a truncated stream for a whole one.
absl::StatusOr<Bytes> Inflate(std::string_view compressed, std::size_t limit) {
  constexpr int kGzipOrZlib = MAX_WBITS + 32;
  constexpr std::size_t kStepBytes = 16 << 10;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(compressed.data()),
                  .avail_in = static_cast<uInt>(compressed.size())};
  int result = inflateInit2(&stream, kGzipOrZlib);
  std::string plain;
  while (result == Z_OK && plain.size() <= limit) {
    const std::size_t start = plain.size();
    plain.resize(start + kStepBytes);
    stream.next_out = reinterpret_cast<Bytef*>(plain.data() + start);
    stream.avail_out = kStepBytes;
    result = inflate(&stream, Z_NO_FLUSH);
    plain.resize(plain.size() - stream.avail_out);
    // A gzip file may have several members.
    if (result == Z_STREAM_END && stream.avail_in > 0) result = inflateReset(&stream);
  }
  inflateEnd(&stream);
  if (plain.size() > limit) return RequestTooLarge(limit);
  if (result != Z_STREAM_END) {
    return InvalidArgument(
        "the request is marked as compressed, but is not whole gzip or deflate data");
  }
  plain.shrink_to_fit();
  return Bytes(std::move(plain));
}

}  // namespace tidings::rpc
