#include "tests/bench/drivers/rabbit/client.h"

#include <amqp_tcp_socket.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <string_view>

#include "tests/bench/drivers/load/fail.h"
#include "tests/bench/drivers/rabbit/frames.h"

namespace tidings::bench::rabbit {
namespace {

amqp_bytes_t Bytes(const std::string& text) { return amqp_cstring_bytes(text.c_str()); }

void Require(const void* reply, std::string_view method) {
  if (reply == nullptr) Fail("{} failed", method);
}

}  // namespace

Client::Client(const Options& options) : Connection(options), library_(amqp_new_connection()) {
  // The library closes the descriptor that it is given.
  amqp_tcp_socket_set_sockfd(amqp_tcp_socket_new(library_), dup(descriptor()));
  // The server that the harness starts has the stock, loopback-only guest account.
  const amqp_rpc_reply_t login =
      amqp_login(library_, "/", /*channel_max=*/0, kMaxFrameBytes, /*heartbeat=*/0,
                 AMQP_SASL_METHOD_PLAIN, "guest", "guest");
  if (login.reply_type != AMQP_RESPONSE_NORMAL) Fail("AMQP login failed");
  Require(amqp_channel_open(library_, kChannel), "channel.open");
}

Client::~Client() { amqp_destroy_connection(library_); }

void Client::DeclareFanoutExchange(const std::string& name) {
  Require(amqp_exchange_declare(library_, kChannel, Bytes(name), amqp_cstring_bytes("fanout"),
                                /*passive=*/0, /*durable=*/1, /*auto_delete=*/0, /*internal=*/0,
                                amqp_empty_table),
          "exchange.declare");
}

void Client::DeclareQuorumQueue(const std::string& name, const std::string& bound_to_exchange) {
  amqp_table_entry_t quorum{
      .key = amqp_cstring_bytes("x-queue-type"),
      .value = {.kind = AMQP_FIELD_KIND_UTF8, .value = {.bytes = amqp_cstring_bytes("quorum")}}};
  Require(amqp_queue_declare(library_, kChannel, Bytes(name), /*passive=*/0, /*durable=*/1,
                             /*exclusive=*/0, /*auto_delete=*/0,
                             {.num_entries = 1, .entries = &quorum}),
          "queue.declare");
  Require(amqp_queue_bind(library_, kChannel, Bytes(name), Bytes(bound_to_exchange),
                          amqp_empty_bytes, amqp_empty_table),
          "queue.bind");
}

void Client::EnableConfirms() {
  Require(amqp_confirm_select(library_, kChannel), "confirm.select");
}

void Client::SetPrefetch(std::uint64_t messages) {
  const auto count = static_cast<std::uint16_t>(
      std::min<std::uint64_t>(messages, std::numeric_limits<std::uint16_t>::max()));
  Require(amqp_basic_qos(library_, kChannel, /*prefetch_size=*/0, count, /*global=*/0),
          "basic.qos");
}

void Client::Call(const std::string& frame, amqp_method_number_t answer) {
  Send(frame);
  while (ReadFrame(*this).method != answer) {
  }
}

}  // namespace tidings::bench::rabbit
