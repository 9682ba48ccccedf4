#pragma once

#include <cstdint>

#include "core/error.h"
#include "io/checkpoint_directory.h"

namespace tenterhook {

/// Returns once another process has saved a checkpoint of `step` or later, or throws when the host
/// interrupts. Not a Hook, because it must come before the weights are loaded.
inline void wait_for_step(const CheckpointDirectory& directory, int64_t step, Host& host) {
  constexpr double kPollSeconds = 0.1;
  for (bool is_first = true; directory.latest_step().value_or(0) < step; is_first = false) {
    if (is_first)
      host.log(LogLevel::kInfo, text("Waiting for a checkpoint of step ", step, " or later."));
    host.sleep(kPollSeconds);
    host.check_interrupt();
  }
}

}  // namespace tenterhook
