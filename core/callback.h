#pragma once

#include <absl/functional/any_invocable.h>

namespace tidings {

// A move-only function that receives a result.
template <typename... Results>
using Callback = absl::AnyInvocable<void(Results...)>;

using Task = Callback<>;

}  // namespace tidings
