#pragma once

#include <cstdint>
#include <optional>

#include "hooks/hook.h"

namespace tenterhook {

/// Fires on a run's first step, and then at an interval of steps or seconds. Seconds count from the
/// end of the hook's work, so that a hook which outlasts its interval still leaves time to train.
class StepTimer {
 public:
  /// At most one of the two may be given. With neither, the timer never fires.
  StepTimer(std::optional<int64_t> every_steps, std::optional<double> every_seconds);

  bool has_interval() const { return every_steps_ || every_seconds_; }
  void reset() { last_.reset(); }
  /// Keeps to the beat of a run that had reached `position` steps before this one started.
  void resume(int64_t position);
  /// The first call after a firing marks the end of the hook's work.
  Due next_due(RunContext& context);

  /// Notes a firing. Returns the seconds since the one before, if there was one.
  std::optional<double> fire(RunContext& context);

 private:
  std::optional<int64_t> every_steps_;
  std::optional<double> every_seconds_;
  std::optional<Due> last_;
  std::optional<double> end_time_;
};

}  // namespace tenterhook
