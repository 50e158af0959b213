// The headers and trailers of the gRPC protocol.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "core/time.h"
#include "server/rpc/http2_session.h"

namespace tidings::rpc {

struct CallHead;

// Ours, between brokers. The second asks for StatusForm::kWhole.
inline constexpr std::string_view kOnBehalfOfHeader = "tidings-on-behalf-of";
inline constexpr std::string_view kWholeStatusHeader = "tidings-whole-status";

enum class StatusForm : std::uint8_t {
  kStandard,  // A long message is cut short.
  kWhole,     // A long value goes on in further trailers of the same name.
};

// Fails if the server would drop the whole connection over them.
absl::StatusOr<std::vector<Header>> RequestHeaders(CallHead head);

const std::vector<Header>& ResponseHeaders();

std::vector<Header> StatusTrailers(const absl::Status& status,
                                   StatusForm form = StatusForm::kStandard);

// The way back from StatusTrailers().
class StatusReader {
 public:
  void OnHeader(std::string_view name, std::string_view value);
  absl::Status status() const;

 private:
  std::optional<int> code_;
  std::string message_;
  std::string details_;
};

// Reads a `grpc-timeout` such as "100m". Gives Duration::max() if it is malformed.
Duration ParseTimeout(std::string_view text);

}  // namespace tidings::rpc
