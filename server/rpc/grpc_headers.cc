#include "server/rpc/grpc_headers.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>

#include "core/bytes.h"
#include "google/rpc/status.pb.h"

namespace tidings::rpc {
namespace {

// Some clients take only 8 KB of trailers.
constexpr std::size_t kMaxMessageBytes = 1500;

std::string PercentEncoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    if (c >= ' ' && c <= '~' && c != '%') {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

}  // namespace

const std::vector<Header>& ResponseHeaders() {
  static const std::vector<Header> kHeaders = {{":status", "200"},
                                               {"content-type", "application/grpc"},
                                               {"grpc-accept-encoding", "identity,deflate,gzip"}};
  return kHeaders;
}

std::vector<Header> StatusTrailers(const absl::Status& status) {
  std::vector<Header> trailers = {{"grpc-status", std::to_string(status.raw_code())}};
  if (status.ok()) return trailers;

  const std::string_view message = MessageOf(status).substr(0, kMaxMessageBytes);
  trailers.push_back({"grpc-message", PercentEncoded(message)});
  google::rpc::Status detailed;
  status.ForEachPayload([&](absl::string_view type_url, const absl::Cord& payload) {
    google::protobuf::Any& detail = *detailed.add_details();
    detail.set_type_url(std::string(type_url));
    detail.set_value(std::string(payload));
  });
  if (detailed.details_size() > 0) {
    detailed.set_code(status.raw_code());
    detailed.set_message(std::string(message));
    trailers.push_back(
        {"grpc-status-details-bin", absl::Base64Escape(detailed.SerializeAsString())});
  }
  return trailers;
}

Duration ParseTimeout(std::string_view text) {
  constexpr std::size_t kMaxDigits = 8;
  std::uint32_t count = 0;
  if (text.empty() || text.size() > kMaxDigits + 1 ||
      !absl::SimpleAtoi(ToAbsl(text.substr(0, text.size() - 1)), &count)) {
    return Duration::max();
  }
  switch (text.back()) {
    case 'H':
      return std::chrono::hours(count);
    case 'M':
      return std::chrono::minutes(count);
    case 'S':
      return std::chrono::seconds(count);
    case 'm':
      return std::chrono::milliseconds(count);
    case 'u':
      return std::chrono::microseconds(count);
    case 'n':
      return std::chrono::ceil<Duration>(std::chrono::nanoseconds(count));
    default:
      return Duration::max();
  }
}

}  // namespace tidings::rpc
