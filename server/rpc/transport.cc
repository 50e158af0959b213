#include "server/rpc/transport.h"

#include <absl/container/inlined_vector.h>

#include "core/abseil.h"

namespace tidings::rpc {
namespace {

constexpr std::size_t kMaxBuffersPerWrite = 64;  // Asio passes no more to the kernel.

// Enough to make system calls rare, and little enough to stay in the processor's cache.
constexpr std::size_t kRecordBytesPerWrite = 128 << 10;

}  // namespace

std::string Transport::peer() const {
  ErrorCode error;
  const auto endpoint = socket_.remote_endpoint(error);
  return error ? "" : endpoint.address().to_string();
}

bool Transport::Decrypt(std::string_view received, Taker take) {
  if (!tls_->Decrypt(received, take)) return false;
  if (tls_->peer_has_ended()) {  // The next read then ends, as it would without TLS.
    ErrorCode ignored;
    std::ignore = socket_.shutdown(Socket::shutdown_receive, ignored);
  }
  return true;
}

Transport::ErrorCode Transport::ReadAndDecrypt(std::size_t size, Taker take) {
  thread_local std::string records;
  if (records.size() < size) records.resize(size);
  ErrorCode error;
  size = socket_.read_some(boost::asio::buffer(records.data(), size), error);
  if (error) return error;
  error = boost::asio::error::would_block;
  const bool sound = Decrypt({records.data(), size}, [&](std::string_view part) {
    error.clear();
    return take(part);
  });
  return sound ? error : boost::asio::error::connection_aborted;
}

Transport::ErrorCode Transport::Write(absl::Cord& output) {
  return tls_ ? WriteRecords(output) : WriteChunks(output);
}

Transport::ErrorCode Transport::WriteChunks(absl::Cord& bytes) {
  ErrorCode error;
  while (!bytes.empty() && !error) {
    absl::InlinedVector<boost::asio::const_buffer, kMaxBuffersPerWrite> buffers;
    for (const absl::string_view chunk : bytes.Chunks()) {
      buffers.emplace_back(chunk.data(), chunk.size());
      if (buffers.size() == kMaxBuffersPerWrite) break;
    }
    bytes.RemovePrefix(socket_.write_some(buffers, error));
  }
  return error;
}

Transport::ErrorCode Transport::WriteRecords(absl::Cord& output) {
  thread_local std::string records;  // Only what the socket does not take is kept by a connection.
  unsent_records_.Append(tls_->TakeOwnOutput());
  ErrorCode error = WriteChunks(unsent_records_);
  while (!output.empty() && !error) {
    records.clear();
    if (!tls_->Encrypt(output, records, kRecordBytesPerWrite))
      return boost::asio::error::connection_aborted;
    std::string_view rest = records;
    while (!rest.empty() && !error)
      rest.remove_prefix(socket_.write_some(boost::asio::buffer(rest), error));
    unsent_records_.Append(ToAbsl(rest));
  }
  return error;
}

// A full socket loses the farewell, which no client needs: HTTP marks where its messages end.
void Transport::EndTls() {
  if (!tls_) return;
  tls_->End();
  absl::Cord nothing;
  std::ignore = WriteRecords(nothing);
}

void Transport::EndWrites() {
  EndTls();
  ErrorCode ignored;
  std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
}

void Transport::Close() {
  EndTls();
  ErrorCode ignored;
  std::ignore = socket_.close(ignored);
}

}  // namespace tidings::rpc
