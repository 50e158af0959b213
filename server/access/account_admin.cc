#include "server/access/account_admin.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "server/access/static_token.h"
#include "server/auth/key_file.h"
#include "server/auth/sha256.h"
#include "server/broker/record_page.h"
#include "server/resource/durations.h"
#include "server/resource/timestamps.h"

namespace tidings {
namespace {

constexpr std::size_t kMaxDescriptionBytes = 256;
constexpr int kMaxCredentialsPerAccount = 20;
constexpr std::chrono::days kLongestCredentialLifetime{3650};

v1::Credential ShownCredential(const stored::Account::Credential& credential) {
  v1::Credential shown;
  shown.set_id(credential.id());
  shown.set_kind(credential.has_public_key() ? v1::Credential::KEY : v1::Credential::TOKEN);
  *shown.mutable_create_time() = ToTimestamp(FromMicros(credential.create_time()));
  if (credential.has_expire_time())
    *shown.mutable_expire_time() = ToTimestamp(FromMicros(credential.expire_time()));
  return shown;
}

v1::Account ShownAccount(const stored::Resource& resource) {
  const stored::Account& account = resource.account();
  v1::Account shown;
  shown.set_name(account.name());
  shown.set_description(account.description());
  *shown.mutable_create_time() = ToTimestamp(FromMicros(account.create_time()));
  for (const auto& credential : account.credentials())
    *shown.add_credentials() = ShownCredential(credential);
  return shown;
}

Admin::Empty ShowNothing(const stored::Resource& /*account*/) { return {}; }

absl::Status CheckStoredAccountName(const std::string& name, std::string_view field) {
  TIDINGS_RETURN_IF_ERROR(CheckName(ResourceKind::kAccount, name, field));
  if (IdOf(name) != kAdminEmail) return absl::OkStatus();
  return InvalidArgument(
      "{} stands for the key in the broker's admin-key setting, and has no other; use another name",
      kAdminEmail);
}

}  // namespace

AccountAdmin::AccountAdmin(Broker& broker, const Runtime& runtime)
    : catalog_(broker.catalog()), editor_(broker.editor()), runtime_(runtime) {}

AccountAdmin::~AccountAdmin() = default;

void AccountAdmin::CreateAccount(const v1::CreateAccountRequest& request,
                                 Respond<v1::Account> respond) {
  if (absl::Status syntax = CheckStoredAccountName(request.name(), "name"); !syntax.ok())
    return respond(std::move(syntax));
  if (request.description().size() > kMaxDescriptionBytes) {
    return respond(InvalidArgument("description has {} bytes; use at most {}",
                                   request.description().size(), kMaxDescriptionBytes));
  }
  ResourceEditor::Draft draft;
  stored::Account& account = *draft.resource.mutable_account();
  account.set_name(request.name());
  account.set_description(request.description());
  account.set_create_time(ToMicros(runtime_.now().wall));
  editor_.Create(
      ResourceKind::kAccount, request.name(), [draft] { return draft; },
      AnswerWith(std::move(respond), ShownAccount));
}

absl::StatusOr<v1::Account> AccountAdmin::GetAccount(const v1::AccountRequest& request) const {
  TIDINGS_ASSIGN_OR_RETURN(const RecordPtr record,
                           catalog_.Get(ResourceKind::kAccount, request.name(), "name"));
  return ShownAccount(record->resource);
}

absl::StatusOr<v1::ListAccountsResponse> AccountAdmin::ListAccounts(
    const v1::ListAccountsRequest& request) const {
  return PageOfCollection<v1::ListAccountsResponse>(
      catalog_, kAccountsPrefix, request,
      [](auto& page, const auto& found) { *page.add_accounts() = ShownAccount(found); });
}

void AccountAdmin::DeleteAccount(const v1::AccountRequest& request, Respond<Admin::Empty> respond) {
  if (absl::Status syntax = CheckStoredAccountName(request.name(), "name"); !syntax.ok())
    return respond(std::move(syntax));
  editor_.Delete(ResourceKind::kAccount, request.name(),
                 AnswerWith(std::move(respond), ShowNothing));
}

template <typename Request>
absl::StatusOr<AccountAdmin::Credential> AccountAdmin::DraftCredential(
    const Request& request) const {
  TIDINGS_RETURN_IF_ERROR(CheckStoredAccountName(request.account(), "account"));
  const WallTime now = runtime_.now().wall;
  Credential credential;
  credential.set_create_time(ToMicros(now));
  if (!request.has_lifetime()) return credential;
  TIDINGS_RETURN_IF_ERROR(CheckDuration(request.lifetime(), "lifetime", std::chrono::seconds(1),
                                        kLongestCredentialLifetime));
  credential.set_expire_time(
      ToMicros(now + std::chrono::ceil<Duration>(FromProto(request.lifetime()))));
  return credential;
}

void AccountAdmin::IssueKey(const v1::IssueKeyRequest& request,
                            Respond<v1::IssuedCredential> respond) {
  absl::StatusOr<Credential> draft = DraftCredential(request);
  if (!draft.ok()) return respond(draft.status());
  if (absl::Status syntax = CheckBrokerUrl(request.broker_url(), "broker_url"); !syntax.ok())
    return respond(std::move(syntax));
  std::call_once(key_maker_started_,
                 [this] { key_maker_ = std::make_unique<boost::asio::thread_pool>(1); });
  boost::asio::post(*key_maker_, [this, request, draft = *std::move(draft),
                                  respond = std::move(respond)]() mutable {
    absl::StatusOr<SigningKey> key = SigningKey::Generate();
    if (!key.ok()) return respond(key.status());
    auto complete = [request, key = *std::move(key)](std::uint64_t, Credential& credential) {
      credential.set_id(key.PublicHalf().Id());
      credential.set_public_key(key.PublicHalf().ToDer());
      return KeyFileText(key, IdOf(request.account()), request.broker_url(), request.project_id());
    };
    Issue(request.account(), std::move(draft), std::move(complete), std::move(respond));
  });
}

void AccountAdmin::IssueToken(const v1::IssueTokenRequest& request,
                              Respond<v1::IssuedCredential> respond) {
  absl::StatusOr<Credential> draft = DraftCredential(request);
  if (!draft.ok()) return respond(draft.status());
  const auto complete = [](std::uint64_t account_id, Credential& credential) {
    constexpr std::size_t kIdBytes = 8;
    std::string token = NewStaticToken(account_id);
    credential.set_token_hash(Sha256(token));
    // So that whoever finds a leaked token can tell which to revoke.
    credential.set_id(absl::BytesToHexString(credential.token_hash().substr(0, kIdBytes)));
    return token;
  };
  Issue(request.account(), *std::move(draft), complete, std::move(respond));
}

void AccountAdmin::RevokeCredential(const v1::RevokeCredentialRequest& request,
                                    Respond<Admin::Empty> respond) {
  if (absl::Status syntax = CheckStoredAccountName(request.account(), "account"); !syntax.ok())
    return respond(std::move(syntax));
  auto edit = [id = request.id()](stored::Resource& resource) {
    auto& credentials = *resource.mutable_account()->mutable_credentials();
    const auto found = std::ranges::find(credentials, id, &Credential::id);
    if (found == credentials.end()) {  // The id is not quoted: it may be the secret, by mistake.
      return NotFound("{} has no key or token with that id; describe the account to see its ids",
                      IdOf(NameOf(resource)));
    }
    credentials.erase(found);
    return absl::OkStatus();
  };
  editor_.Update(ResourceKind::kAccount, request.account(), std::move(edit),
                 AnswerWith(std::move(respond), ShowNothing));
}

void AccountAdmin::Stop() { key_maker_.reset(); }

void AccountAdmin::Issue(const std::string& account, Credential credential,
                         absl::AnyInvocable<std::string(std::uint64_t, Credential&)> complete,
                         Respond<v1::IssuedCredential> respond) {
  const auto issued = std::make_shared<v1::IssuedCredential>();
  auto edit = [issued, credential = std::move(credential),
               complete = std::move(complete)](stored::Resource& resource) mutable {
    auto& held = *resource.mutable_account()->mutable_credentials();
    const auto has_expired = [now = credential.create_time()](const Credential& other) {
      return other.has_expire_time() && other.expire_time() <= now;
    };
    held.erase(std::ranges::remove_if(held, has_expired).begin(), held.end());
    if (held.size() >= kMaxCredentialsPerAccount) {
      return ResourceExhausted("{} has {} keys and tokens, the most it may; revoke one first",
                               IdOf(NameOf(resource)), kMaxCredentialsPerAccount);
    }
    issued->set_secret(complete(resource.id(), credential));
    *issued->mutable_credential() = ShownCredential(credential);
    *held.Add() = credential;
    return absl::OkStatus();
  };
  editor_.Update(
      ResourceKind::kAccount, account, std::move(edit),
      AnswerWith(std::move(respond), [issued](const stored::Resource&) { return *issued; }));
}

}  // namespace tidings
