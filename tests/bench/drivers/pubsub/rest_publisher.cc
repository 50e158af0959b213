#include "tests/bench/drivers/pubsub/rest_publisher.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/pubsub/resources.h"

namespace tidings::bench::pubsub {
namespace {

// With this much of the body, the header makes whole groups of base64.
constexpr std::size_t kBodyBytesWithHeader = 3 - sizeof(PayloadHeader) % 3;

}  // namespace

RestPublisher::RestPublisher(Run& run) : run_(run) {
  if (run.options().payload_bytes < sizeof(PayloadHeader) + kBodyBytesWithHeader) {
    Fail("--rest needs a --size of at least {}", sizeof(PayloadHeader) + kBodyBytesWithHeader);
  }
  while (connections_.size() < run.options().requests_in_flight)
    connections_.emplace_back(run.options());
  const std::string_view noise = run.payloads().noise();
  for (std::size_t skipped = 0; skipped < encoded_noise_.size(); ++skipped) {
    absl::Base64Escape({noise.data() + skipped, noise.size() - skipped},
                       &encoded_noise_.at(skipped));
  }
}

void RestPublisher::PublishAll() {
  std::deque<std::uint64_t> in_flight;  // The size of each request, oldest first.
  std::uint64_t confirmed_requests = 0;
  const auto connection = [&](std::size_t place) -> Connection& {
    return connections_[(confirmed_requests + place) % connections_.size()];
  };
  while (true) {
    const std::uint64_t size = run_.NextBatchSize();
    if (size > 0 && in_flight.size() < connections_.size() && run_.HasRoom()) {
      Send(run_.Send(size, Clock::now()), connection(in_flight.size()));
      in_flight.push_back(size);
    } else if (!in_flight.empty()) {
      AwaitConfirm(in_flight.front(), connection(0));
      in_flight.pop_front();
      ++confirmed_requests;
    } else if (size > 0) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));  // For the subscriber.
    } else {
      return run_.StopSending();
    }
  }
}

void RestPublisher::Send(const Batch& batch, Connection& connection) {
  constexpr std::string_view kLengthField = "0000000000\r\n\r\n";
  request_.clear();
  request_ += fmt::format(
      "POST /v1/{}:publish HTTP/1.1\r\nHost: localhost\r\nContent-Type: "
      "application/json\r\nContent-Length: {}",
      TopicPath(run_.options()), kLengthField);
  const std::size_t head_size = request_.size();
  request_ += R"({"messages":[)";
  for (std::uint64_t i = 0; i < batch.size; ++i) {
    request_ += R"({"data":")";
    AppendPayload(batch.Header(i), request_);
    request_ += i + 1 < batch.size ? R"("},)" : R"("}]})";
  }
  fmt::format_to(request_.data() + head_size - kLengthField.size(), "{:010}",
                 request_.size() - head_size);
  // The connections share one buffer, which so stays in the cache.
  connection.output().swap(request_);
  connection.Flush();
  connection.output().swap(request_);
}

void RestPublisher::AppendPayload(const PayloadHeader& header, std::string& out) {
  const auto encode = [&](std::string_view bytes) {
    absl::Base64Escape({bytes.data(), bytes.size()}, &piece_);
    out += piece_;
  };
  std::string_view body = run_.payloads().Body(header.sequence);
  std::array<char, sizeof header + kBodyBytesWithHeader> start{};
  std::memcpy(start.data(), &header, sizeof header);
  body.remove_prefix(body.copy(start.data() + sizeof header, kBodyBytesWithHeader));
  encode({start.data(), start.size()});

  const std::size_t offset = body.data() - run_.payloads().noise().data();
  const std::size_t groups = body.size() / 3;
  out.append(encoded_noise_.at(offset % 3), offset / 3 * 4, groups * 4);
  encode(body.substr(groups * 3));
}

void RestPublisher::AwaitConfirm(std::uint64_t messages, Connection& connection) {
  constexpr std::string_view kLengthHeader = "Content-Length: ";
  const bool succeeded = connection.ReadLine().starts_with("HTTP/1.1 200");
  std::uint64_t length = 0;
  for (std::string_view line; !(line = connection.ReadLine()).empty();) {
    if (line.starts_with(kLengthHeader)) length = ParseCount(line.substr(kLengthHeader.size()));
  }
  // Each id is in quotes, as is the name of their list.
  const std::string_view response = connection.Read(length);
  if (!succeeded || std::cmp_not_equal(std::ranges::count(response, '"'), 2 * (messages + 1))) {
    Fail("a publish of {} messages returned {}", messages, response);
  }
  run_.Confirm(messages);
}

}  // namespace tidings::bench::pubsub
