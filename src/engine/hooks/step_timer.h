#pragma once

#include <cstdint>
#include <optional>

#include "hooks/hook.h"

namespace tenterhook {

/// Fires on a run's first step, and then every so many steps or seconds after it last fired.
class StepTimer {
 public:
  /// At most one of the two may be given. With neither, the timer never fires.
  StepTimer(std::optional<int64_t> every_steps, std::optional<double> every_seconds);

  bool has_interval() const { return every_steps_ || every_seconds_; }
  void reset() { last_.reset(); }
  /// Keeps to the beat of a run that had reached `position` steps before this one started.
  void resume(int64_t position);
  Due next_due() const;

  /// Notes a firing. Returns the seconds since the one before, if there was one.
  std::optional<double> fire(RunContext& context);

 private:
  std::optional<int64_t> every_steps_;
  std::optional<double> every_seconds_;
  std::optional<Due> last_;
};

}  // namespace tenterhook
