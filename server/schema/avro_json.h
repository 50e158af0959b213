#pragma once

#include <string_view>

#include "server/schema/avro_types.h"
#include "server/schema/misfit.h"

namespace tidings {

// Whether `data` is a datum of `type` in Avro's JSON encoding, which wraps the values of unions.
// As in Pub/Sub, a record may have unknown fields but lack none, not even one with a default.
bool FitsAvroJson(const AvroType& type, std::string_view data, Misfit& misfit);

}  // namespace tidings
