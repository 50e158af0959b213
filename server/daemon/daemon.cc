#include "server/daemon/daemon.h"

#include <spdlog/spdlog.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/signal_set.hpp>

#include "core/await.h"
#include "server/api/method_table.h"
#include "server/auth/key_file.h"
#include "server/auth/token_signer.h"
#include "server/broker/broker.h"
#include "server/console/console.h"
#include "server/daemon/certificate_watch.h"
#include "server/daemon/clustering.h"
#include "server/daemon/destinations.h"
#include "server/daemon/exposure.h"
#include "server/daemon/keys_command.h"
#include "server/daemon/login.h"
#include "server/daemon/process.h"
#include "server/daemon/seed.h"
#include "server/daemon/service_manager.h"
#include "server/daemon/stores.h"
#include "server/keys/keyring_watch.h"
#include "server/rest/http_connection.h"
#include "server/rpc/grpc_connection.h"
#include "server/rpc/server.h"
#include "server/sinks/push_service.h"
#include "server/transform/transform_service.h"

namespace tidings {
namespace {

using boost::asio::ip::tcp;

constexpr std::chrono::seconds kDrainPatience{5};
constexpr std::chrono::seconds kPushPatience{2};
constexpr std::chrono::seconds kExportPatience{5};

void AddProbes(rest::Front& front, const Store& store) {
  static constexpr const char* kOk = "{\"status\": \"ok\"}\n";
  front.AddDocument("/healthz", [](Reply<absl::StatusOr<std::string>> reply) { reply(kOk); });
  // Anyone may ask, so the cause is left to the log.
  front.AddDocument("/readyz", [&store](Reply<absl::StatusOr<std::string>> reply) {
    if (store.CheckHealth().ok()) return reply(kOk);
    reply(Unavailable("the broker cannot write to its storage; its log says why"));
  });
}

// All that is served over HTTP besides the API.
void AddDocuments(rest::Front& front, const Store& store, TokenSigner& signer,
                  Gatekeeper* gatekeeper) {
  AddProbes(front, store);
  console::AddConsole(front);
  front.AddDocument("/.well-known/openid-configuration",
                    std::bind_front(&TokenSigner::DiscoveryDocument, &signer));
  front.AddDocument("/.well-known/jwks.json", std::bind_front(&TokenSigner::Jwks, &signer));
  if (gatekeeper != nullptr)
    front.AddPublicForm(std::string(kTokenPath),
                        std::bind_front(&Gatekeeper::GrantToken, gatekeeper));
  for (const std::string& route : front.Routes()) spdlog::debug("HTTP route {}", route);
}

// A token's issuer must not change when its subscription moves to another broker.
absl::Status ChooseIssuer(const Settings& settings, const tcp::endpoint& address, Vault& vault,
                          TokenSigner& signer) {
  std::string issuer = settings.oidc_issuer;
  if (issuer.empty()) issuer = LocalUrl(settings, address);
  if (settings.oidc_issuer.empty() && settings.is_clustered()) {
    TIDINGS_ASSIGN_OR_RETURN(issuer, vault.KeepIssuer(issuer));
  }
  signer.SetIssuer(issuer);
  return absl::OkStatus();
}

// Runs the context's handlers on `count` threads, this one included, until it is stopped.
void RunThreads(boost::asio::io_context& io, int count) {
  const auto keep_running = boost::asio::make_work_guard(io);
  std::vector<std::jthread> others;
  for (int i = 1; i < count; ++i) others.emplace_back([&io] { io.run(); });
  io.run();
}

// The order in which the daemon's parts start and stop.
struct Lifecycle {
  // Blocks. Afterwards the port is open, but calls are served only once `io` runs.
  absl::Status Start(const tcp::endpoint& address) const {
    TIDINGS_RETURN_IF_ERROR(Await<absl::Status>(std::bind_front(&Broker::Start, &broker)));
    TIDINGS_RETURN_IF_ERROR(KeepLogin(settings, vault));
    TIDINGS_RETURN_IF_ERROR(keyring.Start(vault, std::bind_front(&Broker::SetKeyring, &broker)));
    if (cluster != nullptr) TIDINGS_RETURN_IF_ERROR(cluster->Join());
    TIDINGS_RETURN_IF_ERROR(ApplySeed(settings, broker, io));
    TIDINGS_ASSIGN_OR_RETURN(const tcp::endpoint bound, server.Listen(address));
    TIDINGS_RETURN_IF_ERROR(ChooseIssuer(settings, bound, vault, signer));
    if (cluster != nullptr) cluster->Serve(bound.port());
    push.Start();
    exports.Start();
    PrintBanner(settings, bound);
    NotifyServiceManager();
    return absl::OkStatus();
  }

  // These two end by stopping `io`. The first lets calls and sinks finish, and the second follows
  // a start that failed.
  void Drain() const {
    spdlog::info("Stopping");
    if (cluster != nullptr) cluster->BeginLeaving();
    server.Stop(kDrainPatience, [this] {
      push.Stop(kPushPatience, [this] { exports.Stop(kExportPatience, [this] { Leave(); }); });
    });
  }
  void Abandon() const {
    server.Stop(Duration::zero(), [this] { Leave(); });
  }

  void Leave() const {
    const auto stop_broker = [this] { broker.Stop([this] { io.stop(); }); };
    cluster != nullptr ? cluster->Leave(stop_broker) : stop_broker();
  }

  const Settings& settings;
  boost::asio::io_context& io;
  Broker& broker;
  Vault& vault;
  KeyringWatch& keyring;
  TokenSigner& signer;
  PushService& push;
  ExportService& exports;
  rpc::Server& server;
  cluster::Cluster* cluster;  // Null for a broker that has its store to itself.
};

int ThreadCountOf(const Settings& settings) {
  if (settings.threads > 0) return settings.threads;
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency() / 2));
}

}  // namespace

absl::Status RunDaemon(const Settings& settings) {
  SetUpProcess(settings.log_level, settings.logs_json);
  const int threads = ThreadCountOf(settings);
  const auto memory =
      std::make_shared<MemoryBudget>(MemoryBudget::Options{settings.memory_bytes, settings.dev});
  boost::asio::io_context io(threads);
  AsioRuntime runtime(io);
  const auto dev_clock = settings.dev ? std::make_unique<SkippingRuntime>(runtime) : nullptr;
  Runtime& broker_runtime = dev_clock ? *dev_clock : static_cast<Runtime&>(runtime);
  boost::asio::signal_set signals(io, SIGTERM, SIGINT);

  TIDINGS_ASSIGN_OR_RETURN(const tcp::endpoint address, ChooseAddress(io, settings));
  TIDINGS_ASSIGN_OR_RETURN(const auto certificate, LoadCertificate(settings, runtime.now().wall));
  std::optional<CertificateWatch> certificate_watch;
  if (certificate) certificate_watch.emplace(runtime, *certificate);
  TIDINGS_RETURN_IF_ERROR(CheckPlaceOfKeyring(settings));
  TIDINGS_ASSIGN_OR_RETURN(KeyringWatch keyring,
                           KeyringWatch::Open(settings.dev ? "" : settings.keyring));
  net::TrustStore push_trust;
  if (!settings.push_ca_file.empty())
    TIDINGS_RETURN_IF_ERROR(push_trust.AddFile(settings.push_ca_file));
  TIDINGS_ASSIGN_OR_RETURN(const LoadedDestinations destinations, LoadDestinations(settings));
  TIDINGS_ASSIGN_OR_RETURN(std::unique_ptr<Store> store, OpenStore(settings, memory->store_bytes));
  const std::jthread trimmer = ReturnFreedMemory(memory->total_bytes);

  const Leniency leniency = settings.dev ? Leniency::kDev : Leniency::kStrict;
  TIDINGS_ASSIGN_OR_RETURN(const auto transforms,
                           TransformService::Make(destinations.file, leniency));
  Broker broker(broker_runtime, *store,
                {.memory = memory,
                 .leniency = leniency,
                 .region = settings.region,
                 .push_policy = PushPolicy(settings),
                 .transformer = transforms.get()});
  broker.SetKeyring(keyring.first());
  Vault vault(*store);
  TokenSigner signer(runtime, vault);
  PushService push(broker, signer, PushPolicy(settings), std::move(push_trust));
  ExportService exports(broker, broker_runtime, destinations.exports);
  TIDINGS_ASSIGN_OR_RETURN(const std::unique_ptr<Gatekeeper> gatekeeper,
                           MakeGatekeeper(settings, broker, runtime, certificate.get()));
  MethodTable methods(broker, runtime, gatekeeper.get(), dev_clock.get());
  TIDINGS_ASSIGN_OR_RETURN(const auto cluster, MakeCluster(settings, runtime, broker, methods));
  rest::Front front(methods.rest_bindings(), GuardedHost(settings), memory->admin);
  AddDocuments(front, *store, signer, gatekeeper.get());
  rpc::Server server(
      runtime, memory->connections,
      rpc::GrpcProtocol(runtime, std::bind_front(&MethodTable::Find, &methods), *memory),
      rest::HttpProtocol(runtime, std::bind_front(&rest::Front::Accept, &front)),
      TlsSetupFor(certificate.get(), runtime, *memory));

  const Lifecycle lifecycle{settings, io,   broker,  vault,  keyring,
                            signer,   push, exports, server, cluster.get()};
  absl::Status start = lifecycle.Start(address);
  if (start.ok()) {
    signals.async_wait([&](boost::system::error_code, int) { lifecycle.Drain(); });
  } else {
    lifecycle.Abandon();
  }
  RunThreads(io, threads);

  keyring.Stop();
  methods.Stop();
  exports.Join();
  signer.Stop();
  transforms->Stop();
  store.reset();
  io.restart();
  io.poll();  // The last answers from the store.
  return start;
}

}  // namespace tidings
