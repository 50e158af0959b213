// The parts of the gRPC protocol that need no socket.
#include <absl/strings/escaping.h>
#include <google/protobuf/io/gzip_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <map>
#include <optional>

#include "core/big_endian.h"
#include "google/rpc/status.pb.h"
#include "server/rpc/grpc_headers.h"
#include "server/rpc/message_reader.h"
#include "tests/support/dice.h"
#include "tests/support/manual_strand.h"
#include "tests/support/outcome.h"

namespace tidings::rpc {
namespace {

using namespace std::chrono_literals;
using google::protobuf::io::GzipOutputStream;
using Messages = std::vector<std::string>;

constexpr std::size_t kMaxRequestBytes = 10'000;
constexpr std::size_t kWaitingRoomBytes = 100;

std::string Framed(const std::string& body, bool compressed = false) {
  return static_cast<char>(compressed) + BigEndian(body.size()).substr(4) + body;
}

std::string Compressed(const std::string& plain,
                       GzipOutputStream::Format format = GzipOutputStream::GZIP) {
  std::string compressed;
  google::protobuf::io::StringOutputStream output(&compressed);
  GzipOutputStream::Options options;
  options.format = format;
  GzipOutputStream gzip(&output, options);
  google::protobuf::io::CodedOutputStream(&gzip).WriteString(plain);
  REQUIRE(gzip.Close());
  return compressed;
}

struct ReadCall : MessageReader::Sink {
  void OnConsumed(std::size_t bytes) override { consumed += bytes; }
  void OnMessage(Request request) override {
    messages.emplace_back(request.bytes.view());
    if (keeps_requests) kept.push_back(std::move(request.memory));
  }
  void OnMessagesEnd() override { End("OK"); }
  void OnUnreadable(const absl::Status& status) override { End(Outcome(status)); }
  void End(const std::string& outcome) { CHECK(std::exchange(ending, outcome).empty()); }

  Reservation TakeWholeBudget() {
    Reservation all(budget);
    REQUIRE(all.TryGrow(2 * kMaxRequestBytes));
    return all;
  }

  ByteBudget budget{2 * kMaxRequestBytes};
  ByteBudget waiting_room{kWaitingRoomBytes};
  Route route{.max_request_bytes = kMaxRequestBytes, .request_budget = &budget};
  std::shared_ptr<ManualStrand> strand = std::make_shared<ManualStrand>();
  std::optional<MessageReader> reader{std::in_place, route, waiting_room, strand, *this};
  Messages messages;
  bool keeps_requests = false;
  std::vector<Reservation> kept;
  std::size_t consumed = 0;
  std::string ending;
};

TEST_CASE("Requests are read alike wherever the stream is split, and whether or not they wait") {
  const std::string stream =
      Framed("tea") + Framed("") + Framed(Compressed("jam"), true) + Framed("");
  const bool waits = GENERATE(false, true);
  for (std::size_t first = 0; first <= stream.size(); ++first) {
    for (std::size_t second = first; second <= stream.size(); ++second) {
      CAPTURE(waits, first, second);
      ReadCall call;
      Reservation others = waits ? call.TakeWholeBudget() : Reservation();
      call.reader->Feed(stream.substr(0, first));
      call.reader->Feed(stream.substr(first, second - first));
      others.ShrinkTo(0);
      call.reader->Feed(stream.substr(second));
      call.reader->FeedEnd();
      call.strand->RunAll();
      REQUIRE(call.messages == Messages{"tea", "", "jam", ""});
      REQUIRE(call.consumed == stream.size());
      REQUIRE(call.ending == "OK");
    }
  }
}

TEST_CASE_METHOD(ReadCall, "A call that ends inside a request is refused") {
  reader->Feed(Framed("tea").substr(0, GENERATE(range(1, 8))));
  reader->FeedEnd();
  CHECK_THAT(ending, IsInvalid("in the middle of a request"));
  CHECK(messages.empty());
}

TEST_CASE_METHOD(ReadCall, "A request over the limit is refused by its prefix alone") {
  reader->Feed(Framed(std::string(kMaxRequestBytes, 'x')));
  reader->Feed(Framed(std::string(kMaxRequestBytes + 1, 'x')).substr(0, kMessagePrefixBytes));
  CHECK_THAT(ending, IsInvalid("limit of 10000 bytes"));

  reader->Feed(Framed("ignored"));
  reader->FeedEnd();
  CHECK(messages.size() == 1);
}

TEST_CASE_METHOD(ReadCall, "Without memory a request is held back, not consumed") {
  keeps_requests = true;
  reader->Feed(Framed(std::string(kMaxRequestBytes, 'x')));
  const std::size_t consumed_before = consumed;
  const std::string second = Framed(std::string(kMaxRequestBytes, 'y'));
  reader->Feed(second.substr(0, 50));
  strand->RunAll();
  CHECK(consumed - consumed_before == kMessagePrefixBytes);

  SECTION("until an earlier one is dealt with, however long that takes") {
    reader->Tick();
    reader->Tick();
    kept.clear();
    strand->RunAll();
    CHECK(consumed - consumed_before == 50);
    reader->Feed(second.substr(50));
    CHECK(messages.size() == 2);
    CHECK(Reservation(waiting_room).TryGrow(kWaitingRoomBytes));
  }
  SECTION("unless the waiting room fills too") {
    reader->Feed(second.substr(50, kWaitingRoomBytes));
    CHECK_THAT(ending, IsError("UNAVAILABLE", "overloaded"));
  }
  SECTION("or its call goes away") { reader.reset(); }

  kept.clear();
  strand->RunAll();
  TakeWholeBudget();
}

TEST_CASE_METHOD(ReadCall, "A client may be idle or slow, but not stall inside a request") {
  reader->Tick();
  reader->Tick();
  for (const char byte : Framed("a slow one").substr(0, 9)) {
    reader->Feed({&byte, 1});
    reader->Tick();
  }
  CHECK(ending.empty());

  reader->Tick();
  CHECK_THAT(ending, IsError("UNAVAILABLE", "did not arrive in time"));
  TakeWholeBudget();
}

TEST_CASE_METHOD(ReadCall, "A compressed request may inflate to the limit and no further") {
  const auto format = GENERATE(GzipOutputStream::GZIP, GzipOutputStream::ZLIB);
  const std::string largest(kMaxRequestBytes, 'x');
  reader->Feed(Framed(Compressed(largest, format), true));
  CHECK(messages == Messages{largest});

  const std::string bomb = Compressed(largest + std::string(GENERATE(1, 5'000'000), 'x'), format);
  REQUIRE(bomb.size() < kMaxRequestBytes);
  reader->Feed(Framed(bomb, true));
  CHECK_THAT(ending, IsInvalid("limit of 10000 bytes"));
}

TEST_CASE("A compressed request that is not whole is refused") {
  const std::string whole = Compressed(Dice(1).Noise(50));
  Messages spoiled = {"not gzip", whole + "x", whole};
  spoiled.back()[whole.size() / 2] ^= 1;
  for (std::size_t size = 0; size < whole.size(); ++size) spoiled.push_back(whole.substr(0, size));
  for (const std::string& body : spoiled) {
    CAPTURE(body.size());
    ReadCall call;
    call.reader->Feed(Framed(body, true));
    REQUIRE_THAT(call.ending, IsInvalid("not whole gzip"));
    REQUIRE(call.messages.empty());
  }
}

TEST_CASE("A timeout is read in each unit, and a malformed one sets no limit") {
  CHECK(ParseTimeout("99999999H") == 99'999'999h);
  CHECK(ParseTimeout("2M") == 2min);
  CHECK(ParseTimeout("0S") == 0s);
  CHECK(ParseTimeout("100m") == 100ms);
  CHECK(ParseTimeout("5u") == 5us);
  CHECK(ParseTimeout("1001n") == 2us);
  for (const char* text : {"", "S", "10", "10s", "-1S", "1.5S", "123456789S"}) {
    CAPTURE(text);
    CHECK(ParseTimeout(text) == Duration::max());
  }
}

using Trailers = std::map<std::string_view, std::string>;

Trailers TrailersOf(const absl::Status& status) {
  Trailers trailers;
  for (const auto& [name, value] : StatusTrailers(status)) trailers[name] = value;
  return trailers;
}

TEST_CASE("Trailers carry a status in printable text of bounded size") {
  CHECK(TrailersOf(absl::OkStatus()) == Trailers{{"grpc-status", "0"}});
  CHECK(TrailersOf(NotFound("no thé\n100%")) ==
        Trailers{{"grpc-status", "5"}, {"grpc-message", "no th%C3%A9%0A100%25"}});
  CHECK(TrailersOf(NotFound("{}", std::string(100'000, '%'))).at("grpc-message").size() < 8000);
}

TEST_CASE("A status's payloads travel as error details") {
  absl::Status status = InvalidArgument("some failed");
  status.SetPayload("type.googleapis.com/Detail", absl::Cord("\xff"));
  std::string encoded;
  REQUIRE(absl::Base64Unescape(TrailersOf(status).at("grpc-status-details-bin"), &encoded));
  google::rpc::Status details;
  REQUIRE(details.ParseFromString(encoded));

  CHECK(details.code() == 3);
  CHECK(details.message() == "some failed");
  REQUIRE(details.details_size() == 1);
  CHECK(details.details(0).type_url() == "type.googleapis.com/Detail");
  CHECK(details.details(0).value() == "\xff");
}

}  // namespace
}  // namespace tidings::rpc
