#include "server/exports/tables/json_text.h"

#include <absl/strings/escaping.h>

#include <cmath>

#include "core/json_string.h"
#include "core/utf8.h"
#include "server/exports/tables/scalar_text.h"

namespace tidings {
namespace {

bool IsBareInJson(const Value& value) {
  using enum ValueKind;
  if (value.kind == kFloat || value.kind == kDouble) return std::isfinite(value.real);
  return value.kind == kBoolean || value.kind == kInteger || value.kind == kUnsigned ||
         value.kind == kNumber || value.kind == kDecimal;
}

bool AppendAsJsonString(const Value& value, std::string& out, Misfit& misfit) {
  if (value.kind == ValueKind::kString) {
    out += JsonString(value.text);
    return IsUtf8(value.text) || misfit.Because("a string is not UTF-8");
  }
  out += '"';
  if (value.kind == ValueKind::kBytes) {
    out += absl::Base64Escape(ToAbsl(value.text));
  } else if (!AppendScalar(value, out)) {
    return misfit.Because("a date or time is out of range");
  }
  out += '"';
  return true;
}

bool AppendJsonPart(ValueKind whole, const Value& part, std::string& out, Misfit& misfit) {
  const Value* value = &part;
  if (whole == ValueKind::kRecord) out += JsonString(part.name);
  if (whole == ValueKind::kMap) {
    Value::Iterator field = part.begin();
    if (!AppendAsJsonString(*field, out, misfit)) return false;
    ++field;
    value = &*field;
  }
  if (whole != ValueKind::kList) out += ':';
  return AppendJson(*value, out, misfit);
}

}  // namespace

bool HasRoom(const std::string& row, Misfit& misfit) {
  return row.size() <= kMaxRowBytes ||
         misfit.Because("makes a row of more than {} MiB", kMaxRowBytes >> 20);
}

bool AppendJson(const Value& value, std::string& out, Misfit& misfit) {
  switch (value.kind) {
    case ValueKind::kNull:
      out += "null";
      return true;
    case ValueKind::kList:
    case ValueKind::kMap:
    case ValueKind::kRecord:
      out += value.kind == ValueKind::kList ? '[' : '{';
      for (const Value& part : value) {
        if (&part != &*value.begin()) out += ',';
        if (!AppendJsonPart(value.kind, part, out, misfit) || !HasRoom(out, misfit)) return false;
      }
      out += value.kind == ValueKind::kList ? ']' : '}';
      return true;
    default:
      if (!IsBareInJson(value)) return AppendAsJsonString(value, out, misfit);
      return AppendScalar(value, out) || misfit.Because("a decimal is too large");
  }
}

}  // namespace tidings
