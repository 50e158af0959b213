#include "tests/bench/drivers/pubsub/rest_publisher.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/pubsub/http.h"
#include "tests/bench/drivers/pubsub/resources.h"

namespace tidings::bench::pubsub {
namespace {

// With this much of the body, the header makes whole groups of base64.
constexpr std::size_t kBodyBytesWithHeader = 3 - sizeof(PayloadHeader) % 3;

}  // namespace

RestPublisher::RestPublisher(Run& run, const Features& features, const OrderingKeys& keys)
    : run_(run),
      keys_(keys),
      records_(run.options(), features.records),
      has_records_(!features.records.empty()) {
  if (run.payloads().SizeOf(0) < sizeof(PayloadHeader) + kBodyBytesWithHeader) {
    Fail("--rest needs a --size of at least {}", sizeof(PayloadHeader) + kBodyBytesWithHeader);
  }
  for (const auto& [key, value] : features.FixedAttributes()) {
    attributes_ += fmt::format(R"({}"{}":"{}")", attributes_.empty() ? "" : ",", key, value);
  }
  if (!attributes_.empty()) attributes_ = fmt::format(R"(,"attributes":{{{}}})", attributes_);
  // Keys take turns, so a key then has one request in flight.
  std::uint64_t in_flight = run.options().requests_in_flight;
  if (features.ordered()) in_flight = std::min(in_flight, keys.size());
  while (connections_.size() < in_flight) connections_.emplace_back(run.options());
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
  std::string ending = '"' + attributes_;
  if (keys_.size() > 0) {
    ending += fmt::format(R"(,"orderingKey":"{}")", keys_.NameOf(keys_.KeyOf(batch.first)));
  }
  const Options& options = run_.options();
  WritePost(TopicPath(options, options.TopicOf(batch.first)) + ":publish", request_, [&] {
    request_ += R"({"messages":[)";
    for (std::uint64_t i = 0; i < batch.size; ++i) {
      request_ += R"({"data":")";
      has_records_ ? AppendRecord(batch.Header(i), request_)
                   : AppendPayload(batch.Header(i), request_);
      request_.append(ending).append(i + 1 < batch.size ? "}," : "}]}");
    }
  });
  // The connections share one buffer, which so stays in the cache.
  connection.output().swap(request_);
  connection.Flush();
  connection.output().swap(request_);
}

void RestPublisher::AppendRecord(const PayloadHeader& header, std::string& out) {
  record_.resize(records_.SizeWith(run_.options().payload_bytes));
  records_.Write(run_.payloads(), header, record_.data());
  absl::Base64Escape(record_, &piece_);
  out += piece_;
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
  // Each id is in quotes, as is the name of their list.
  const std::string_view response = ReadSuccess(connection);
  if (std::cmp_not_equal(std::ranges::count(response, '"'), 2 * (messages + 1))) {
    Fail("a publish of {} messages returned {}", messages, response);
  }
  run_.Confirm(messages);
}

}  // namespace tidings::bench::pubsub
