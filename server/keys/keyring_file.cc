#include "server/keys/keyring_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "core/file_handle.h"
#include "core/files.h"
#include "core/paths.h"
#include "server/keys/keyring_text.h"

namespace tidings {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFirstKeyName =
    "projects/tidings/locations/global/keyRings/tidings/cryptoKeys/default";
constexpr std::size_t kMaxKeyringBytes = 4 << 20;

absl::Status SystemFault(std::string_view action, const fs::path& path, int error = errno) {
  return FailedPrecondition("cannot {} {}: {}", action, Quoted(path.native()),
                            std::generic_category().message(error));
}

// The directory is what is locked, as the file itself gets replaced.
absl::Status InTurnAt(const fs::path& directory, const std::function<absl::Status()>& work) {
  const FileHandle lock(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock) return SystemFault("open the keyring's directory", directory);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK || std::chrono::steady_clock::now() > deadline)
      return SystemFault("lock the keyring's directory", directory);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return work();
}

}  // namespace

absl::StatusOr<std::string> ReadKeyringText(const fs::path& path) {
  struct stat facts{};
  if (::stat(path.c_str(), &facts) != 0) return SystemFault("read the keyring", path);
  if (!S_ISREG(facts.st_mode))
    return InvalidArgument("the keyring {} is not a file", Quoted(path.native()));
  if ((facts.st_mode & (S_IWGRP | S_IRWXO)) != 0) {
    return FailedPrecondition("the keyring {} is open to other users; run chmod 600 on it",
                              Quoted(path.native()));
  }
  return ReadSmallFile(path, kMaxKeyringBytes);
}

absl::StatusOr<Keyring> ParseKeyringFile(const fs::path& path, std::string text) {
  absl::StatusOr<Keyring> keyring = ParseKeyring(std::move(text));
  if (keyring.ok()) return keyring;
  return InvalidArgument("the keyring {} is broken: {}", Quoted(path.native()),
                         MessageOf(keyring.status()));
}

absl::StatusOr<Keyring> ReadKeyringFile(const fs::path& path) {
  TIDINGS_ASSIGN_OR_RETURN(std::string text, ReadKeyringText(path));
  return ParseKeyringFile(path, std::move(text));
}

absl::Status CreateKeyringFile(const fs::path& path) {
  Keyring keyring{.default_key = kFirstKeyName};
  keyring.keys[kFirstKeyName].versions.push_back(KeyVersion::Generate(kFirstKeyName, 1));
  return CreateFile(path, KeyringText(keyring), kOwnerOnly);
}

absl::Status EditKeyringFile(const fs::path& path, IfNoKeyring if_none,
                             const std::function<absl::Status(Keyring&)>& edit) {
  TIDINGS_ASSIGN_OR_RETURN(const fs::path real, RealPathOf(path));
  return InTurnAt(real.parent_path(), [&]() -> absl::Status {
    Keyring keyring;
    const bool is_new = if_none == IfNoKeyring::kStartEmpty && ::access(real.c_str(), F_OK) != 0;
    if (!is_new) {
      TIDINGS_ASSIGN_OR_RETURN(keyring, ReadKeyringFile(path));
    }
    TIDINGS_RETURN_IF_ERROR(edit(keyring));
    const std::string text = KeyringText(keyring);
    if (text.size() > kMaxKeyringBytes)
      return ResourceExhausted("the keyring would pass 4 MiB; remove versions that nothing needs");
    return is_new ? CreateFile(path, text, kOwnerOnly) : RewriteFile(real, text);
  });
}

absl::Status CheckKeyringOutside(const fs::path& keyring, const fs::path& directory,
                                 std::string_view role) {
  // A link to it counts too: a copy of the directory may follow links.
  for (const fs::path& place : {keyring, (fs::path(".") / keyring).parent_path()}) {
    TIDINGS_ASSIGN_OR_RETURN(const bool is_inside, IsWithin(place, directory));
    if (!is_inside) continue;
    return InvalidArgument(
        "the keyring {} is inside the {} {}, so any copy of that would hold its own keys; keep it "
        "elsewhere",
        Quoted(keyring.native()), role, Quoted(directory.native()));
  }
  return absl::OkStatus();
}

}  // namespace tidings
