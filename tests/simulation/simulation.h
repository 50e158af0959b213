#pragma once

#include <cstdint>

#include "tests/simulation/model/report.h"

namespace tidings::simulation {

// Plays out one seed, to its end or to the first violation.
void Simulate(std::uint64_t seed, Report& report);

}  // namespace tidings::simulation
