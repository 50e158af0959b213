#include "server/access/audit_log.h"

#include <absl/strings/escaping.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "core/files.h"
#include "core/utc_text.h"

namespace tidings {
namespace {

constexpr std::size_t kAuditFileBytes = 100 << 20;
constexpr std::size_t kOlderAuditFiles = 9;

// Lines for refusals, a minute.
constexpr int kLinesPerAccount = 600;
constexpr int kLinesPerAddress = 20;
constexpr int kLinesForAllAddresses = 60;

// A request's text may be of any length, and need be neither UTF-8 nor safe on a terminal.
std::string Printable(std::string_view text, std::size_t max_bytes) {
  text = text.substr(0, max_bytes);
  const bool plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  return plain ? std::string(text) : absl::CHexEscape(ToAbsl(text));
}

boost::json::object AuditLineAt(WallTime time) { return {{"time", UtcTextWithMicros(time)}}; }

absl::StatusOr<spdlog::sink_ptr> OpenAuditFile(const std::filesystem::path& path) {
  std::error_code error;
  if (const auto found = std::filesystem::symlink_status(path, error);
      std::filesystem::exists(found) && !std::filesystem::is_regular_file(found)) {
    return InvalidArgument(
        "the audit log {} is not a regular file; name one, or none for standard error",
        Quoted(path.string()));
  }
  spdlog::file_event_handlers handlers;
  handlers.after_open = [](const spdlog::filename_t&, std::FILE* file) {
    fchmod(fileno(file), kOwnerOnly);
  };
  try {
    return std::make_shared<spdlog::sinks::rotating_file_sink_mt>(
        path.string(), kAuditFileBytes, kOlderAuditFiles, /*rotate_on_open=*/false, handlers);
  } catch (const spdlog::spdlog_ex& failure) {
    return FailedPrecondition("cannot open the audit log: {}", Quoted(failure.what()));
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<spdlog::logger>> AuditLog::Open(const std::filesystem::path& path) {
  spdlog::sink_ptr sink = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  if (!path.empty()) {
    TIDINGS_ASSIGN_OR_RETURN(sink, OpenAuditFile(path));
  }
  auto logger = std::make_shared<spdlog::logger>("audit", std::move(sink));
  logger->set_pattern("%v");
  logger->flush_on(spdlog::level::info);
  return logger;
}

AuditLog::AuditLog(Runtime& runtime, std::shared_ptr<spdlog::logger> output)
    : runtime_(runtime),
      output_(std::move(output)),
      strand_(runtime.MakeStrand()),
      minute_(strand_->MakeTimer([this] { EndMinute(); })) {}

void AuditLog::RecordCall(const Event& event, const absl::Status& outcome) {
  Write(event, outcome.code(), "");
}

void AuditLog::RecordRefusal(const Event& event, const absl::Status& refusal) {
  if (TakeLine(event)) Write(event, refusal.code(), MessageOf(refusal));
}

bool AuditLog::TakeLine(const Event& event) {
  const bool anonymous = event.login == nullptr;
  const std::string_view caller = anonymous ? event.peer : event.login->email;
  const std::lock_guard lock(mutex_);
  if (lines_.empty()) {
    strand_->Post([this] { minute_->FireBy(runtime_.now().instant + std::chrono::minutes(1)); });
  }
  if ((anonymous && anonymous_lines_ == kLinesForAllAddresses) ||
      lines_[ToAbsl(caller)] == (anonymous ? kLinesPerAddress : kLinesPerAccount)) {
    ++omitted_;
    return false;
  }
  ++lines_[ToAbsl(caller)];
  if (anonymous) ++anonymous_lines_;
  return true;
}

void AuditLog::EndMinute() {
  const std::lock_guard lock(mutex_);
  lines_.clear();
  anonymous_lines_ = 0;
  if (omitted_ == 0) return;
  boost::json::object line = AuditLineAt(runtime_.now().wall);
  line["omitted_refusals"] = std::exchange(omitted_, 0);
  output_->info("{}", boost::json::serialize(line));
}

void AuditLog::Write(const Event& event, absl::StatusCode outcome, std::string_view reason) {
  constexpr std::size_t kMaxFieldBytes = 1000;
  constexpr std::size_t kMaxDetailBytes = 64 << 10;
  boost::json::object line = AuditLineAt(runtime_.now().wall);
  if (const Login* login = event.login != nullptr ? event.login : event.lapsed) {
    line["account"] = login->email;
    line["credential"] = login->credential_id;
  }
  line["peer"] = event.peer;
  line["method"] = event.method;
  if (!event.resource.empty()) line["resource"] = Printable(event.resource, kMaxFieldBytes);
  line["outcome"] = absl::StatusCodeToString(outcome);
  if (!reason.empty()) line["reason"] = Printable(reason, kMaxFieldBytes);
  if (outcome == absl::StatusCode::kOk && !event.detail.empty())
    line["detail"] = Printable(event.detail, kMaxDetailBytes);
  output_->info("{}", boost::json::serialize(line));
}

}  // namespace tidings
