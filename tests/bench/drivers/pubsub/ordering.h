#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tests/bench/drivers/load/fail.h"

namespace tidings::bench::pubsub {

// Gives each publish request the next ordering key in turn. Immutable.
class OrderingKeys {
 public:
  OrderingKeys(std::uint64_t keys, std::uint64_t batch) : batch_(batch) {
    for (std::uint64_t key = 0; key < keys; ++key) names_.push_back(fmt::format("key{}", key));
  }

  std::uint64_t size() const { return names_.size(); }
  std::uint64_t KeyOf(std::uint64_t sequence) const { return sequence / batch_ % size(); }
  const std::string& NameOf(std::uint64_t key) const { return names_[key]; }

  // How many messages of the same key precede `sequence`.
  std::uint64_t PlaceInKey(std::uint64_t sequence) const {
    return sequence / batch_ / size() * batch_ + sequence % batch_;
  }

 private:
  std::uint64_t batch_;
  std::vector<std::string> names_;
};

// Fails the run unless one subscription receives each key's messages in order.
class OrderCheck {
 public:
  explicit OrderCheck(const OrderingKeys& keys) : keys_(keys), received_(keys.size()) {}

  void Receive(std::uint64_t sequence, std::string_view key_name) {
    const std::uint64_t key = keys_.KeyOf(sequence);
    if (key_name != keys_.NameOf(key)) Fail("message {} has the wrong ordering key", sequence);
    if (keys_.PlaceInKey(sequence) != received_[key]++) {
      Fail("message {} is out of order", sequence);
    }
  }

 private:
  const OrderingKeys& keys_;
  std::vector<std::uint64_t> received_;  // By key.
};

}  // namespace tidings::bench::pubsub
