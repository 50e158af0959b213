#include "server/rpc/inflate.h"

#include <google/protobuf/io/gzip_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

namespace tidings::rpc {

absl::Status RequestTooLarge(std::size_t limit) {
  return InvalidArgument("the request is over the limit of {} bytes; send less in each request",
                         limit);
}

absl::StatusOr<Bytes> Inflate(std::string_view compressed, std::size_t limit) {
  google::protobuf::io::ArrayInputStream input(compressed.data(),
                                               static_cast<int>(compressed.size()));
  google::protobuf::io::GzipInputStream gzip_or_zlib(&input);
  std::string plain;
  const void* part = nullptr;
  for (int size = 0; gzip_or_zlib.Next(&part, &size);) {
    plain.append(static_cast<const char*>(part), static_cast<std::size_t>(size));
    if (plain.size() > limit) return RequestTooLarge(limit);
  }
  if (gzip_or_zlib.ZlibErrorCode() != Z_STREAM_END) {
    return InvalidArgument(
        "the request is marked as compressed, but is not whole gzip or deflate data");
  }
  plain.shrink_to_fit();
  return Bytes(std::move(plain));
}

}  // namespace tidings::rpc
