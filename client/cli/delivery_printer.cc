#include "client/cli/delivery_printer.h"

#include <algorithm>

#include "client/cli/errors.h"
#include "client/cli/handover.h"
#include "client/cli/terminal.h"

namespace tidings::cli {
namespace {

// Output that fails is no fault of a message's, and must not bring it nearer to being a dead
// letter.
void GiveBackAll(std::span<Delivery> deliveries) {
  for (Delivery& delivery : deliveries) std::move(delivery).GiveBack();
}

}  // namespace

DeliveryPrinter::DeliveryPrinter(const Invocation& call, Interruption& interruption)
    : interruption_(interruption), form_(OutputIsTerminal() ? Form::kTerminal : Form::kBare) {
  if (call.json()) form_ = Form::kJson;
}

absl::Status DeliveryPrinter::Write(std::span<Delivery> deliveries,
                                    std::future<absl::Status>& ack) {
  lines_.clear();
  line_ends_.clear();
  for (const Delivery& delivery : deliveries) {
    Append(delivery.message());
    line_ends_.push_back(lines_.size());
  }
  const Handover handover = HandOver(lines_, line_ends_, interruption_);
  ack = AckAll(deliveries.first(handover.records));
  GiveBackAll(deliveries.subspan(handover.records));
  written_ += static_cast<std::int64_t>(handover.records);
  return handover.status;
}

absl::Status DeliveryPrinter::Follow(Subscriber& subscriber, std::optional<std::int64_t> limit) {
  absl::Status failure;
  const absl::Status received =
      subscriber.ReceiveBatches(interruption_.token(), [&](std::span<Delivery> batch) {
        if (interruption_.happened()) return GiveBackAll(batch);
        const std::size_t wanted = limit ? *limit - written() : batch.size();
        std::future<absl::Status> ack;  // A failure shows in the result of ReceiveBatches().
        const absl::Status status = Write(batch.first(std::min(wanted, batch.size())), ack);
        GiveBackAll(batch);
        if (status != interruption_.status()) failure.Update(status);
        if (!status.ok() || written() == limit) interruption_.Trigger();
      });
  TIDINGS_RETURN_IF_ERROR(failure);
  TIDINGS_RETURN_IF_ERROR(received);
  if (!limit) return interruption_.StatusOfEndlessCommand();
  return written() == limit ? absl::OkStatus() : interruption_.status();
}

void DeliveryPrinter::Append(const ReceivedMessage& message) {
  switch (form_) {
    case Form::kJson:
      json_.Append(message, lines_);
      break;
    case Form::kBare:
      lines_.append(message.data()) += '\n';
      break;
    case Form::kTerminal:
      lines_ += Printable(message.data());
      if (message.has_attributes())
        lines_ += Printable("  {" + FormatPairs(message.attributes()) + "}");
      if (!message.ordering_key().empty()) lines_ += "  key: " + Printable(message.ordering_key());
      lines_ += '\n';
      break;
  }
}

}  // namespace tidings::cli
