#pragma once

#include "placement/device_chooser.h"
#include "runtime/session.h"
#include "r-object.h"

namespace tenterhook {

/// Options with a device, but no variables or seed. `settings` is what R's device_settings() makes.
SessionOptions as_session_options(SEXP settings, const Workload& work);

/// With the `weights` and `seed` of a run too.
SessionOptions run_session_options(SEXP run, const Workload& work);

}  // namespace tenterhook
