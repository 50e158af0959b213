#pragma once

#include <memory>
#include <string>

namespace tidings {

// Passes TCP connections on to a port on loopback, and fails as a network can. Thread-safe.
class Relay {
 public:
  explicit Relay(int target_port);
  ~Relay();

  int port() const;

  // The next client to send `text` is disconnected. What it has sent is kept back, or else passed
  // on. Either way the server sees no end of its connection.
  void DropClientThatSends(std::string text, bool keeps_back);

  // Passes on what was kept back.
  void DeliverLate();

  // While it is silent, connections stay open and carry nothing. They never recover.
  void SetSilent(bool is_silent);

  // While it refuses, connections are closed as soon as they carry anything.
  void SetRefusing(bool is_refusing);

 private:
  class Engine;
  const std::unique_ptr<Engine> engine_;
};

}  // namespace tidings
