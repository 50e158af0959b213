#include "server/rpc/http2_session.h"

#include <catch2/catch.hpp>
#include <optional>

#include "server/rpc/channel.h"
#include "server/rpc/grpc_headers.h"

namespace tidings::rpc {
namespace {

struct StreamWatch final : Http2Stream::Listener {
  void OnHeader(std::string_view /*name*/, std::string_view /*value*/) override {}
  void OnData(std::string_view /*data*/) override {}
  void OnDataEnd() override {}
  void OnClose() override { may_have_arrived = stream->may_have_arrived(); }

  Http2Stream* stream = nullptr;
  std::optional<bool> may_have_arrived;  // Once it has closed.
};

void PassFrames(Http2Session& from, Http2Session& to) {
  absl::Cord bytes;
  REQUIRE(from.Produce(bytes, 1 << 20));
  REQUIRE(to.Receive(std::string(bytes)));
}

TEST_CASE("A request that crosses a GOAWAY is not served, since its client will send it again") {
  int served = 0;
  Http2Session server(
      [&](Http2Stream& stream) {
        ++served;
        auto watch = std::make_shared<StreamWatch>();
        watch->stream = &stream;
        return watch;
      },
      [] {});
  Http2Session client(nullptr, [] {});
  const auto request = [&] {
    auto watch = std::make_shared<StreamWatch>();
    watch->stream = &client.StartRequest(RequestHeaders({.path = "/publish"}).value(), watch);
    return watch;
  };
  const auto early = request();
  PassFrames(client, server);
  server.Drain();
  const auto crossing = request();
  PassFrames(client, server);
  const auto unsent = request();
  PassFrames(server, client);
  PassFrames(client, server);

  CHECK(served == 1);
  CHECK_FALSE(early->may_have_arrived.has_value());
  CHECK(crossing->may_have_arrived == std::optional(false));
  CHECK(unsent->may_have_arrived == std::optional(false));
  CHECK_FALSE(client.takes_requests());
}

}  // namespace
}  // namespace tidings::rpc
