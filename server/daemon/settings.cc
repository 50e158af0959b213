#include "server/daemon/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "core/byte_size.h"
#include "core/check.h"
#include "core/memory_budget.h"
#include "net/outbound_guard.h"
#include "server/resource/durations.h"
#include "server/resource/topic_config.h"
#include "server/tls/authority.h"
#include "storage/postgres/database_url.h"

namespace tidings {
namespace {

absl::Status CheckNoTilde(const std::string& path) {
  if (!path.starts_with('~')) return absl::OkStatus();
  return InvalidArgument("only a shell expands ~, so write the full path");
}

absl::Status SetDataDir(const std::string& value, Settings& settings) {
  settings.data_dir = value;
  if (value.find("://") != std::string::npos)
    return InvalidArgument("name a directory, or give a postgres:// URL to --store");
  return value.empty() ? InvalidArgument("name a directory") : CheckNoTilde(value);
}

template <std::string Settings::* Host, std::uint16_t Settings::* Port>
absl::Status SetAddress(const std::string& value, Settings& settings) {
  const std::size_t colon = value.rfind(':');
  std::uint32_t port = 0;
  if (colon == 0 || colon == std::string::npos || value.find('/') != std::string::npos ||
      !absl::SimpleAtoi(value.substr(colon + 1), &port) || port > UINT16_MAX) {
    return InvalidArgument("use HOST:PORT, such as 127.0.0.1:8085 or [::1]:8085");
  }
  const bool bracketed = value.front() == '[' && value[colon - 1] == ']';
  settings.*Host = bracketed ? value.substr(1, colon - 2) : value.substr(0, colon);
  settings.*Port = static_cast<std::uint16_t>(port);
  return absl::OkStatus();
}

absl::Status SetPeerListen(const std::string& value, Settings& settings) {
  settings.peer_host.clear();
  settings.peer_port = 0;
  if (value.empty()) return absl::OkStatus();
  return SetAddress<&Settings::peer_host, &Settings::peer_port>(value, settings);
}

absl::Status SetAdvertiseHost(const std::string& value, Settings& settings) {
  settings.advertise_host.clear();
  if (value.empty()) return absl::OkStatus();
  if (value.starts_with('*')) return InvalidArgument("use this broker's own name or address");
  TIDINGS_ASSIGN_OR_RETURN(settings.advertise_host, tls::CanonicalHost(value));
  return absl::OkStatus();
}

absl::Status SetLease(const std::string& value, Settings& settings) {
  settings.lease = ParseShortDuration(value).value_or(std::chrono::seconds(0));
  const bool valid =
      settings.lease >= std::chrono::seconds(1) && settings.lease <= std::chrono::seconds(60);
  return valid ? absl::OkStatus() : InvalidArgument("use a time from 1s to 60s");
}

template <std::string Settings::* Url, absl::Status (*Check)(const std::string&)>
absl::Status SetUrl(const std::string& value, Settings& settings) {
  // A Kubernetes Secret that is made from a file keeps its line end.
  settings.*Url = std::string(absl::StripAsciiWhitespace(value));
  return value.empty() ? absl::OkStatus() : Check(settings.*Url);
}

template <bool Settings::* Switch>
absl::Status SetSwitch(const std::string& value, Settings& settings) {
  return absl::SimpleAtob(value, &(settings.*Switch)) ? absl::OkStatus()
                                                      : InvalidArgument("use true or false");
}

template <std::uint64_t Settings::* Size, std::uint64_t Least>
absl::Status SetByteSize(const std::string& value, Settings& settings) {
  settings.*Size = ParseByteSize(value).value_or(0);
  if (settings.*Size >= Least) return absl::OkStatus();
  return InvalidArgument("use a whole number and a unit, such as 2GiB, and at least {}",
                         ByteSizeText(Least));
}

absl::Status SetMaxStored(const std::string& value, Settings& settings) {
  const absl::Status status = SetByteSize<&Settings::max_stored_bytes, 64 * kMiB>(value, settings);
  return value.empty() ? absl::OkStatus() : status;
}

template <std::string Settings::* Path>
absl::Status SetPath(const std::string& value, Settings& settings) {
  settings.*Path = value;
  return CheckNoTilde(value);
}

absl::Status SetBackupEvery(const std::string& value, Settings& settings) {
  const std::optional<std::chrono::seconds> interval = ParseShortDuration(value);
  if (!interval || *interval > std::chrono::days(365))
    return InvalidArgument("use a time such as 15m or 1d, up to 365d, or 0s for never");
  settings.backup_interval = *interval;
  return absl::OkStatus();
}

absl::Status SetBackupKeep(const std::string& value, Settings& settings) {
  const bool valid = absl::SimpleAtoi(value, &settings.backups_kept) && settings.backups_kept > 0;
  return valid ? absl::OkStatus() : InvalidArgument("use 1 or more");
}

absl::Status SetLogLevel(const std::string& value, Settings& settings) {
  settings.log_level = value;
  const bool known = value == "debug" || value == "info" || value == "warn" || value == "error";
  return known ? absl::OkStatus() : InvalidArgument("use debug, info, warn or error");
}

absl::Status SetLogFormat(const std::string& value, Settings& settings) {
  settings.logs_json = value == "json";
  return settings.logs_json || value == "text" ? absl::OkStatus()
                                               : InvalidArgument("use text or json");
}

absl::Status SetThreads(const std::string& value, Settings& settings) {
  const bool valid = absl::SimpleAtoi(value, &settings.threads) && settings.threads >= 0 &&
                     settings.threads <= 256;
  return valid ? absl::OkStatus()
               : InvalidArgument("use 1 to 256, or 0 for half of the processors");
}

absl::Status SetPushNetworks(const std::string& value, Settings& settings) {
  settings.push_networks.clear();
  for (const absl::string_view text :
       absl::StrSplit(value, absl::ByAnyChar(", \n"), absl::SkipEmpty())) {
    const std::optional<net::IpNetwork> network = net::IpNetwork::Parse(std::string(text));
    if (!network)
      return InvalidArgument("use networks between commas, such as 10.0.0.0/8,fd00::/8");
    TIDINGS_RETURN_IF_ERROR(net::CheckAddress(net::OutboundPolicy(), network->first));
    settings.push_networks.push_back(*network);
  }
  return absl::OkStatus();
}

absl::Status SetOidcIssuer(const std::string& value, Settings& settings) {
  settings.oidc_issuer = value;
  const bool valid = value.empty() || value.starts_with("https://") || value.starts_with("http://");
  return valid ? absl::OkStatus() : InvalidArgument("use a URL such as https://pubsub.example.com");
}

absl::Status SetRegion(const std::string& value, Settings& settings) {
  settings.region = value;
  return value.empty() || IsRegion(value) ? absl::OkStatus() : InvalidArgument("{}", kRegionAdvice);
}

constexpr auto kSettings = std::to_array<Setting>({
    {"data-dir", "DIR", "./tidings-data",
     "Where messages and resources are stored. It is created if need be.", SetDataDir},
    {"max-stored", "SIZE", "",
     "A cap on the stored data, of at least 64MiB. At it, publishes are refused as on a full disk.",
     SetMaxStored},
    {"memory", "SIZE", "512MiB",
     "The most resident memory that the daemon takes; at least 256MiB. Near it, callers wait or "
     "are refused.",
     SetByteSize<&Settings::memory_bytes, MemoryBudget::kLeastBytes>},
    {"backup-dir", "DIR", "", "Where backups go. Put it on another disk than the data.",
     SetPath<&Settings::backup_dir>},
    {"backup-every", "TIME", "1h",
     "How often to back up, if there is a backup directory; 0s is only on request.",
     SetBackupEvery},
    {"backup-keep", "COUNT", "24", "How many backups to keep. They share unchanged files.",
     SetBackupKeep},
    {"seed", "FILE", "",
     "Declared resources, which are applied as by `tidings apply` before the port opens.",
     SetPath<&Settings::seed>},
    {"keyring", "FILE", "",
     "The keys that encrypt stored messages. `tidingsd keys` edits the file, and the daemon "
     "follows it.",
     SetPath<&Settings::keyring>},
    {"region", "NAME", "", "Where this broker is, for the storage policies of topics.", SetRegion},
    {"destinations", "FILE", "",
     "The buckets, datasets and models that exports and inference transforms may use, in YAML.",
     SetPath<&Settings::destinations>},
    {"listen", "HOST:PORT", "127.0.0.1:8085", "The address to serve on. Port 0 picks a free port.",
     SetAddress<&Settings::host, &Settings::port>},
    {"tls-cert", "FILE", "",
     "Serve only TLS, with this PEM certificate and its chain. It is read again when it changes.",
     SetPath<&Settings::tls_cert>},
    {"tls-key", "FILE", "", "The certificate's private key, in PEM form.",
     SetPath<&Settings::tls_key>},
    {"dev", "", "false",
     "Stand in for Google's emulator in tests: keep everything in memory, and nothing on disk.",
     SetSwitch<&Settings::dev>},
    {"insecure", "", "false",
     "Allow an address that is not loopback without TLS or a login, and no login on data that has "
     "had one.",
     SetSwitch<&Settings::insecure>},
    {"admin-key", "FILE", "",
     "The public key of the first admin, in PEM. With it, every caller must sign in.",
     SetPath<&Settings::admin_key>},
    {"audit-log", "FILE", "",
     "Where a broker with a login records admin calls and refusals. Without one, on standard "
     "error.",
     SetPath<&Settings::audit_log>},
    {"log-level", "LEVEL", "info", "How much to log on standard error: debug, info, warn or error.",
     SetLogLevel},
    {"log-format", "FORMAT", "text", "The form of log lines: text, or json for an object a line.",
     SetLogFormat},
    {"threads", "COUNT", "0",
     "Threads for connections and topics; 0 is half of the processors. Storage has its own.",
     SetThreads},
    {"push-networks", "CIDR,...", "",
     "The private networks that push may reach. Unset, that is none with a login, and all without.",
     SetPushNetworks},
    {"push-ca-file", "FILE", "",
     "A PEM file of certificate authorities that push trusts, besides the system's.",
     SetPath<&Settings::push_ca_file>},
    {"oidc-issuer", "URL", "",
     "The issuer of push tokens: a URL at which endpoints reach this broker. Without one, "
     "the address that it serves on.",
     SetOidcIssuer},
    {"store", "URL", "",
     "A postgres:// URL, in place of a data directory. All brokers on one store are a cluster.",
     SetUrl<&Settings::store, CheckStoreUrl>},
    {"blob-store", "URL", "",
     "Where a cluster keeps large commits, as s3://BUCKET/PREFIX?endpoint=URL&region=NAME. Without "
     "one, in PostgreSQL.",
     SetUrl<&Settings::blob_store, CheckBlobStoreUrl>},
    {"peer-listen", "HOST:PORT", "",
     "The address that serves the other brokers. Without one, the host of --listen and a free "
     "port.",
     SetPeerListen},
    {"advertise-host", "HOST", "",
     "How the other brokers reach this one. Without one, the host of --peer-listen or, for a "
     "wildcard, the address of this machine's name.",
     SetAdvertiseHost},
    {"lease", "TIME", "3s",
     "How long a broker may be silent before the others take its topics; 1s to 60s.", SetLease},
});

}  // namespace

std::string Setting::variable() const {
  return "TIDINGS_" + absl::AsciiStrToUpper(absl::StrReplaceAll(std::string(name), {{"-", "_"}}));
}

std::span<const Setting> SettingsTable() { return kSettings; }

Settings DefaultSettings() {
  Settings settings;
  for (const Setting& setting : kSettings)
    TIDINGS_CHECK(setting.set(std::string(setting.default_value), settings).ok());
  return settings;
}

absl::Status ApplySetting(const Setting& setting, const std::string& value, std::string_view source,
                          Settings& settings) {
  settings.given[setting.name] = value;
  // A secret that failed to load must not turn a cluster into brokers with a directory each.
  if (setting.name == "store" && value.empty() && !settings.is_clustered())
    return InvalidArgument("{} is empty; give it the database's URL, or leave it out", source);
  absl::Status status = setting.set(value, settings);
  if (status.ok()) return status;
  if (setting.name.ends_with("store"))
    return InvalidArgument("{} is not valid; {}", source, MessageOf(status));
  return InvalidArgument("{} is {}; {}", source, Quoted(WithoutPassword(value)), MessageOf(status));
}

absl::Status CheckStoreUrl(const std::string& url) {
  if (!url.starts_with("postgres://") && !url.starts_with("postgresql://"))
    return InvalidArgument("use a URL such as postgres://USER:PASSWORD@HOST:5432/DATABASE");
  return pgstore::DatabaseUrl::Parse(url).status();
}

absl::Status CheckBlobStoreUrl(const std::string& url) {
  if (url.starts_with("s3://") && url.find('@') == std::string::npos) return absl::OkStatus();
  return InvalidArgument(
      "use s3://BUCKET/PREFIX?endpoint=URL&region=NAME, and put the credentials in "
      "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
}

std::string WithoutPassword(std::string_view text) {
  std::size_t cut = text.find("password=");
  if (const std::size_t url = text.find("://"); text.find('@', url) != std::string_view::npos)
    cut = std::min(cut, url + std::string_view("://").size());
  return fmt::format("{}{}", text.substr(0, cut), cut == std::string_view::npos ? "" : "...");
}

std::string SettingsReference() {
  std::string table = "| Flag | Variable | YAML key | Default | Meaning |\n|---|---|---|---|---|\n";
  for (const Setting& setting : kSettings) {
    table += fmt::format(
        "| `--{0}{1}{2}` | `{3}` | `{0}` | {4} | {5} |\n", setting.name,
        setting.is_switch() ? "" : " ", setting.value_name, setting.variable(),
        setting.default_value.empty() ? "Unset" : fmt::format("`{}`", setting.default_value),
        setting.help);
  }
  return table;
}

}  // namespace tidings
