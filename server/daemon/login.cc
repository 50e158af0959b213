#include "server/daemon/login.h"

#include <absl/strings/match.h>
#include <spdlog/spdlog.h>

#include "core/files.h"
#include "server/auth/key_file.h"
#include "server/daemon/json_log.h"

namespace tidings {
namespace {

absl::StatusOr<PublicKey> ReadAdminKey(const std::string& path) {
  TIDINGS_ASSIGN_OR_RETURN(const std::string pem, ReadSmallFile(path));
  absl::StatusOr<PublicKey> key = PublicKey::FromPem(pem);
  if (key.ok()) return key;
  return InvalidArgument("the admin-key {} {}", Quoted(path), MessageOf(key.status()));
}

// The Host header would not do: whoever replays a token that was meant for another service sets it.
IsOwnHost OwnHosts(const Settings& settings, const tls::LiveCertificate* certificate) {
  if (certificate != nullptr) return std::bind_front(&tls::LiveCertificate::Covers, certificate);
  return [own = settings.host](std::string_view host) {
    return host == "localhost" || host == "127.0.0.1" || host == "::1" ||
           absl::EqualsIgnoreCase(ToAbsl(host), own);
  };
}

absl::Status ReplaceAdminKey(const Settings& settings, const Arguments& arguments) {
  if (!settings.requires_login())
    return InvalidArgument("admin-key is not set; name the public key's file, or pass --config");
  // That keeps a slip in the setting from overwriting some other file.
  if (std::error_code error; std::filesystem::exists(settings.admin_key, error))
    TIDINGS_RETURN_IF_ERROR(ReadAdminKey(settings.admin_key).status());
  const std::string output = arguments.Last("--output");
  TIDINGS_RETURN_IF_ERROR(CheckBrokerUrl(arguments.Last("--url"), "--url"));
  TIDINGS_ASSIGN_OR_RETURN(const AdminKey key, MakeAdminKey(arguments.Last("--url")));
  TIDINGS_RETURN_IF_ERROR(CreateFile(output, key.key_file, kOwnerOnly));
  TIDINGS_RETURN_IF_ERROR(ReplaceFile(settings.admin_key, key.public_pem, kReadableByAll));
  fmt::print(
      "Wrote the key file {}, and its public key to {}.\nFrom the broker's next start, it is the "
      "only key of {}.\n",
      Quoted(output), Quoted(settings.admin_key), kAdminEmail);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Gatekeeper>> MakeGatekeeper(
    const Settings& settings, Broker& broker, Runtime& runtime,
    const tls::LiveCertificate* certificate) {
  if (!settings.requires_login()) {
    if (settings.audit_log.empty()) return nullptr;
    return InvalidArgument("audit-log needs a login, to know who calls; set admin-key too");
  }
  TIDINGS_ASSIGN_OR_RETURN(PublicKey admin_key, ReadAdminKey(settings.admin_key));
  TIDINGS_ASSIGN_OR_RETURN(auto audit_output, AuditLog::Open(settings.audit_log));
  if (settings.logs_json && settings.audit_log.empty())
    audit_output->set_formatter(JsonAuditFormatter());
  return std::make_unique<Gatekeeper>(broker, runtime, std::move(admin_key),
                                      OwnHosts(settings, certificate), std::move(audit_output));
}

absl::Status KeepLogin(const Settings& settings, Vault& vault) {
  if (settings.requires_login()) return vault.NoteLogin();
  TIDINGS_ASSIGN_OR_RETURN(const bool has_had_login, vault.HasHadLogin());
  if (!has_had_login) return absl::OkStatus();
  if (!settings.insecure) {
    return FailedPrecondition(
        "the stored data has been served with a login, and without one every caller could do "
        "everything; pass the broker's --config, or --admin-key, or --insecure to serve it with "
        "none");
  }
  spdlog::warn("Serving with no login stored data that has had one (--insecure)");
  return absl::OkStatus();
}

Subcommand AdminKeyCommand() {
  return {"admin-key",
          "Make a new admin key, in place of the one that the setting admin-key names.",
          {{"--output", "FILE", "The new key file, which the admin keeps.", true},
           {"--url", "URL", "How the admin reaches the broker, as https://HOST:PORT.", true}},
          ReplaceAdminKey};
}

}  // namespace tidings
