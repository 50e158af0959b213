#include "net/transfer.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>

#include "core/check.h"

namespace tidings::net {
namespace {

constexpr int kProcessing = 102;
constexpr int kFirstFinalStatus = 200;

}  // namespace

template <typename Value>
void Transfer::Set(CURLoption option, Value value) {
  TIDINGS_CHECK(curl_easy_setopt(handle(), option, value) == CURLE_OK);
}

Transfer::Transfer(HttpOptions& options)
    : options_(options),
      handle_(curl_easy_init(), curl_easy_cleanup),
      headers_(nullptr, curl_slist_free_all) {
  Set(CURLOPT_PROTOCOLS_STR, options.policy.allows_plain_http ? "http,https" : "https");
  Set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  Set(CURLOPT_USERAGENT, options.user_agent.c_str());
  Set(CURLOPT_PROXY, "");  // The guard would see only the proxy's address.
  Set(CURLOPT_NOSIGNAL, 1L);
  Set(CURLOPT_TCP_KEEPALIVE, 1L);
  // Names resolve on threads of their own. Without this, a timeout would wait for that thread.
  Set(CURLOPT_QUICK_EXIT, 1L);
  Set(CURLOPT_OPENSOCKETFUNCTION, &OpenSocket);
  Set(CURLOPT_OPENSOCKETDATA, this);

  Set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  Set(CURLOPT_CAINFO, nullptr);
  Set(CURLOPT_CAPATH, nullptr);
  Set(CURLOPT_SSL_CTX_FUNCTION, &SetUpTls);
  Set(CURLOPT_SSL_CTX_DATA, this);

  Set(CURLOPT_HEADERFUNCTION, &OnHeader);
  Set(CURLOPT_HEADERDATA, this);
  Set(CURLOPT_WRITEFUNCTION, &OnBody);
  Set(CURLOPT_WRITEDATA, this);
}

void Transfer::Prepare(HttpRequest request) {
  // To libcurl, "Name;" is an empty header, and "Name:" stops it from adding its own.
  std::string line;
  for (const auto& [name, value] : request.headers) {
    const bool blank = value.find_first_not_of(' ') == std::string::npos;
    line.assign(name);
    blank ? line.append(";") : line.append(": ").append(value);
    AddHeaderLine(line.c_str());
  }
  for (const char* unwanted : {"Accept:", "Content-Type:", "Expect:"}) AddHeaderLine(unwanted);
  Set(CURLOPT_HTTPHEADER, headers_.get());

  // A URL that libcurl does not take leaves none, and the request fails.
  std::ignore = curl_easy_setopt(handle(), CURLOPT_URL, nullptr);
  std::ignore = curl_easy_setopt(handle(), CURLOPT_URL, request.url.c_str());
  request_body_ = std::move(request.body);
  Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_body_.size()));
  // Given null, libcurl would read the body from standard input.
  Set(CURLOPT_POSTFIELDS, request_body_.size() > 0 ? request_body_.view().data() : "");
  Set(CURLOPT_TIMEOUT_MS, std::chrono::ceil<std::chrono::milliseconds>(request.timeout).count());
  response_bytes_ = 0;
  max_response_bytes_ = request.max_response_bytes;
  refusal_ = absl::OkStatus();
}

absl::StatusOr<HttpResponse> Transfer::Finish(CURLcode code) {
  headers_.reset();
  request_body_ = {};
  // Until a request starts, libcurl still reports the status of the one before.
  HttpResponse response{response_bytes_ > 0 ? status() : 0, std::exchange(response_body_, {}),
                        code == CURLE_OK};
  curl_off_t wait_seconds = 0;
  curl_easy_getinfo(handle(), CURLINFO_RETRY_AFTER, &wait_seconds);
  response.retry_after = std::chrono::seconds(std::clamp<curl_off_t>(wait_seconds, 0, INT_MAX));
  if (code == CURLE_OK || response.status == kProcessing || response.status >= kFirstFinalStatus)
    return response;
  return ErrorOf(code);
}

curl_socket_t Transfer::OpenSocket(void* self, curlsocktype, curl_sockaddr* address) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  const std::optional<IpAddress> ip = IpAddress::Of(address->addr);
  if (!ip) return CURL_SOCKET_BAD;
  if (absl::Status verdict = CheckAddress(transfer.options_.policy, *ip); !verdict.ok()) {
    transfer.refusal_ = std::move(verdict);
    return CURL_SOCKET_BAD;
  }
  return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

CURLcode Transfer::SetUpTls(CURL*, void* context, void* self) {
  TrustStore& trust = static_cast<Transfer*>(self)->options_.trust;
  return trust.ApplyTo(static_cast<SSL_CTX*>(context)) ? CURLE_OK : CURLE_SSL_CACERT_BADFILE;
}

// Taking less than was offered ends the request and closes its connection.
std::size_t Transfer::OnHeader(char*, std::size_t, std::size_t size, void* self) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  transfer.response_bytes_ += size;
  const bool enough =
      transfer.response_bytes_ > transfer.max_response_bytes_ || transfer.status() == kProcessing;
  return enough ? 0 : size;
}

std::size_t Transfer::OnBody(char* data, std::size_t, std::size_t size, void* self) {
  Transfer& transfer = *static_cast<Transfer*>(self);
  const std::size_t taken = std::min(size, transfer.max_response_bytes_ - transfer.response_bytes_);
  transfer.response_body_.append(data, taken);
  transfer.response_bytes_ += taken;
  return taken;
}

void Transfer::AddHeaderLine(const char* line) {
  headers_.reset(curl_slist_append(headers_.release(), line));
  TIDINGS_CHECK(headers_);
}

int Transfer::status() const {
  long status = 0;
  curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

// libcurl's detailed messages can quote the URL, so only its fixed ones are used.
absl::Status Transfer::ErrorOf(CURLcode code) const {
  if (code == CURLE_UNSUPPORTED_PROTOCOL && !options_.policy.allows_plain_http)
    return InvalidArgument("a broker with a login pushes only over HTTPS");
  long error = 0;
  curl_easy_getinfo(handle(), CURLINFO_OS_ERRNO, &error);
  switch (code) {
    case CURLE_OPERATION_TIMEDOUT:
      return absl::DeadlineExceededError("no answer came in time");
    case CURLE_GOT_NOTHING:  // The server was reached, so the request may be to blame.
      return Aborted("{}", curl_easy_strerror(code));
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:  // So too if it resets the connection, as when it will read no more.
      if (error == ECONNRESET || error == EPIPE) return Aborted("{}", curl_easy_strerror(code));
      return Unavailable("{}", curl_easy_strerror(code));
    case CURLE_PEER_FAILED_VERIFICATION:
      return absl::UnauthenticatedError(
          "its certificate has expired, is for another host, or is from an unknown authority");
    case CURLE_COULDNT_CONNECT: {
      TIDINGS_RETURN_IF_ERROR(refusal_);
      if (error == 0) return Unavailable("cannot connect");
      return Unavailable("cannot connect: {}",
                         std::system_category().message(static_cast<int>(error)));
    }
    default:
      return Unavailable("{}", curl_easy_strerror(code));
  }
}

}  // namespace tidings::net
