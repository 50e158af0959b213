#include "net/s3_connection.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <curl/curl.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>
#include <utility>

#include "core/check.h"
#include "net/url.h"

namespace tidings::net {
namespace {

constexpr long kS3ConnectSeconds = 10;
constexpr long kS3SilenceSeconds = 20;
constexpr long kS3RequestSeconds = 120;
constexpr int kS3Tries = 3;
constexpr std::chrono::milliseconds kS3RetryPause{200};
constexpr std::size_t kMaxS3ResponseBytes = 4 << 20;

template <typename Value>
void SetS3Option(CURL* handle, CURLoption option, Value value) {
  TIDINGS_CHECK(curl_easy_setopt(handle, option, value) == CURLE_OK);
}

CURL* NewS3Handle() {
  [[maybe_unused]] static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  return curl_easy_init();
}

// The signature needs exactly this encoding, and libcurl signs the URL as it is given.
void AppendUriEncoded(std::string& url, std::string_view text, bool keeps_slashes) {
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_' || c == '~' ||
        (keeps_slashes && c == '/')) {
      url += c;
    } else {
      url += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
}

std::string Sha256InHex(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

struct S3BodyTarget {
  std::string& body;
  std::size_t max_bytes;
};

std::size_t KeepS3Body(char* data, std::size_t, std::size_t size, void* target) {
  const auto& [body, max_bytes] = *static_cast<S3BodyTarget*>(target);
  if (body.size() + size > max_bytes) return 0;
  body.append(data, size);
  return size;
}

bool IsPassingS3Fault(CURLcode code, long status) {
  if (code == CURLE_OK) return status == 429 || status >= 500;
  return code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING;
}

}  // namespace

absl::Status CheckS3Location(const S3Location& location) {
  const std::string scheme = OriginOf(location.url).scheme;
  if ((scheme != "http" && scheme != "https") ||
      !std::ranges::all_of(location.url, absl::ascii_isgraph) ||
      location.url.find_first_of("?#@") != std::string::npos) {
    return InvalidArgument(
        "url must be like https://BUCKET.HOST or https://HOST/BUCKET, with no login or query");
  }
  const auto fits_region = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
  if (location.region.empty() || !std::ranges::all_of(location.region, fits_region))
    return InvalidArgument("region must be a name such as us-east-1");
  for (const std::string* key : {&location.access_key_id, &location.secret_access_key}) {
    if (key->empty() || std::ranges::any_of(*key, absl::ascii_iscntrl))
      return InvalidArgument("set access_key_id and secret_access_key, with no line break in them");
  }
  return absl::OkStatus();
}

S3Connection::S3Connection(S3Location location)
    : location_(std::move(location)), handle_(NewS3Handle(), curl_easy_cleanup) {
  CURL* handle = handle_.get();
  SetS3Option(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  SetS3Option(handle, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  SetS3Option(handle, CURLOPT_PROXY, "");
  SetS3Option(handle, CURLOPT_PATH_AS_IS, 1L);  // Or ".." in a key could leave the bucket.
  SetS3Option(handle, CURLOPT_NOSIGNAL, 1L);
  SetS3Option(handle, CURLOPT_QUICK_EXIT, 1L);  // Or a timeout would wait for the resolver.
  SetS3Option(handle, CURLOPT_CONNECTTIMEOUT, kS3ConnectSeconds);
  SetS3Option(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  SetS3Option(handle, CURLOPT_LOW_SPEED_TIME, kS3SilenceSeconds);
  SetS3Option(handle, CURLOPT_WRITEFUNCTION, &KeepS3Body);

  SetS3Option(handle, CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  if (!location_.ca_file.empty()) {
    SetS3Option(handle, CURLOPT_CAINFO, location_.ca_file.c_str());
    SetS3Option(handle, CURLOPT_CAPATH, nullptr);
  }
  SetS3Option(handle, CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", location_.region).c_str());
  SetS3Option(handle, CURLOPT_USERNAME, location_.access_key_id.c_str());
  SetS3Option(handle, CURLOPT_PASSWORD, location_.secret_access_key.c_str());
}

absl::StatusOr<S3Response> S3Connection::Send(const S3Request& request) {
  CURL* handle = handle_.get();
  // libcurl does not hash the body for S3 by itself.
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, ("x-amz-content-sha256: " + Sha256InHex(request.body)).c_str()),
      curl_slist_free_all);
  const std::string_view method = request.method;
  if (method == "PUT" || method == "POST") {
    curl_slist_append(headers.get(), fmt::format("Content-Type: {}", request.content_type).c_str());
    SetS3Option(handle, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    // Given null, libcurl would read the body from standard input.
    SetS3Option(handle, CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
  } else {
    SetS3Option(handle, CURLOPT_HTTPGET, 1L);
  }
  SetS3Option(handle, CURLOPT_CUSTOMREQUEST, request.method);
  SetS3Option(handle, CURLOPT_HTTPHEADER, headers.get());
  SetS3Option(handle, CURLOPT_URL, UrlOf(request).c_str());
  const std::string range =
      fmt::format("{}-{}", request.range_start, request.range_start + request.range_size - 1);
  SetS3Option(handle, CURLOPT_RANGE, request.range_size == 0 ? nullptr : range.c_str());
  const auto mebibytes = static_cast<long>((request.body.size() + request.range_size) >> 20);
  SetS3Option(handle, CURLOPT_TIMEOUT,
              request.is_optional ? kBriefS3Time.count() + mebibytes : kS3RequestSeconds);

  for (int tries = 1;; ++tries) {
    S3Response response;
    response.body.reserve(request.range_size);
    S3BodyTarget target{response.body, std::max(kMaxS3ResponseBytes, request.range_size)};
    SetS3Option(handle, CURLOPT_WRITEDATA, &target);
    const CURLcode code = curl_easy_perform(handle);
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &response.status);
    if (!request.is_optional && tries < kS3Tries && IsPassingS3Fault(code, response.status)) {
      std::this_thread::sleep_for(tries * kS3RetryPause);
      continue;
    }
    // libcurl's detailed messages can quote the URL, so only its fixed ones are used.
    if (code != CURLE_OK)
      return Unavailable("cannot reach the object store: {}", curl_easy_strerror(code));
    if (curl_header* etag = nullptr;
        curl_easy_header(handle, "ETag", 0, CURLH_HEADER, -1, &etag) == CURLHE_OK)
      response.etag = etag->value;
    return response;
  }
}

// The signature also needs the query sorted, and "=" after each name.
std::string S3Connection::UrlOf(const S3Request& request) const {
  std::string url = location_.url.substr(0, location_.url.find_last_not_of('/') + 1);
  if (!request.key.empty()) AppendUriEncoded(url += '/', request.key, true);
  char separator = '?';
  for (const auto& [name, value] : request.query) {
    url += fmt::format("{}{}=", std::exchange(separator, '&'), name);
    AppendUriEncoded(url, value, false);
  }
  return url;
}

}  // namespace tidings::net
