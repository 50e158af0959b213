#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "core/runtime.h"

namespace tidings {

// Makes changes to one name take turns, each seeing the last one's durable result. Thread-safe.
class NameLocks {
 public:
  // The turn ends when the last copy is destroyed.
  using Turn = std::shared_ptr<void>;

  explicit NameLocks(std::shared_ptr<Strand> strand) : strand_(std::move(strand)) {}

  // Runs `task` at once if the name is free, and otherwise later, on the strand.
  void Lock(const std::string& name, Callback<Turn> task);

 private:
  Turn MakeTurn(const std::string& name);
  void PassOn(const std::string& name);

  const std::shared_ptr<Strand> strand_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::deque<Callback<Turn>>> waiting_;  // For each locked name.
};

}  // namespace tidings
