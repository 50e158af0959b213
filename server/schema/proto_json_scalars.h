// Protobuf's JSON mapping for everything but messages.
#pragma once

#include <string_view>

#include "server/schema/json_document.h"
#include "server/schema/misfit.h"
#include "server/schema/proto_tables.h"

namespace tidings {

// Whether `value` is one value of the field, which must not be a message or a group.
bool FitsProtoJsonScalar(const ProtoField& field, JsonValue value, Misfit& misfit);

// Whether an object's key spells a value of `field`, the key of a map.
bool FitsProtoJsonKey(const ProtoField& field, std::string_view key, Misfit& misfit);

}  // namespace tidings
