#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

namespace tidings::simulation {

// The story of one seed, up to its first violation.
class Report {
 public:
  explicit Report(bool prints_trace) : prints_trace_(prints_trace) {}

  bool tracing() const { return prints_trace_ && passed(); }
  bool passed() const { return violation_.empty(); }
  const std::string& violation() const { return violation_; }

  template <typename... Args>
  void Note(fmt::format_string<Args...> format, Args&&... args) const {
    if (tracing()) fmt::print("{}\n", fmt::format(format, std::forward<Args>(args)...));
  }

  // It does not throw, since answers also come from destructors. Returns `holds`.
  template <typename... Args>
  bool Require(bool holds, std::string_view rule, fmt::format_string<Args...> format,
               Args&&... args) {
    if (!holds && passed()) {
      violation_ = fmt::format("{}: {}", rule, fmt::format(format, std::forward<Args>(args)...));
    }
    return holds;
  }

 private:
  const bool prints_trace_;
  std::string violation_;
};

}  // namespace tidings::simulation
