#include "client/cli/delivery_printer.h"

#include <algorithm>

#include "client/cli/errors.h"
#include "client/cli/terminal.h"

namespace tidings::cli {

DeliveryPrinter::DeliveryPrinter(const Invocation& call, Interruption& interruption)
    : interruption_(interruption), form_(OutputIsTerminal() ? Form::kTerminal : Form::kBare) {
  if (call.json()) form_ = Form::kJson;
}

absl::Status DeliveryPrinter::Write(std::span<const Delivery> deliveries) {
  lines_.clear();
  for (const Delivery& delivery : deliveries) Append(delivery.message());
  CLI_RETURN_IF_ERROR(Print(lines_, interruption_));
  CLI_RETURN_IF_ERROR(AwaitReader(interruption_));
  written_ += std::ssize(deliveries);
  return absl::OkStatus();
}

absl::Status DeliveryPrinter::Follow(Subscriber& subscriber, std::optional<std::int64_t> limit) {
  absl::Status failure;
  const absl::Status received =
      subscriber.ReceiveBatches(interruption_.token(), [&](std::span<Delivery> batch) {
        if (interruption_.happened()) return;
        if (limit) batch = batch.first(std::min<std::size_t>(batch.size(), *limit - written()));
        const absl::Status status = Write(batch);
        if (status.ok()) AckAll(batch);
        if (status != interruption_.status()) failure.Update(status);
        if (!status.ok() || written() == limit) interruption_.Trigger();
      });
  CLI_RETURN_IF_ERROR(failure);
  CLI_RETURN_IF_ERROR(received);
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
