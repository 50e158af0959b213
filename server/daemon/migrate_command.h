#pragma once

#include "server/daemon/subcommand.h"

namespace tidings {

Subcommand MigrateCommand();

}  // namespace tidings
