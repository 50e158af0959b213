#include "server/schema/misfit.h"

#include "server/schema/limits.h"

namespace tidings {

bool Misfit::BecauseTooDeep() { return Because("nests deeper than {} levels", kMaxMessageNesting); }

bool Misfit::InField(std::string_view name) {
  path_ = fmt::format(".{}{}", name, path_);
  return false;
}

bool Misfit::AtIndex(std::size_t index) {
  path_ = fmt::format("[{}]{}", index, path_);
  return false;
}

absl::Status Misfit::ToStatus(std::string_view root) const {
  // An error travels in a header, where clients allow only a few kilobytes.
  constexpr std::size_t kEndBytes = 200;
  if (path_.size() <= 2 * kEndBytes) return InvalidArgument("{}{}: {}", root, path_, cause_);
  return InvalidArgument("{}{} ... {}: {}", root, path_.substr(0, kEndBytes),
                         path_.substr(path_.size() - kEndBytes), cause_);
}

}  // namespace tidings
