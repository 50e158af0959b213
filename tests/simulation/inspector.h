#pragma once

#include "tests/simulation/stage.h"

namespace tidings::simulation {

// Peeks at some subscription, and checks its messages and statistics against the model. Then it may
// ack one of them by id, or all. Requires a broker at rest, with a store that works.
void InspectSome(Stage& stage);

}  // namespace tidings::simulation
