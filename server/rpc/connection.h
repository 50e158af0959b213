#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <memory>
#include <string>

#include "core/asio_runtime.h"

namespace tidings::rpc {

using Socket = boost::asio::ip::tcp::socket::rebind_executor<AsioStrand::Executor>::other;

// One client's connection, in some protocol. Use it only on its strand, which its calls share.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual void Start() = 0;
  virtual void Drain() = 0;  // Closes once the calls under way have ended.
  virtual void Close() = 0;
};

struct Accepted {
  Socket socket;  // Non-blocking, and on `strand`.
  std::shared_ptr<AsioStrand> strand;
  std::string first_bytes;  // Already read from it.
  Task on_closed;
};

using Protocol = std::function<std::shared_ptr<Connection>(Accepted)>;

}  // namespace tidings::rpc
