#pragma once

#include <memory>

#include "core/callback.h"

namespace tidings {

// A token to copy into each part of some work. `task` runs wherever the last copy is destroyed.
inline std::shared_ptr<void> WhenReleased(Task task) {
  return {nullptr, [task = std::make_shared<Task>(std::move(task))](void*) { (*task)(); }};
}

}  // namespace tidings
