#include "bridge/runs/session-options.h"

#include "core/convert.h"
#include "bridge/values/r-calls.h"
#include "bridge/values/r-values.h"
#include "bridge/runs/weights.h"

namespace tenterhook {

DeviceSettings as_device_settings(SEXP settings) {
  constexpr double kBytesInAMegabyte = 1e6;
  const std::string device = as_string(field(settings, "device"));
  DeviceSettings result;
  if (device != "auto") result.choice = device == "gpu" ? DeviceChoice::kGpu : DeviceChoice::kCpu;
  result.threads = static_cast<int>(as_integer(field(settings, "threads")));
  result.accelerator.index =
      static_cast<int>(as_optional_integer(field(settings, "gpu_index")).value_or(0));
  result.accelerator.allow_soft_placement = as_flag(field(settings, "allow_soft_placement"));
  result.accelerator.allow_growth = as_flag(field(settings, "allow_growth"));
  result.accelerator.allow_tf32 = as_flag(field(settings, "allow_tf32"));
  result.accelerator.allow_bfloat16 = as_string(field(settings, "precision")) == "bfloat16";
  if (const auto limit = as_optional_number(field(settings, "memory_limit"))) {
    result.accelerator.memory_limit = convert<int64_t>(*limit * kBytesInAMegabyte);
  }
  return result;
}

SessionOptions as_session_options(SEXP settings, const Workload& work) {
  static RHost host;
  const DeviceSettings wanted = as_device_settings(settings);
  SessionOptions options{choose_device(wanted, work, host), nullptr};
  if (wanted.accelerator.allow_bfloat16 && !options.device->uses_bfloat16()) {
    r_call(package_function(options.device->accelerator() == nullptr ? "say_cpu_keeps_float32"
                                                                     : "say_gpu_keeps_float32"));
  }
  options.host = &host;
  if (as_flag(field(settings, "log_device_placement"))) {
    options.log_placements = [](const Strings& lines) {
      RHost().log(LogLevel::kInfo, join(lines, "\n"));
    };
  }
  return options;
}

SessionOptions run_session_options(SEXP run, const Workload& work) {
  SessionOptions options = as_session_options(field(run, "device_settings"), work);
  options.variables = as_weights(field(run, "weights")).store;
  options.seed = static_cast<uint64_t>(as_integer(field(run, "seed")));
  return options;
}

}  // namespace tenterhook
