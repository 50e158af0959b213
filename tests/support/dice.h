#pragma once

#include <cstdint>
#include <random>
#include <string>

namespace tidings {

// Chance that replays from a seed, with any standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t Below(std::uint64_t limit) { return engine_() % limit; }
  bool OneIn(std::uint64_t count) { return Below(count) == 0; }

  // From 1 to 2^`bits`, with every order of magnitude about as likely.
  std::uint64_t Magnitude(std::uint64_t bits) {
    return 1 + Below(std::uint64_t{1} << Below(bits + 1));
  }

  std::string Noise(std::size_t size) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(engine_());
    return bytes;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace tidings
