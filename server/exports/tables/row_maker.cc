#include "server/exports/tables/row_maker.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <iterator>

#include "core/json_string.h"
#include "server/exports/tables/json_text.h"
#include "server/exports/tables/json_values.h"
#include "server/exports/tables/scalar_text.h"

namespace tidings {

RowMaker::RowMaker(const pubsub::Subscription& subscription, MessageSchemas& schemas,
                   const Columns& columns)
    : subscription_(subscription),
      config_(subscription.bigquery_config()),
      schemas_(schemas),
      columns_(columns),
      topic_(schemas, config_, columns),
      slots_(columns.size()),
      row_{.shape = std::string(columns.size(), Row::kGiven)},
      cells_(config_.drop_unknown_fields(), row_.cells, misfit_) {}

absl::Status RowMaker::Prepare() {
  TIDINGS_ASSIGN_OR_RETURN(fixed_, FindFixedColumns(config_, columns_));
  if (config_.use_table_schema()) return CheckTopicIsJson();
  return config_.use_topic_schema() ? topic_.CheckNewest() : absl::OkStatus();
}

absl::Status RowMaker::CheckTopicIsJson() {
  const auto allowed = schemas_.Allowed();  // An error if the topic has no schema, which is fine.
  if (!allowed.ok() || allowed->empty() || allowed->front()->encoding == SchemaEncoding::kJson)
    return absl::OkStatus();
  return FailedPrecondition(
      "use_table_schema needs JSON, and the topic's encoding is BINARY; set use_topic_schema "
      "instead");
}

absl::StatusOr<const Row*> RowMaker::Make(const Batch& batch, Sequence sequence) {
  message_.Read(batch.MessageAt(sequence));
  tree_.Reset(message_.data.size());
  std::ranges::fill(slots_, nullptr);
  change_type_ = change_number_ = {};

  JsonDocument document;
  Value data{.text = message_.data};
  bool fits = true;
  if (fixed_.data) {
    const bool is_binary = columns_[*fixed_.data].type->kind == ColumnKind::kBytes;
    data.kind = is_binary ? ValueKind::kBytes : ValueKind::kString;
    slots_[*fixed_.data] = &data;
  } else if (config_.use_topic_schema()) {
    TIDINGS_RETURN_IF_ERROR(topic_.Decode(*batch.index, message_, tree_));
    fits = PlaceFields(tree_.root());
  } else if (ReadJsonValues(message_.data, document, tree_, misfit_)) {
    fits = PlaceFields(tree_.root());
  } else {
    return std::exchange(misfit_, {}).ToStatus("data");
  }
  if (fits && PlaceMetadata(*batch.index, sequence) && ChooseAction() && AppendCells())
    return &row_;
  return std::exchange(misfit_, {}).ToStatus("row");
}

bool RowMaker::PlaceFields(const Value& record) {
  if (record.kind != ValueKind::kRecord) return misfit_.Because("expected a JSON object");
  return MatchFields(
      record, columns_, slots_, misfit_,
      [this](const Value& field, std::size_t number) { return PlaceStray(field, number); });
}

bool RowMaker::PlaceStray(const Value& field, std::size_t number) {
  const bool is_type = absl::EqualsIgnoreCase(ToAbsl(field.name), kChangeTypeField);
  if (!is_type && !absl::EqualsIgnoreCase(ToAbsl(field.name), kChangeNumberField))
    return cells_.MayDrop(number);
  (is_type ? change_type_ : change_number_) = field.text;
  return field.kind == ValueKind::kString || field.kind == ValueKind::kNull ||
         misfit_.Because("{} must be a string", is_type ? kChangeTypeField : kChangeNumberField);
}

bool RowMaker::PlaceMetadata(const BatchIndex& batch, Sequence sequence) {
  if (!fixed_.metadata) return true;
  message_id_.clear();
  AppendScalar({.kind = ValueKind::kUnsigned,
                .integer = static_cast<std::int64_t>(batch.MessageIdOf(sequence))},
               message_id_);
  message_.AddOrderingKeyAttribute();
  attributes_ = '{';
  for (const Attribute& attribute : message_.attributes) {
    if (attributes_.size() > 1) attributes_ += ',';
    attributes_ += JsonString(attribute.key);
    attributes_ += ':';
    attributes_ += JsonString(attribute.value);
  }
  attributes_ += '}';

  metadata_ = {{{.kind = ValueKind::kString, .text = subscription_.name()},
                {.kind = ValueKind::kString, .text = message_id_},
                {.kind = ValueKind::kTimestamp, .integer = ToMicros(batch.publish_time)},
                {.kind = ValueKind::kString, .text = attributes_}}};
  for (std::size_t i = 0; i < metadata_.size(); ++i) {
    const std::size_t position = (*fixed_.metadata)[i];
    if (std::exchange(slots_[position], &metadata_[i]) != nullptr &&
        !config_.drop_unknown_fields()) {
      return misfit_.Because("a field clashes with the metadata; rename it") ||
             misfit_.InField(columns_[position].name);
    }
  }
  return true;
}

// Empty counts as absent, since Protobuf cannot always tell them apart.
bool RowMaker::ChooseAction() {
  if (change_type_.empty()) {
    row_.action = Row::Action::kInsert;
    return change_number_.empty() ||
           misfit_.Because("has {} but no {}", kChangeNumberField, kChangeTypeField);
  }
  if (change_type_ != "UPSERT" && change_type_ != "DELETE")
    return misfit_.Because("{} must be UPSERT or DELETE", kChangeTypeField);
  row_.action = change_type_ == "UPSERT" ? Row::Action::kUpsert : Row::Action::kDelete;
  return true;
}

bool RowMaker::AppendCells() {
  const bool is_change = row_.action != Row::Action::kInsert;
  row_.cells.clear();
  for (std::size_t position = 0; position < columns_.size(); ++position) {
    const Column& column = columns_[position];
    const bool is_ignored = row_.action == Row::Action::kDelete && !column.is_key;
    const Value* value = is_ignored ? nullptr : slots_[position];
    const bool takes_default =
        is_ignored || (value == nullptr && column.has_default && !(is_change && column.is_key));
    row_.shape[position] = takes_default ? Row::kDefault : Row::kGiven;
    if (takes_default && !is_change) continue;
    if (!takes_default && !column.nullable && (value == nullptr || value->kind == ValueKind::kNull))
      return misfit_.Because("is required, but missing") || misfit_.InField(column.name);
    if (!cells_.Append(value, *column.type)) return misfit_.InField(column.name);
  }
  return !is_change || AppendChangeNumber();
}

// Padded, the numbers compare as text does.
bool RowMaker::AppendChangeNumber() {
  constexpr std::size_t kParts = 4;
  constexpr std::size_t kPartDigits = 16;
  if (change_number_.empty()) {
    row_.cells += "\\N\t";
    return true;
  }
  std::size_t count = 0;
  for (const absl::string_view part : absl::StrSplit(ToAbsl(change_number_), '/')) {
    if (++count > kParts || part.empty() || part.size() > kPartDigits ||
        !std::ranges::all_of(part, absl::ascii_isxdigit)) {
      return misfit_.Because(
          "{} must be 1 to {} hexadecimal numbers of up to {} digits, joined by /",
          kChangeNumberField, kParts, kPartDigits);
    }
    row_.cells.append(kPartDigits - part.size(), '0');
    std::ranges::transform(part, std::back_inserter(row_.cells), absl::ascii_tolower);
  }
  row_.cells.append((kParts - count) * kPartDigits, '0') += '\t';
  return true;
}

}  // namespace tidings
