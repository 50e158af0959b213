#include "client/src/connection.h"

#include <absl/strings/str_cat.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/channel_arguments.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <utility>

#include "client/src/event_loop.h"
#include "core/abseil.h"

namespace tidings::inline client_v1 {
namespace {

void FillIfEmpty(std::string& option, std::initializer_list<const char*> variables,
                 const char* fallback) {
  for (const char* variable : variables) {
    const char* value = std::getenv(variable);
    if (option.empty() && value != nullptr) option = value;
  }
  if (option.empty()) option = fallback;
}

std::shared_ptr<grpc::Channel> OpenChannel(const ClientOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // An exactly-once failure lists every refused ack id in a trailer.
  arguments.SetInt(GRPC_ARG_MAX_METADATA_SIZE, 4 << 20);
  // gRPC's own waits between tries to connect grow from a second to two minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // A proxy that is set for the web would be handed plaintext meant for a private address.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(options.endpoint, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace

Connection::Connection(ClientOptions options) : options_(std::move(options)) {
  FillIfEmpty(options_.endpoint, {"TIDINGS_ENDPOINT", "PUBSUB_EMULATOR_HOST"}, "127.0.0.1:8085");
  FillIfEmpty(options_.project, {"TIDINGS_PROJECT", "PUBSUB_PROJECT_ID"}, "default");
  channel_ = OpenChannel(options_);
}

std::string Connection::ProjectName() const { return "projects/" + options_.project; }

std::string Connection::FullName(std::string_view collection, std::string_view id) const {
  if (id.starts_with("projects/")) return std::string(id);
  return absl::StrCat(ProjectName(), "/", ToAbsl(collection), "/", ToAbsl(id));
}

absl::StatusOr<std::string> Connection::CallEncoded(std::string_view method, std::string request,
                                                    const CallOptions& options) const {
  const RequestBytes bytes{.head = std::move(request)};
  const Instant last_try = After(Clock::now(), options_.retry_timeout);
  EventLoop loop(*this);
  for (Backoff backoff;;) {
    std::optional<CallResult> result;
    const auto call = loop.StartCall(
        method, bytes, After(Clock::now(), options.timeout.value_or(options_.call_timeout)),
        [&](CallResult given) { result = std::move(given); });
    while (!result) loop.Poll(kNever);
    if (result->status.ok()) return std::move(result->response);
    if (options.retry == Retry::kNever || !absl::IsUnavailable(result->status) ||
        Clock::now() >= last_try) {
      return result->status;
    }
    // gRPC reconnects promptly only while some thread polls.
    loop.Poll(std::min(Clock::now() + backoff.Next(), last_try));
  }
}

absl::Status Connection::Explain(absl::Status status) const {
  const bool may_be_unreachable = absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
  if (!may_be_unreachable || channel_->GetState(false) == GRPC_CHANNEL_READY) return status;
  return absl::UnavailableError(absl::StrCat("cannot reach the broker at ", options_.endpoint,
                                             "; start tidingsd there, or name another endpoint"));
}

absl::Status Connection::TimedOut(const absl::Status& last_error) const {
  if (!last_error.ok()) return last_error;
  return Explain(absl::DeadlineExceededError(
      absl::StrCat("the broker at ", options_.endpoint, " did not answer in time")));
}

absl::Status Connection::MalformedResponse() {
  return absl::DataLossError("the server's response is malformed; is it a Pub/Sub server?");
}

}  // namespace tidings::inline client_v1
