#pragma once

#include <string_view>

#include "server/schema/avro_types.h"
#include "server/schema/misfit.h"

namespace tidings {

// Whether `data` is exactly one bare datum of `type` in Avro's binary encoding.
bool FitsAvroBinary(const AvroType& type, std::string_view data, Misfit& misfit);

}  // namespace tidings
