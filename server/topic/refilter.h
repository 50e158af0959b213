#pragma once

#include "server/delivery/ledger.h"
#include "server/delivery/selection.h"
#include "server/filter/filter.h"

namespace tidings {

// Applies a subscription's filter to the next of the messages that a seek brought back, and drops
// those that do not match. Stops at a batch that is not in memory, or after a turn's worth of work.
// Returns whether it got anywhere.
bool Refilter(Ledger& ledger, const Filter& filter, LogView& log);

}  // namespace tidings
