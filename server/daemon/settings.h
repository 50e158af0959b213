// The daemon's settings. One table yields the flags, the variables, the YAML keys and the
// reference.
#pragma once

#include <chrono>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "net/ip_address.h"

namespace tidings {

struct Settings {
  bool has_tls() const { return !tls_cert.empty(); }
  bool requires_login() const { return !admin_key.empty(); }
  bool is_clustered() const { return !store.empty(); }

  std::string data_dir;  // Not used in a cluster.
  std::string store;     // It may hold a password.
  std::string blob_store;
  std::string peer_host;  // Empty for `host`.
  std::uint16_t peer_port = 0;
  std::string advertise_host;
  std::chrono::seconds lease{};
  std::uint64_t max_stored_bytes = 0;
  std::string backup_dir;
  std::chrono::seconds backup_interval{};
  int backups_kept = 0;
  std::uint64_t memory_bytes = 0;
  std::string seed;
  std::string keyring;
  std::string region;
  std::string destinations;
  std::string host;
  std::uint16_t port = 0;
  std::string tls_cert;
  std::string tls_key;
  bool dev = false;
  bool insecure = false;
  std::string admin_key;
  std::string audit_log;
  std::string log_level;
  bool logs_json = false;
  int threads = 0;
  std::vector<net::IpNetwork> push_networks;
  std::string push_ca_file;
  std::string oidc_issuer;
  std::map<std::string_view, std::string> given;  // As they were written, by Setting::name.
};

struct Setting {
  std::string variable() const;  // Such as TIDINGS_DATA_DIR.
  bool is_switch() const { return value_name.empty(); }

  std::string_view name;        // The flag without its dashes, and the YAML key.
  std::string_view value_name;  // Such as DIR.
  std::string_view default_value;
  std::string_view help;
  // An error's text continues the setting's name and value.
  absl::Status (*set)(const std::string& value, Settings& settings);
};

std::span<const Setting> SettingsTable();

Settings DefaultSettings();

// An error names `source`, where the value was found.
absl::Status ApplySetting(const Setting& setting, const std::string& value, std::string_view source,
                          Settings& settings);

// An error's text continues the name of what was given, and does not repeat the URL.
absl::Status CheckStoreUrl(const std::string& url);
absl::Status CheckBlobStoreUrl(const std::string& url);

// `text`, cut short before anything that may be the password of a URL or a connection string.
std::string WithoutPassword(std::string_view text);

// The table in Markdown.
std::string SettingsReference();

}  // namespace tidings
