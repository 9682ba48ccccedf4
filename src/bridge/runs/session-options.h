#pragma once

#include "engine.h"
#include "runtime/session.h"
#include "bridge/values/r-object.h"

namespace tenterhook {

/// `settings` is what R's device_settings() makes.
DeviceSettings as_device_settings(SEXP settings);

/// Options with a device, but no variables or seed.
SessionOptions as_session_options(SEXP settings, const Workload& work);

/// With the `weights` and `seed` of a run too.
SessionOptions run_session_options(SEXP run, const Workload& work);

}  // namespace tenterhook
