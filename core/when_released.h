#pragma once

#include <memory>

#include "core/callback.h"

namespace tidings {

// A token, never null, to copy into each part of some work. `task` runs wherever the last copy is
// destroyed.
inline std::shared_ptr<void> WhenReleased(Task task) {
  const auto kept = std::make_shared<Task>(std::move(task));
  return {kept.get(), [kept](void*) { (*kept)(); }};
}

}  // namespace tidings
