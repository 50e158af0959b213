#pragma once

#include <string_view>
#include <vector>

#include "core/attribute.h"
#include "server/delivery/selection.h"

namespace tidings {

// One message of a delivery, taken apart. It views its batch, which `data` keeps alive.
struct SinkMessage {
  static SinkMessage At(const SelectedRun& run, Sequence sequence);

  MessageId id = 0;
  WallTime publish_time;
  Bytes data;
  std::vector<Attribute> attributes;  // No key repeats.
  std::string_view ordering_key;
  int attempt = 1;
};

}  // namespace tidings
