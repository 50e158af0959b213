#pragma once

#include <span>
#include <string_view>

namespace tidings {

// One attribute of a message. It views bytes that someone else owns.
struct Attribute {
  std::string_view key;
  std::string_view value;

  friend bool operator==(const Attribute&, const Attribute&) = default;
};

// Returns the attribute with this key, or null. The wire format lets a key repeat; as in a
// Protobuf map, the last one counts.
inline const Attribute* FindAttribute(std::span<const Attribute> attributes, std::string_view key) {
  const Attribute* last = nullptr;
  for (const Attribute& attribute : attributes) {
    if (attribute.key == key) last = &attribute;
  }
  return last;
}

}  // namespace tidings
