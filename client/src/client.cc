#include "tidings/client.h"

#include <utility>

#include "client/src/connection.h"

namespace tidings::inline client_v1 {

Client::Client(ClientOptions options)
    : connection_(std::make_shared<Connection>(std::move(options))) {}

const ClientOptions& Client::options() const { return connection_->options(); }

}  // namespace tidings::inline client_v1
