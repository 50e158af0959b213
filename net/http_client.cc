#include "net/http_client.h"

#include "net/curl_loop.h"
#include "net/transfer.h"

namespace tidings::net {
namespace {

Instant NextLookForRest() {
  return std::chrono::ceil<Duration>(std::chrono::steady_clock::now()) + std::chrono::seconds(30);
}

}  // namespace

HttpClient::HttpClient(std::shared_ptr<AsioStrand> strand, HttpOptions options)
    : options_(std::move(options)),
      loop_(std::make_unique<CurlLoop>(strand, options_.max_connections,
                                       [this](CURL* handle, CURLcode code) {
                                         auto ended = in_flight_.extract(handle);
                                         auto& [transfer, done] = ended.mapped();
                                         auto outcome = transfer->Finish(code);
                                         spare_.push_back(std::move(transfer));
                                         done(std::move(outcome));
                                       })),
      rest_timer_(strand->MakeTimer([this] { RestIfUnused(); })) {}

HttpClient::~HttpClient() {
  for (const auto& [handle, exchange] : in_flight_) loop_->Remove(handle);
}

void HttpClient::Post(HttpRequest request, HttpCallback done) {
  [[maybe_unused]] static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (spare_.empty()) spare_.push_back(std::make_unique<Transfer>(options_));
  std::unique_ptr<Transfer> transfer = std::move(spare_.back());
  spare_.pop_back();
  transfer->Prepare(std::move(request));
  CURL* const handle = transfer->handle();
  in_flight_.emplace(handle, Exchange{std::move(transfer), std::move(done)});
  loop_->Add(handle);
  if (!std::exchange(used_lately_, true)) rest_timer_->FireBy(NextLookForRest());
}

void HttpClient::CancelAll() {
  for (auto& [handle, exchange] : std::exchange(in_flight_, {})) {
    loop_->Remove(handle);
    exchange.done(absl::CancelledError("the request was abandoned"));
  }
}

// libcurl looks at its idle connections only when it starts a request.
void HttpClient::RestIfUnused() {
  if (std::exchange(used_lately_, false) || !in_flight_.empty())
    return rest_timer_->FireBy(NextLookForRest());
  spare_.clear();
  loop_->CloseConnections();
}

}  // namespace tidings::net
