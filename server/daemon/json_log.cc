#include "server/daemon/json_log.h"

#include <absl/strings/escaping.h>

#include <string>
#include <string_view>

#include "core/abseil.h"
#include "core/json_string.h"
#include "core/utc_text.h"
#include "core/utf8.h"

namespace tidings {
namespace {

using LogEntry = spdlog::details::log_msg;

// Text that is not UTF-8, such as a path, would make the line no JSON, so its bytes are spelled
// out.
std::string JsonStringOf(std::string_view text) {
  return IsUtf8(text) ? JsonString(text) : JsonString(absl::CHexEscape(ToAbsl(text)));
}

std::string LineOfLog(const LogEntry& entry, std::string_view text) {
  return fmt::format(R"({{"time":"{}","level":"{}","message":{}}})",
                     UtcTextWithMicros(std::chrono::floor<Duration>(entry.time)),
                     spdlog::level::to_string_view(entry.level), JsonStringOf(text));
}

std::string LineOfAudit(const LogEntry& /*entry*/, std::string_view object) {
  return fmt::format(R"({{"level":"info","message":"audit",{})", object.substr(1));
}

template <auto MakeLine>
class LineFormatter final : public spdlog::formatter {
 public:
  void format(const LogEntry& entry, spdlog::memory_buf_t& output) override {
    output.append(MakeLine(entry, {entry.payload.data(), entry.payload.size()}) + "\n");
  }

  std::unique_ptr<formatter> clone() const override { return std::make_unique<LineFormatter>(); }
};

}  // namespace

std::unique_ptr<spdlog::formatter> JsonLogFormatter() {
  return std::make_unique<LineFormatter<LineOfLog>>();
}

std::unique_ptr<spdlog::formatter> JsonAuditFormatter() {
  return std::make_unique<LineFormatter<LineOfAudit>>();
}

}  // namespace tidings
