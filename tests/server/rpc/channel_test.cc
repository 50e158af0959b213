// A channel and a server on real sockets, with several threads.
#include <boost/asio/executor_work_guard.hpp>
#include <condition_variable>
#include <future>
#include <thread>

#include "core/byte_size.h"
#include "server/rpc/grpc_channel.h"
#include "server/rpc/grpc_connection.h"
#include "server/rpc/server.h"
#include "server/tls/peer_identity.h"
#include "tests/support/dice.h"
#include "tests/support/outcome.h"

namespace tidings::rpc {
namespace {

using namespace std::chrono_literals;
using Texts = std::vector<std::string>;

template <typename Condition>
bool ComesTrue(Condition condition, Duration within = 60s) {
  const auto deadline = std::chrono::steady_clock::now() + within;
  while (!condition() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
  return condition();
}

// Runs `work` on `strand`, and waits for it.
template <typename Work>
auto RunOn(Strand& strand, Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  strand.Post(std::move(task));
  return result.get();
}

// Its end waits until its threads are out of work, so what is left open hangs the test.
struct Threads {
  Threads() {
    for (std::jthread& thread : threads) thread = std::jthread([this] { io.run(); });
  }
  void Join() {
    work.reset();
    threads = {};
  }

  boost::asio::io_context io;
  AsioRuntime runtime{io};
  std::array<std::jthread, 3> threads;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work{io.get_executor()};
};

// Answers a request with itself, but "N zeros" with those, "fail" with `failure`, and "who" with
// what it knows of the call.
class EchoServer {
 public:
  EchoServer(const tls::PeerIdentity& identity, const std::string& trusted, std::uint16_t at = 0)
      : context_(identity.ServerContext([=](std::string_view key) { return key == trusted; })),
        port(server_.Listen({boost::asio::ip::address_v4::loopback(), at}).value().port()) {}

  ~EchoServer() {
    Drain(0s);
    ComesTrue([this] { return stopped.load(); });
    threads.io.stop();
    threads.Join();
  }

  void Drain(Duration patience) {
    server_.Stop(patience, [this] { stopped = true; });
  }

  absl::Status failure;
  std::atomic<int> begun = 0;
  std::atomic<int> ended = 0;
  std::atomic<bool> stopped = false;
  MemoryBudget memory;
  ByteBudget unsent{kMiB};
  Threads threads;

 private:
  struct Echo final : CallHandler {
    Echo(EchoServer& server, std::shared_ptr<Call> call, std::string who)
        : server(server), call(std::move(call)), who(std::move(who)) {}

    void OnRequest(Request request) override {
      std::string text(request.bytes.view());
      if (text == "fail") return call->Finish(server.failure);
      if (text == "who") text = fmt::format("{} {}", who, call->timeout() / 1s);
      if (text.ends_with(" zeros")) text.assign(std::stoul(text), '0');
      Reservation held(server.unsent);
      held.Resize(text.size());
      call->Send(absl::Cord(std::move(text)), {std::move(held)});
    }
    void OnRequestsEnd() override { call->Finish(absl::OkStatus()); }
    void OnEnd() override { ++server.ended; }

    EchoServer& server;
    const std::shared_ptr<Call> call;
    const std::string who;
  };

  HandlerFactory Admit(const Visitor& visitor) {
    return [this, who = fmt::format("{} {} {}", begun++, visitor.authorization,
                                    visitor.on_behalf_of)](std::shared_ptr<Call> call) {
      return std::make_shared<Echo>(*this, std::move(call), who);
    };
  }

  const std::shared_ptr<SSL_CTX> context_;
  const Route route_{.client_streams = true,
                     .max_request_bytes = 8 * kMiB,
                     .request_budget = &memory.publishes,
                     .admit = [this](const Visitor& visitor) { return Admit(visitor); }};
  Server server_{threads.runtime, memory.connections,
                 GrpcProtocol(
                     threads.runtime, [this](std::string_view) { return &route_; }, memory),
                 nullptr, TlsSetup{.context = [this] { return context_; }}};

 public:
  const std::uint16_t port;
};

// One call, made from the test's thread.
class Caller final : public OutgoingCall::Listener {
 public:
  Caller(Runtime& runtime, Channel& channel, CallHead head, bool resumes)
      : strand_(runtime.MakeStrand()), resumes_(resumes) {
    head.path = "/echo";
    RunOn(*strand_, [&] { call_ = channel.Start(std::move(head), strand_, *this); });
  }
  ~Caller() override {
    RunOn(*strand_, [this] { call_.reset(); });
  }

  void Send(const std::string& text, Reservation memory = {}) {
    RunOn(*strand_, [&] { call_->Send(absl::Cord(text), std::move(memory)); });
  }
  void EndRequests() {
    RunOn(*strand_, [this] { call_->EndRequests(); });
  }
  void ResumeFromNowOn() {
    RunOn(*strand_, [this] {
      resumes_ = true;
      call_->Resume();
    });
  }
  bool Hears(std::size_t count, Duration within = 60s) {
    return ComesTrue([&] { return heard_ >= count; }, within);
  }
  std::string Ending() {
    return ComesTrue([this] { return finished_.load(); }) ? Outcome(status) : "none";
  }

  // Read these after Ending().
  Texts responses;
  absl::Status status;
  bool may_have_arrived = false;

 private:
  void OnResponse(Request response) override {
    responses.emplace_back(response.bytes.view());
    ++heard_;
    if (resumes_) call_->Resume();
  }
  void OnFinish(const absl::Status& ending, bool arrived) override {
    status = ending;
    may_have_arrived = arrived;
    finished_ = true;
  }

  const std::shared_ptr<Strand> strand_;
  bool resumes_;
  std::unique_ptr<OutgoingCall> call_;
  std::atomic<std::size_t> heard_ = 0;
  std::atomic<bool> finished_ = false;
};

struct Link {
  Link() { Connect(ours, theirs); }
  ~Link() {
    channel->Close();
    threads.Join();
    CHECK(budget.used() == 0);
  }

  Channel::Options OptionsFor(const tls::PeerIdentity& as, const tls::PeerIdentity& to) {
    return {"127.0.0.1", server->port, as.ClientContext(to.fingerprint()), &budget, 60s};
  }
  void Connect(const tls::PeerIdentity& as, const tls::PeerIdentity& to) {
    channel = MakeGrpcChannel(threads.runtime, OptionsFor(as, to), 1h);
  }
  std::unique_ptr<Caller> Start(CallHead head = {}, bool resumes = true) {
    return std::make_unique<Caller>(threads.runtime, *channel, std::move(head), resumes);
  }
  std::unique_ptr<Caller> Ask(const std::string& request) {
    return Start({.only_request = absl::Cord(request)}, false);
  }
  std::unique_ptr<Caller> StartAndHear() {
    auto caller = Start();
    caller->Send("hello");
    REQUIRE(caller->Hears(1));
    return caller;
  }

  const tls::PeerIdentity ours = tls::PeerIdentity::Generate().value();
  const tls::PeerIdentity theirs = tls::PeerIdentity::Generate().value();
  std::optional<EchoServer> server{std::in_place, theirs, ours.fingerprint()};
  ByteBudget budget{4 * kMiB};
  Threads threads;
  std::shared_ptr<Channel> channel;
};

TEST_CASE_METHOD(Link, "Calls begin in order, with their heads, at an address or a name") {
  Channel::Options options = OptionsFor(ours, theirs);
  options.host = GENERATE("127.0.0.1", "localhost");
  channel = Channel::Make(threads.runtime, options);
  std::vector<std::unique_ptr<Caller>> callers(50);
  for (auto& caller : callers)
    caller = Start({"", "Bearer x", "192.0.2.7", 300s, absl::Cord("who")});
  for (std::size_t i = 0; i < callers.size(); ++i) {
    REQUIRE(callers[i]->Ending() == "OK");
    CHECK(callers[i]->responses == Texts{fmt::format("{} Bearer x 192.0.2.7 300", i)});
  }
}

TEST_CASE_METHOD(Link, "A stream carries messages of any size both ways, and frees their memory") {
  Dice dice(1);
  ByteBudget requests(kMiB);
  const auto caller = Start();
  Texts sent = {"", dice.Noise(3 * kMiB), ""};
  for (int i = 0; i < 100; ++i) sent.push_back(dice.Noise(dice.Magnitude(19)));
  for (const std::string& text : sent) {
    Reservation memory(requests);
    memory.Resize(text.size());
    caller->Send(text, std::move(memory));
  }
  CHECK(ComesTrue([&] { return requests.used() == 0; }));
  caller->EndRequests();
  REQUIRE(caller->Ending() == "OK");
  CHECK((caller->responses == sent));
}

TEST_CASE_METHOD(Link, "A status comes back unchanged, however large") {
  Dice dice(2);
  const std::size_t size = GENERATE(0, 10, 3 * kMiB);
  server->failure =
      InvalidArgument("{}", size == 0 ? "" : " 100% thé\n" + dice.Noise(size / 20) + " ");
  if (size > 0) {
    server->failure.SetPayload("type.googleapis.com/Large", absl::Cord(dice.Noise(size)));
    server->failure.SetPayload("type.googleapis.com/Empty", absl::Cord());
  }
  const auto caller = Start();
  const bool after_response = GENERATE(false, true);
  if (after_response) caller->Send("tea");
  caller->Send("fail");
  REQUIRE(caller->Ending() != "none");
  CHECK((caller->status == server->failure));
  CHECK(caller->may_have_arrived);
  CHECK(caller->responses.size() == (after_response ? 1 : 0));
}

TEST_CASE_METHOD(Link, "A head that is too large fails only its own call") {
  const auto other = StartAndHear();
  CHECK_THAT(Start({.authorization = std::string(200'000, '~')})->Ending(), IsInvalid("limit"));
  other->EndRequests();
  CHECK(other->Ending() == "OK");
}

TEST_CASE_METHOD(Link, "A stream that is not resumed stops its server, and holds up no other") {
  const auto slow = Start({}, false);
  for (int i = 0; i < 3; ++i) slow->Send("5000000 zeros");
  slow->EndRequests();
  REQUIRE(slow->Hears(1));
  CHECK(Ask("5000000 zeros")->Ending() == "OK");
  CHECK_FALSE(slow->Hears(2, 50ms));
  CHECK(server->unsent.used() >= 10'000'000);

  slow->ResumeFromNowOn();
  REQUIRE(slow->Ending() == "OK");
  CHECK(slow->responses.size() == 3);
}

TEST_CASE_METHOD(Link,
                 "Responses wait for memory, even those of a call that the server has ended") {
  Reservation all(budget);
  all.Resize(budget.limit());
  const auto small = Ask("tea");
  const auto large = Ask(fmt::format("{} zeros", 64 * kMiB));
  REQUIRE(ComesTrue([&] { return server->ended == 1 && budget.has_waiters(); }));
  CHECK_FALSE(small->Hears(1, 50ms));

  SECTION("until there is some") {
    all.ShrinkTo(0);
    REQUIRE(small->Ending() == "OK");
    CHECK(small->responses == Texts{"tea"});
    REQUIRE(large->Ending() == "OK");
    CHECK(large->responses.at(0).size() == 64 * kMiB);
  }
  SECTION("or the channel is closed") {
    channel->Close();
    CHECK_THAT(small->Ending(), IsError("UNAVAILABLE", "closed"));
    CHECK_THAT(large->Ending(), IsError("UNAVAILABLE", "closed"));
    CHECK(small->may_have_arrived);
    const auto later = Ask("tea");
    CHECK_THAT(later->Ending(), IsError("UNAVAILABLE", "closed"));
    CHECK_FALSE(later->may_have_arrived);
  }
}

TEST_CASE_METHOD(Link, "Dropping a call ends it on the server, at whatever stage") {
  for (int i = 0; i < 100; ++i) Start()->Send("300000 zeros");
  StartAndHear();
  CHECK(ComesTrue([&] { return server->ended == server->begun; }));
  CHECK(Ask("tea")->Ending() == "OK");
}

TEST_CASE_METHOD(Link, "No call arrives unless each side has the key that the other expects") {
  const tls::PeerIdentity stranger = tls::PeerIdentity::Generate().value();
  const bool we_are_unknown = GENERATE(false, true);
  we_are_unknown ? Connect(stranger, theirs) : Connect(ours, stranger);
  const auto caller = Ask("tea");
  CHECK_THAT(caller->Ending(), IsError("UNAVAILABLE", "cannot reach the broker at 127.0.0.1"));
  // The server's alert can be lost to the reset that follows it.
  if (!we_are_unknown) CHECK_THAT(caller->Ending(), Catch::Contains("has another key"));
  CHECK_FALSE(caller->may_have_arrived);
  CHECK(server->begun == 0);
}

TEST_CASE_METHOD(Link, "A channel connects anew after its server has gone") {
  const auto broken = StartAndHear();
  const std::uint16_t port = server->port;
  server.reset();
  CHECK_THAT(broken->Ending(), IsError("UNAVAILABLE", "broke off"));
  CHECK(broken->may_have_arrived);

  const auto refused = Ask("tea");
  CHECK_THAT(refused->Ending(), IsError("UNAVAILABLE", "refused"));
  CHECK_FALSE(refused->may_have_arrived);

  server.emplace(theirs, ours.fingerprint(), port);
  CHECK(Ask("tea")->Ending() == "OK");
}

TEST_CASE_METHOD(Link, "A server that drains keeps its calls, and later ones never arrive there") {
  const auto old = StartAndHear();
  server->Drain(1h);
  int served = 1;
  auto late = Ask("tea");
  for (; late->Ending() == "OK"; late = Ask("tea")) ++served;
  CHECK_FALSE(late->may_have_arrived);
  CHECK(server->begun == served);

  const EchoServer successor(theirs, ours.fingerprint(), server->port);
  CHECK(Ask("tea")->Ending() == "OK");
  CHECK(successor.begun == 1);
  old->Send("still there");
  old->EndRequests();
  REQUIRE(old->Ending() == "OK");
  CHECK(old->responses == Texts{"hello", "still there"});
  CHECK(ComesTrue([&] { return server->stopped.load(); }));
}

TEST_CASE_METHOD(Link, "A server that has frozen is given up") {
  Channel::Options options = OptionsFor(ours, theirs);
  const bool connected = GENERATE(false, true);
  if (!connected) options.connect_patience = 50ms;
  channel = MakeGrpcChannel(threads.runtime, options, 100ms);
  std::unique_ptr<Caller> caller;
  if (connected) {
    caller = StartAndHear();
    CHECK_FALSE(ComesTrue([&] { return server->ended > 0; }, 1200ms));  // It answers pings.
  }
  std::promise<void> thaw;
  const auto frozen = std::make_shared<std::atomic<std::size_t>>(0);
  const auto freeze = [frozen, thawed = thaw.get_future().share()] {
    ++*frozen;
    thawed.wait();
  };
  const std::size_t count = server->threads.threads.size();
  for (std::size_t i = 0; i < count; ++i) boost::asio::post(server->threads.io, freeze);
  REQUIRE(ComesTrue([&] { return *frozen == count; }));
  if (!connected) caller = Ask("tea");
  CHECK_THAT(caller->Ending(), IsError("UNAVAILABLE", connected ? "broke off" : "in time"));
  CHECK(caller->may_have_arrived == connected);
}

TEST_CASE_METHOD(Link, "A channel's io_context may be destroyed at any point") {
  struct Deaf final : OutgoingCall::Listener {
    void OnResponse(Request /*response*/) override {}
    void OnFinish(const absl::Status& /*status*/, bool /*may_have_arrived*/) override {}
  } deaf;
  for (int steps = 0; steps < 40; ++steps) {
    {
      boost::asio::io_context io;
      AsioRuntime runtime(io);
      const auto doomed = Channel::Make(runtime, OptionsFor(ours, theirs));
      const auto call = doomed->Start({.path = "/echo"}, runtime.MakeStrand(), deaf);
      Reservation memory(budget);
      memory.Resize(1);
      call->Send(absl::Cord("2000000 zeros"), std::move(memory));
      for (int i = 0; i < steps; ++i) io.run_one_for(2ms);
    }
    REQUIRE(budget.used() == 0);
  }
}

}  // namespace
}  // namespace tidings::rpc
