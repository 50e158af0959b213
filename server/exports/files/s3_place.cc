#include "server/exports/files/s3_place.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <utility>

#include "core/file_handle.h"
#include "net/s3_client.h"
#include "server/exports/files/errno_error.h"

namespace tidings {
namespace {

// An upload may have 10,000 parts, and the largest file takes 640.
constexpr std::size_t kPartBytes = 16 << 20;

constexpr const char* kSpoolAction = "use the broker's folder for temporary files";

absl::StatusOr<FileHandle> OpenSpool() {
  const char* folder = std::getenv("TMPDIR");
  std::string path =
      fmt::format("{}/tidings-XXXXXX", folder != nullptr && *folder != '\0' ? folder : "/tmp");
  FileHandle spool(mkostemp(path.data(), O_CLOEXEC));
  if (!spool || unlink(path.c_str()) != 0) return ErrnoError(kSpoolAction);
  return spool;
}

class S3Draft final : public FileDraft {
 public:
  S3Draft(net::S3Client& client, std::string key, std::string_view content_type, FileHandle spool)
      : client_(client),
        key_(std::move(key)),
        content_type_(content_type),
        spool_(std::move(spool)) {}

  ~S3Draft() override {
    if (upload_) client_.Abort(*upload_).IgnoreError();  // Or else Sweep() will.
  }

  absl::Status Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      if (spooled_ == kPartBytes) TIDINGS_RETURN_IF_ERROR(SendPart());
      const std::string_view fitting = bytes.substr(0, kPartBytes - spooled_);
      if (!spool_.Write(fitting)) return ErrnoError(kSpoolAction);
      spooled_ += fitting.size();
      bytes.remove_prefix(fitting.size());
    }
    return absl::OkStatus();
  }

  // Requires that something was appended.
  absl::Status Publish() override {
    if (!upload_)
      return Drain([&](std::string_view body) { return client_.Put(key_, content_type_, body); });
    TIDINGS_RETURN_IF_ERROR(SendPart());
    TIDINGS_RETURN_IF_ERROR(client_.Complete(*upload_));
    upload_.reset();
    return absl::OkStatus();
  }

 private:
  absl::Status SendPart() {
    if (!upload_) {
      TIDINGS_ASSIGN_OR_RETURN(upload_, client_.BeginUpload(key_, content_type_));
    }
    return Drain([&](std::string_view body) { return client_.AddPart(*upload_, body); });
  }

  // Gives `send` what is in the spool, which then starts over.
  absl::Status Drain(const auto& send) {
    const std::size_t size = std::exchange(spooled_, 0);
    if (lseek(spool_.get(), 0, SEEK_SET) != 0) return ErrnoError(kSpoolAction);
    void* mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, spool_.get(), 0);
    if (mapped == MAP_FAILED) return ErrnoError(kSpoolAction);
    const absl::Cleanup unmap = [&] { munmap(mapped, size); };
    return send({static_cast<const char*>(mapped), size});
  }

  net::S3Client& client_;
  const std::string key_;
  const std::string_view content_type_;
  const FileHandle spool_;
  std::size_t spooled_ = 0;
  std::optional<net::S3Client::Upload> upload_;
};

class S3Place final : public FilePlace {
 public:
  S3Place(net::S3Location location, std::string content_type)
      : client_(std::move(location)), content_type_(std::move(content_type)) {}

  // Beginning an upload takes the same right as writing an object, and shows readers nothing.
  absl::Status Check(const std::string& name) override {
    TIDINGS_RETURN_IF_ERROR(OpenSpool().status());
    TIDINGS_ASSIGN_OR_RETURN(const auto upload, client_.BeginUpload(name, content_type_));
    client_.Abort(upload).IgnoreError();
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<FileDraft>> Begin(const std::string& name) override {
    TIDINGS_ASSIGN_OR_RETURN(FileHandle spool, OpenSpool());
    return std::make_unique<S3Draft>(client_, name, content_type_, std::move(spool));
  }

  void Sweep(const FileNameFormat& names, WallTime abandoned_before) override {
    const auto uploads = client_.ListUploads(names.prefix());
    if (!uploads.ok()) return;
    for (const net::S3Client::Upload& upload : *uploads) {
      const std::optional<WallTime> start = names.StartOf(upload.key);
      if (start && *start < abandoned_before && !client_.Abort(upload).ok()) return;
    }
  }

 private:
  net::S3Client client_;
  const std::string content_type_;
};

}  // namespace

std::unique_ptr<FilePlace> MakeS3Place(net::S3Location location, std::string content_type) {
  return std::make_unique<S3Place>(std::move(location), std::move(content_type));
}

}  // namespace tidings
