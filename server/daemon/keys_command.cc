#include "server/daemon/keys_command.h"

#include "server/keys/keyring_file.h"
#include "server/keys/keyring_text.h"

namespace tidings {
namespace {

constexpr Subcommand::Option kKeyArgument{
    "key", "NAME", "The key's full name, or its last part if no other key has that.", true};

absl::Status CheckHasKeyring(const Settings& settings) {
  if (!settings.keyring.empty()) return CheckPlaceOfKeyring(settings);
  return InvalidArgument("name the keyring, with --keyring or in the --config file");
}

absl::StatusOr<std::string> FullNameIn(const Keyring& keyring, const std::string& given) {
  std::vector<std::string> found;
  for (const auto& [name, key] : keyring.keys) {
    if (name == given || name.ends_with("/cryptoKeys/" + given)) found.push_back(name);
  }
  if (found.size() == 1) return found.front();
  return InvalidArgument("the keyring has {} called {}; give a name from `tidingsd keys list`",
                         found.empty() ? "no key" : "several keys", Quoted(given));
}

// Changes the keyring, and returns what to tell the operator once that is saved.
using KeyringEdit = absl::StatusOr<std::string> (*)(Keyring&, const Arguments&);

auto Editing(KeyringEdit edit, IfNoKeyring if_none = IfNoKeyring::kFail) {
  return [=](const Settings& settings, const Arguments& arguments) {
    TIDINGS_RETURN_IF_ERROR(CheckHasKeyring(settings));
    std::string report;
    TIDINGS_RETURN_IF_ERROR(EditKeyringFile(settings.keyring, if_none, [&](Keyring& keyring) {
      TIDINGS_ASSIGN_OR_RETURN(report, edit(keyring, arguments));
      return absl::OkStatus();
    }));
    fmt::print("{}\n", report);
    if (settings.is_clustered()) fmt::print("Give every broker of the cluster this keyring now.\n");
    return absl::OkStatus();
  };
}

constexpr std::string_view kCopyAdvice =
    "Update your copy of the keyring: without it the messages cannot be read.";

absl::StatusOr<std::string> CreateKey(Keyring& keyring, const Arguments& arguments) {
  const std::string name = arguments.Last("key");
  TIDINGS_RETURN_IF_ERROR(CheckNameForKeyring(name));
  if (!keyring.keys.try_emplace(name, Keyring::Key{.versions = {KeyVersion::Generate(name, 1)}})
           .second)
    return AlreadyExists("the key {} already exists; rotate it, or choose another name",
                         Quoted(name));
  if (arguments.Has("--default")) keyring.default_key = name;
  return fmt::format("Created {}. {}\n{}", name,
                     keyring.default_key == name
                         ? "It covers every topic that names no key."
                         : "It covers the topics that name it in kms_key_name.",
                     kCopyAdvice);
}

absl::StatusOr<std::string> RotateKey(Keyring& keyring, const Arguments& arguments) {
  TIDINGS_ASSIGN_OR_RETURN(const std::string name, FullNameIn(keyring, arguments.Last("key")));
  std::vector<KeyVersion>& versions = keyring.keys[name].versions;
  const std::uint32_t last = versions.back().id.version;
  if (last == UINT32_MAX) return FailedPrecondition("the key has no version left; create another");
  versions.push_back(KeyVersion::Generate(name, last + 1));
  return fmt::format("New messages get version {} of {}.\n{}", last + 1, name, kCopyAdvice);
}

template <bool Enabled>
absl::StatusOr<std::string> SwitchKey(Keyring& keyring, const Arguments& arguments) {
  TIDINGS_ASSIGN_OR_RETURN(const std::string name, FullNameIn(keyring, arguments.Last("key")));
  keyring.keys[name].enabled = Enabled;
  return Enabled ? fmt::format("Enabled {}. Its topics resume.", name)
                 : fmt::format("Disabled {}. Its topics stop, and keep their messages.", name);
}

absl::StatusOr<std::string> ChooseDefaultKey(Keyring& keyring, const Arguments& arguments) {
  if (arguments.Last("key") == "none") {
    keyring.default_key.clear();
    return "Topics that name no key now store new messages in the clear.";
  }
  TIDINGS_ASSIGN_OR_RETURN(keyring.default_key, FullNameIn(keyring, arguments.Last("key")));
  TIDINGS_RETURN_IF_ERROR(keyring.Newest(keyring.default_key).status());
  return fmt::format("{} now covers every topic that names no key.", keyring.default_key);
}

absl::Status ListKeys(const Settings& settings, const Arguments& /*arguments*/) {
  TIDINGS_RETURN_IF_ERROR(CheckHasKeyring(settings));
  TIDINGS_ASSIGN_OR_RETURN(const Keyring keyring, ReadKeyringFile(settings.keyring));
  for (const auto& [name, key] : keyring.keys) {
    fmt::print("{}  {}{}\n", name, key.enabled ? "enabled" : "disabled",
               name == keyring.default_key ? ", default" : "");
    for (const KeyVersion& version : key.versions)
      fmt::print("  version {}  {}\n", version.id.version, version.id.fingerprint);
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Subcommand> KeysCommands() {
  return {
      {"keys create",
       "Add a key to the keyring, which is created if need be.",
       {{"key", "NAME", "As projects/PROJECT/locations/LOCATION/keyRings/RING/cryptoKeys/KEY.",
         true},
        {"--default", "", "Make it the key of every topic that names none."}},
       Editing(CreateKey, IfNoKeyring::kStartEmpty)},
      {"keys rotate",
       "Give a key a new version for new messages. Old ones stay readable.",
       {kKeyArgument},
       Editing(RotateKey)},
      {"keys disable",
       "Stop the topics that use a key. They lose nothing.",
       {kKeyArgument},
       Editing(SwitchKey<false>)},
      {"keys enable", "Let a key's topics resume.", {kKeyArgument}, Editing(SwitchKey<true>)},
      {"keys default",
       "Choose the key of every topic that names none, or \"none\".",
       {kKeyArgument},
       Editing(ChooseDefaultKey)},
      {"keys list", "Show the keys and their versions, without secrets.", {}, ListKeys},
  };
}

absl::Status CheckPlaceOfKeyring(const Settings& settings) {
  if (settings.keyring.empty() || settings.is_clustered()) return absl::OkStatus();
  TIDINGS_RETURN_IF_ERROR(
      CheckKeyringOutside(settings.keyring, settings.data_dir, "data directory"));
  if (settings.backup_dir.empty()) return absl::OkStatus();
  return CheckKeyringOutside(settings.keyring, settings.backup_dir, "backup directory");
}

}  // namespace tidings
