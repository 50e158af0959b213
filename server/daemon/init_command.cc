#include "server/daemon/init_command.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>

#include "core/files.h"
#include "core/system_now.h"
#include "net/trust_store.h"
#include "server/auth/key_file.h"
#include "server/daemon/exposure.h"
#include "server/daemon/keys_command.h"
#include "server/keys/keyring_file.h"
#include "server/tls/authority.h"

namespace tidings {
namespace {

using Hosts = std::vector<std::string>;

constexpr const char* kAuthorityCertificateFile = "ca.pem";
constexpr const char* kAuthorityKeyFile = "ca.key";
constexpr const char* kServerCertificateFile = "server.pem";
constexpr const char* kServerKeyFile = "server.key";
constexpr const char* kAdminKeyFile = "admin.json";
constexpr const char* kSettingsFile = "tidings.yaml";

constexpr auto kLoopbackHosts = std::to_array<std::string_view>({"localhost", "127.0.0.1", "::1"});

constexpr std::string_view kHowToConnect = R"text(
Start the broker:

  tidingsd --config {settings}

Connect the command, and give each program an account of its own:

  tidings contexts create broker --use --endpoint {authority}{ca_flag} --key-file {admin}
  tidings accounts create app
  tidings iam grant app editor
  tidings accounts issue-key app --output app.json
  tidings accounts issue-token app --output app.token

An official client, here Node's:

{grpc_trust}  new PubSub({{ apiEndpoint: '{authority}', emulatorMode: false, projectId: 'default', keyFilename: 'app.json' }})

gcloud:

{gcloud_trust}  export CLOUDSDK_API_ENDPOINT_OVERRIDES_PUBSUB=https://{authority}/
  gcloud pubsub topics list --project default --access-token-file app.token

curl:

  curl{curl_trust} --oauth2-bearer "$(cat app.token)" https://{authority}/v1/projects/default/topics
)text";

struct NewFile {
  std::filesystem::path path;
  std::string_view purpose;
  std::function<absl::Status(const std::filesystem::path&)> create;
};

NewFile TextFile(const std::filesystem::path& path, std::string_view purpose, std::string text,
                 mode_t mode) {
  return {path, purpose, [text = std::move(text), mode](const std::filesystem::path& place) {
            return CreateFile(place, text, mode);
          }};
}

// Those of --host, and then the loopback ones, so that the broker's own machine can always call it.
absl::StatusOr<Hosts> HostsFrom(const Arguments& arguments) {
  Hosts given = arguments.All("--host");
  given.insert(given.end(), kLoopbackHosts.begin(), kLoopbackHosts.end());
  Hosts hosts;
  for (const std::string& text : given) {
    const absl::StatusOr<std::string> host = tls::CanonicalHost(text);
    if (!host.ok())
      return InvalidArgument("--host is {}; {}", Quoted(text), MessageOf(host.status()));
    if (std::ranges::count(hosts, *host) == 0) hosts.push_back(*host);
  }
  return hosts;
}

bool IsIpv6(std::string_view host) { return host.find(':') != std::string_view::npos; }

std::string AuthorityOf(const Hosts& hosts, std::uint16_t port) {
  const std::string& host =
      *std::ranges::find_if(hosts, [](const std::string& each) { return !each.starts_with('*'); });
  return IsIpv6(host) ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::string_view InterfacesFor(Hosts hosts) {
  std::erase_if(
      hosts, [](const std::string& host) { return std::ranges::count(kLoopbackHosts, host) > 0; });
  if (hosts.empty()) return "127.0.0.1";
  return std::ranges::any_of(hosts, IsIpv6) ? "[::]" : "0.0.0.0";
}

// The settings that were given, and ours for the rest. Paths hold from any folder.
std::map<std::string_view, std::string> ValuesToSave(const Settings& settings, const Hosts& hosts) {
  std::map<std::string_view, std::string> values = settings.given;
  std::erase_if(values, [](const auto& entry) { return entry.second.empty(); });
  values.insert({{"data-dir", settings.data_dir},
                 {"listen", fmt::format("{}:{}", InterfacesFor(hosts), settings.port)},
                 {"tls-cert", kServerCertificateFile},
                 {"tls-key", kServerKeyFile},
                 {"admin-key", "admin.pub"},
                 {"audit-log", "audit.log"},
                 {"keyring", "keyring.yaml"},
                 {"oidc-issuer", "https://" + AuthorityOf(hosts, settings.port)}});
  if (settings.is_clustered()) values.erase("data-dir");
  for (const Setting& setting : SettingsTable()) {
    if (!values.contains(setting.name)) continue;
    std::string& value = values[setting.name];
    if (setting.value_name == "FILE" || setting.value_name == "DIR")
      value = std::filesystem::absolute(value).lexically_normal();
  }
  return values;
}

std::string SettingsText(const std::map<std::string_view, std::string>& values) {
  std::string text;
  for (const Setting& setting : SettingsTable()) {
    if (!values.contains(setting.name)) continue;
    YAML::Emitter value;
    value << values.at(setting.name);
    text += fmt::format("{}# {}\n{}: {}\n", text.empty() ? "" : "\n", setting.help, setting.name,
                        value.c_str());
  }
  return text;
}

// What the daemon would refuse at its start.
absl::Status CheckFitForInit(const Settings& settings, const Hosts& hosts) {
  if (settings.dev || settings.insecure)
    return InvalidArgument("init sets up a safe, lasting broker; leave out --dev and --insecure");
  if (settings.port == 0)
    return InvalidArgument("clients need a port that stays; give --listen one other than 0");
  if (!settings.push_ca_file.empty())
    TIDINGS_RETURN_IF_ERROR(net::TrustStore().AddFile(settings.push_ca_file));
  TIDINGS_ASSIGN_OR_RETURN(const auto own, LoadCertificate(settings, SystemNow().wall));
  if (!own || own->Covers(hosts.front())) return absl::OkStatus();
  return InvalidArgument("the certificate in {} is not for {}; give --host a name that it has",
                         Quoted(settings.tls_cert), hosts.front());
}

// All of them, or none.
absl::Status CreateAll(const std::vector<NewFile>& files) {
  for (const NewFile& file : files) {
    std::error_code missing;
    if (!std::filesystem::exists(std::filesystem::symlink_status(file.path, missing))) continue;
    return AlreadyExists(
        "{} exists, and init overwrites nothing; use an empty folder, or tidingsd renew for a new "
        "certificate",
        Quoted(file.path.string()));
  }
  std::vector<std::filesystem::path> created;
  absl::Cleanup undo = [&] {
    for (const std::filesystem::path& path : created) std::ignore = std::remove(path.c_str());
  };
  for (const NewFile& file : files) {
    TIDINGS_RETURN_IF_ERROR(file.create(file.path));
    created.push_back(file.path);
  }
  std::move(undo).Cancel();
  return absl::OkStatus();
}

void PrintHowToConnect(const std::vector<NewFile>& files, const std::string& authority,
                       bool has_own_authority) {
  fmt::print("Wrote:\n\n");
  for (const NewFile& file : files) {
    fmt::print("  {:<14} {}\n", std::filesystem::proximate(file.path).string(), file.purpose);
  }
  const auto trust = [&](std::string_view before, std::string_view after = "") {
    return has_own_authority ? fmt::format("{}{}{}", before, kAuthorityCertificateFile, after) : "";
  };
  fmt::print(
      fmt::runtime(kHowToConnect), fmt::arg("settings", kSettingsFile),
      fmt::arg("authority", authority), fmt::arg("admin", kAdminKeyFile),
      fmt::arg("ca_flag", has_own_authority ? trust(" --ca-file ") : " --tls"),
      fmt::arg("grpc_trust", trust("  export GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=\"$PWD\"/", "\n")),
      fmt::arg("gcloud_trust",
               trust("  export CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE=\"$PWD\"/", "\n")),
      fmt::arg("curl_trust", trust(" --cacert ")));
}

absl::Status RunInit(const Settings& settings, const Arguments& arguments) {
  TIDINGS_ASSIGN_OR_RETURN(const Hosts hosts, HostsFrom(arguments));
  TIDINGS_RETURN_IF_ERROR(CheckFitForInit(settings, hosts));
  const auto values = ValuesToSave(settings, hosts);
  Settings saved = settings;
  saved.keyring = values.at("keyring");
  TIDINGS_RETURN_IF_ERROR(CheckPlaceOfKeyring(saved));

  std::vector<NewFile> files;
  if (!settings.has_tls()) {
    const tls::KeyedCertificate ca = tls::MakeAuthority(SystemNow().wall);
    TIDINGS_ASSIGN_OR_RETURN(const tls::KeyedCertificate server,
                             tls::IssueServerCertificate(ca, hosts, SystemNow().wall));
    files = {
        TextFile(kAuthorityCertificateFile, "The authority that clients trust. Hand it out.",
                 ca.certificate, kReadableByAll),
        TextFile(kAuthorityKeyFile, "Its secret key, which only tidingsd renew needs.", ca.key,
                 kOwnerOnly),
        TextFile(kServerCertificateFile, "The broker's certificate. Renew it within two years.",
                 server.certificate, kReadableByAll),
        TextFile(kServerKeyFile, "Its secret key.", server.key, kOwnerOnly)};
  }
  const std::string authority = AuthorityOf(hosts, settings.port);
  TIDINGS_ASSIGN_OR_RETURN(const AdminKey admin, MakeAdminKey("https://" + authority));
  files.insert(
      files.end(),
      {TextFile(kAdminKeyFile, "The first admin's secret key. Move it to that admin's machine.",
                admin.key_file, kOwnerOnly),
       TextFile(values.at("admin-key"), "Its public half.", admin.public_pem, kReadableByAll),
       {saved.keyring, "Without it no message can be read. Keep a copy, apart from the backups.",
        CreateKeyringFile},
       TextFile(kSettingsFile, "The settings.", SettingsText(values), kOwnerOnly)});
  TIDINGS_RETURN_IF_ERROR(CreateAll(files));
  PrintHowToConnect(files, authority, !settings.has_tls());
  return absl::OkStatus();
}

absl::Status RunRenew(const Settings& settings, const Arguments& arguments) {
  const std::filesystem::path certificate =
      settings.tls_cert.empty() ? kServerCertificateFile : settings.tls_cert;
  const std::filesystem::path key = settings.tls_key.empty() ? kServerKeyFile : settings.tls_key;
  const std::filesystem::path folder = certificate.parent_path();
  tls::KeyedCertificate ca;
  TIDINGS_ASSIGN_OR_RETURN(ca.certificate, ReadSmallFile(folder / kAuthorityCertificateFile));
  TIDINGS_ASSIGN_OR_RETURN(ca.key, ReadSmallFile(folder / kAuthorityKeyFile));
  TIDINGS_ASSIGN_OR_RETURN(const std::string current, ReadSmallFile(certificate));
  absl::StatusOr<Hosts> hosts = tls::HostsOfIssued(current, ca.certificate);
  if (!hosts.ok() || certificate == key) {
    return FailedPrecondition("{} is not as init made it; renew it where it came from",
                              Quoted(certificate.string()));
  }
  if (arguments.Has("--host") || hosts->empty()) hosts = HostsFrom(arguments);
  TIDINGS_RETURN_IF_ERROR(hosts.status());

  TIDINGS_ASSIGN_OR_RETURN(const tls::KeyedCertificate server,
                           tls::IssueServerCertificate(ca, *hosts, SystemNow().wall));
  TIDINGS_RETURN_IF_ERROR(ReplaceFile(key, server.key, kOwnerOnly));
  TIDINGS_RETURN_IF_ERROR(ReplaceFile(certificate, server.certificate, kReadableByAll));
  fmt::print("Renewed {} for {}. A running broker takes it up by itself.\n",
             Quoted(certificate.string()), fmt::join(*hosts, ", "));
  return absl::OkStatus();
}

}  // namespace

Subcommand InitCommand() {
  return {
      .name = "init",
      .help =
          "Set a broker up for a network, in this folder: TLS, a first admin, a keyring "
          "and tidings.yaml, which also keeps the settings given here, such as "
          "--push-networks and --push-ca-file.",
      .options = {{"--host", "NAME",
                   "A name or an address at which clients reach the broker. It may be repeated.",
                   true}},
      .run = RunInit};
}

Subcommand RenewCommand() {
  return {.name = "renew",
          .help = "Replace the server certificate and key that init made. Clients need no change.",
          .options = {{"--host", "NAME", "In place of the hosts that it has. It may be repeated."}},
          .run = RunRenew};
}

}  // namespace tidings
