#include "server/maintenance/findings.h"

#include <fmt/core.h>

namespace tidings {
namespace {

std::string Section(std::string_view heading, const std::vector<std::string>& lines) {
  if (lines.empty()) return "";
  std::string text = fmt::format("{}:\n", heading);
  for (const std::string& line : lines) text += fmt::format("  {}\n", line);
  return text;
}

}  // namespace

std::string ToText(const Findings& findings) {
  const bool is_harmless = !findings.faults.empty() && findings.losses.empty();
  return fmt::format("{}{}{}Readable: topics {}, subscriptions {}, messages {}.\n",
                     Section("Damage", findings.faults), Section("Affected", findings.losses),
                     is_harmless ? "No resource, message or ack is affected.\n" : "",
                     findings.topics, findings.subscriptions, findings.messages);
}

}  // namespace tidings
