#include "server/rpc/grpc_headers.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>

#include <algorithm>

#include "core/bytes.h"
#include "google/rpc/status.pb.h"
#include "server/rpc/channel.h"

namespace tidings::rpc {
namespace {

// Some clients take only 8 KB of trailers.
constexpr std::size_t kMaxMessageBytes = 1500;

constexpr std::string_view kCodeTrailer = "grpc-status";
constexpr std::string_view kMessageTrailer = "grpc-message";
constexpr std::string_view kDetailsTrailer = "grpc-status-details-bin";

std::string PercentEncoded(std::string_view text, StatusForm form) {
  // HTTP/2 lets no value begin or end with a space, and a part could.
  const char first_plain = form == StatusForm::kWhole ? '!' : ' ';
  std::string encoded;
  for (const char c : text) {
    if (c >= first_plain && c <= '~' && c != '%') {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string PercentDecoded(std::string_view encoded) {
  std::string text;
  for (std::size_t i = 0; i < encoded.size(); ++i) {
    const bool is_escape = encoded[i] == '%' && i + 2 < encoded.size();
    text += is_escape ? absl::HexStringToBytes(ToAbsl(encoded.substr(i + 1, 2)))[0] : encoded[i];
    if (is_escape) i += 2;
  }
  return text;
}

void AddTrailer(std::string_view name, std::string value, StatusForm form,
                std::vector<Header>& trailers) {
  if (form == StatusForm::kStandard) return trailers.push_back({name, std::move(value)});
  for (std::size_t start = 0; start < value.size(); start += kMaxHeaderValueBytes)
    trailers.push_back({name, value.substr(start, kMaxHeaderValueBytes)});
}

// Gives nothing for a time that eight digits of seconds cannot hold, which is over three years.
std::optional<std::string> TimeoutText(Duration timeout) {
  std::int64_t count = std::max<std::int64_t>(std::chrono::microseconds(timeout).count(), 0);
  for (const char unit : {'u', 'm', 'S'}) {
    if (count < 100'000'000) return std::to_string(count) + unit;
    count /= 1000;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::vector<Header>> RequestHeaders(CallHead head) {
  if (head.path.size() + head.authorization.size() + head.on_behalf_of.size() >
      kMaxHeaderValueBytes) {
    return InvalidArgument("the call's headers are over the limit of {} bytes; use a shorter token",
                           kMaxHeaderValueBytes);
  }
  std::vector<Header> headers;
  headers.reserve(9);
  headers.push_back({":method", "POST"});
  headers.push_back({":scheme", "https"});
  headers.push_back({":authority", "tidings"});
  headers.push_back({":path", std::move(head.path)});
  headers.push_back({"content-type", "application/grpc"});
  headers.push_back({kWholeStatusHeader, "1"});
  if (!head.authorization.empty())
    headers.push_back({"authorization", std::move(head.authorization)});
  if (!head.on_behalf_of.empty())
    headers.push_back({kOnBehalfOfHeader, std::move(head.on_behalf_of)});
  if (std::optional<std::string> timeout = TimeoutText(head.timeout))
    headers.push_back({"grpc-timeout", *std::move(timeout)});
  return headers;
}

const std::vector<Header>& ResponseHeaders() {
  static const std::vector<Header> kHeaders = {{":status", "200"},
                                               {"content-type", "application/grpc"},
                                               {"grpc-accept-encoding", "identity,deflate,gzip"}};
  return kHeaders;
}

std::vector<Header> StatusTrailers(const absl::Status& status, StatusForm form) {
  std::vector<Header> trailers = {{kCodeTrailer, std::to_string(status.raw_code())}};
  if (status.ok()) return trailers;

  std::string_view message = MessageOf(status);
  if (form == StatusForm::kStandard) message = message.substr(0, kMaxMessageBytes);
  AddTrailer(kMessageTrailer, PercentEncoded(message, form), form, trailers);
  google::rpc::Status detailed;
  status.ForEachPayload([&](absl::string_view type_url, const absl::Cord& payload) {
    google::protobuf::Any& detail = *detailed.add_details();
    detail.set_type_url(std::string(type_url));
    detail.set_value(std::string(payload));
  });
  if (detailed.details_size() > 0) {
    detailed.set_code(status.raw_code());
    if (form == StatusForm::kStandard) detailed.set_message(std::string(message));
    AddTrailer(kDetailsTrailer, absl::Base64Escape(detailed.SerializeAsString()), form, trailers);
  }
  return trailers;
}

void StatusReader::OnHeader(std::string_view name, std::string_view value) {
  if (int code = 0; name == kCodeTrailer && absl::SimpleAtoi(ToAbsl(value), &code)) code_ = code;
  if (name == kMessageTrailer) message_ += value;
  if (name == kDetailsTrailer) details_ += value;
}

absl::Status StatusReader::status() const {
  if (!code_) return Internal("another broker ended the call without a status");
  absl::Status status(static_cast<absl::StatusCode>(*code_), PercentDecoded(message_));
  if (details_.empty()) return status;
  std::string serialized;
  google::rpc::Status detailed;
  if (!absl::Base64Unescape(details_, &serialized) || !detailed.ParseFromString(serialized))
    return Internal("another broker ended the call with details that cannot be read");
  for (google::protobuf::Any& detail : *detailed.mutable_details())
    status.SetPayload(detail.type_url(), absl::Cord(std::move(*detail.mutable_value())));
  return status;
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
