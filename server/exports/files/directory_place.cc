#include "server/exports/files/directory_place.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <span>
#include <utility>
#include <vector>

#include "core/file_handle.h"
#include "server/exports/files/errno_error.h"
#include "server/exports/files/random_bytes.h"

namespace tidings {
namespace {

constexpr const char* kDraftsFolder = ".tidings-drafts";
constexpr const char* kWriteAction = "write to the bucket's directory";

// Less the umask.
constexpr mode_t kExportFileMode = 0664;
constexpr mode_t kExportFolderMode = 0775;

// The disk is set to work this often, so that the last sync has little to wait for.
constexpr off_t kWriteBackBytes = 4 << 20;

// What lies this far back has mostly reached the disk.
constexpr off_t kCachedBytes = 16 << 20;

enum class IfMissing : std::uint8_t { kStop, kCreate };

// Opens the folder that the last of `parts` belongs in, or with kStop the nearest that exists.
absl::StatusOr<FileHandle> OpenFolderOf(const std::string& root, std::span<const std::string> parts,
                                        IfMissing if_missing) {
  constexpr int kFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
  FileHandle folder(open(root.c_str(), kFlags));
  if (!folder) return ErrnoError("open the bucket's directory");
  for (const std::string& part : parts.first(parts.size() - 1)) {
    // A folder that is there may be another writer's, and not yet durable.
    if (if_missing == IfMissing::kCreate &&
        ((mkdirat(folder.get(), part.c_str(), kExportFolderMode) != 0 && errno != EEXIST) ||
         fsync(folder.get()) != 0))
      return ErrnoError("make a folder in the bucket's directory");
    FileHandle inner(openat(folder.get(), part.c_str(), kFlags | O_NOFOLLOW));
    if (!inner && errno == ENOENT && if_missing == IfMissing::kStop) break;
    if (!inner && (errno == ENOTDIR || errno == ELOOP)) {
      return absl::PermissionDeniedError(fmt::format(
          "{} in the bucket is a file or a symbolic link; use a folder there, or another prefix",
          Quoted(part)));
    }
    if (!inner) return ErrnoError("open a folder in the bucket's directory");
    folder = std::move(inner);
  }
  return folder;
}

absl::StatusOr<FileHandle> OpenDraftsFolder(const std::string& root) {
  const std::string parts[] = {kDraftsFolder, ""};
  return OpenFolderOf(root, parts, IfMissing::kCreate);
}

class DirectoryDraft final : public FileDraft {
 public:
  DirectoryDraft(const std::string& root, const std::string& name)
      : root_(root), parts_(absl::StrSplit(name, '/')) {}

  ~DirectoryDraft() override {
    file_ = {};  // First, since NFS renames an open file in place of removing it.
    if (drafts_) unlinkat(drafts_.get(), source_.c_str(), 0);
  }

  absl::Status Open() {
    TIDINGS_ASSIGN_OR_RETURN(const FileHandle folder,
                             OpenFolderOf(root_, parts_, IfMissing::kStop));
    file_ =
        FileHandle(openat(folder.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, kExportFileMode));
    if (!file_ && errno != EOPNOTSUPP) return ErrnoError(kWriteAction);
    source_ = fmt::format("/proc/self/fd/{}", file_.get());
    return file_ && access(source_.c_str(), F_OK) == 0 ? absl::OkStatus() : OpenNamed();
  }

  absl::Status Append(std::string_view bytes) override {
    if (!file_.Write(bytes)) return ErrnoError(kWriteAction);
    size_ += std::ssize(bytes);
    if (size_ - written_back_ >= kWriteBackBytes) {
      sync_file_range(file_.get(), written_back_, size_ - written_back_, SYNC_FILE_RANGE_WRITE);
      if (written_back_ > kCachedBytes) Uncache(written_back_ - kCachedBytes);
      written_back_ = size_;
    }
    return absl::OkStatus();
  }

  // The folder is looked up again, as it may have been moved or replaced meanwhile. The second sync
  // of the file is for its count of links.
  absl::Status Publish() override {
    if (fsync(file_.get()) != 0) return ErrnoError(kWriteAction);
    TIDINGS_ASSIGN_OR_RETURN(const FileHandle folder,
                             OpenFolderOf(root_, parts_, IfMissing::kCreate));
    if (!GiveName(folder) || fsync(file_.get()) != 0 || fsync(folder.get()) != 0)
      return ErrnoError("put a file into the bucket's directory");
    if (written_back_ > 0) Uncache(size_);
    return absl::OkStatus();
  }

 private:
  // A large export would push the broker's own files out of the kernel's cache.
  void Uncache(off_t end) const { posix_fadvise(file_.get(), 0, end, POSIX_FADV_DONTNEED); }

  // The lock tells Sweep() that the draft is in use.
  absl::Status OpenNamed() {
    TIDINGS_ASSIGN_OR_RETURN(drafts_, OpenDraftsFolder(root_));
    source_ = fmt::format(".{:016x}", RandomBytes<std::uint64_t>());
    file_ = FileHandle(openat(drafts_.get(), source_.c_str(),
                              O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kExportFileMode));
    if (!file_) return ErrnoError(kWriteAction);
    flock(file_.get(), LOCK_EX | LOCK_NB);
    return absl::OkStatus();
  }

  // None of these calls replaces a file. Some file systems lack the second, and some the third.
  bool GiveName(const FileHandle& folder) const {
    const char* name = parts_.back().c_str();
    if (!drafts_)
      return linkat(AT_FDCWD, source_.c_str(), folder.get(), name, AT_SYMLINK_FOLLOW) == 0;
    return renameat2(drafts_.get(), source_.c_str(), folder.get(), name, RENAME_NOREPLACE) == 0 ||
           linkat(drafts_.get(), source_.c_str(), folder.get(), name, 0) == 0;
  }

  const std::string& root_;
  const std::vector<std::string> parts_;
  FileHandle file_;
  FileHandle drafts_;   // Open only if the draft has a name.
  std::string source_;  // Its name there, or else its path in /proc.
  off_t size_ = 0;
  off_t written_back_ = 0;
};

class DirectoryPlace final : public FilePlace {
 public:
  explicit DirectoryPlace(std::string root) : root_(std::move(root)) {}

  absl::Status Check(const std::string& name) override {
    for (const absl::string_view part : absl::StrSplit(name, '/')) {
      if (part.size() > NAME_MAX) {
        return InvalidArgument(
            "cloud_storage_config makes file names with {} bytes between slashes; this bucket "
            "takes at most {}",
            part.size(), NAME_MAX);
      }
      if (part == kDraftsFolder)
        return InvalidArgument("the folder name {} is reserved; use another", kDraftsFolder);
    }
    // A byte is written to find a full disk.
    TIDINGS_ASSIGN_OR_RETURN(const std::unique_ptr<FileDraft> draft, Begin(name));
    return draft->Append("\n");
  }

  absl::StatusOr<std::unique_ptr<FileDraft>> Begin(const std::string& name) override {
    auto draft = std::make_unique<DirectoryDraft>(root_, name);
    TIDINGS_RETURN_IF_ERROR(draft->Open());
    return draft;
  }

  // A lock is not proof enough: some mounts show none of another machine's.
  void Sweep(const FileNameFormat&, WallTime abandoned_before) override {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::path path = fs::path(root_) / kDraftsFolder;
    if (!fs::is_directory(path, error)) return;
    const absl::StatusOr<FileHandle> drafts = OpenDraftsFolder(root_);
    if (!drafts.ok()) return;
    for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      const fs::path name = entry->path().filename();
      const FileHandle file(
          openat(drafts->get(), name.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
      struct stat facts{};
      if (file && fstat(file.get(), &facts) == 0 &&
          WallTime(std::chrono::seconds(facts.st_mtime)) < abandoned_before &&
          flock(file.get(), LOCK_EX | LOCK_NB) == 0)
        unlinkat(drafts->get(), name.c_str(), 0);
    }
  }

 private:
  const std::string root_;
};

}  // namespace

std::unique_ptr<FilePlace> MakeDirectoryPlace(std::string root) {
  return std::make_unique<DirectoryPlace>(std::move(root));
}

}  // namespace tidings
