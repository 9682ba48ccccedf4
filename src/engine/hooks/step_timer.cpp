#include "hooks/step_timer.h"

#include "core/error.h"

namespace tenterhook {

StepTimer::StepTimer(std::optional<int64_t> every_steps, std::optional<double> every_seconds)
    : every_steps_(every_steps), every_seconds_(every_seconds) {
  require(!every_steps || !every_seconds, "A timer counts either steps or seconds, not both.");
  require(every_steps.value_or(1) > 0 && every_seconds.value_or(0) >= 0,
          "A timer needs a positive interval.");
}

void StepTimer::resume(int64_t position) {
  if (every_steps_ && position % *every_steps_ != 0) last_ = Due{-(position % *every_steps_), 0};
}

Due StepTimer::next_due(RunContext& context) {
  if (!has_interval()) return Due::never();
  if (!last_) return Due::always();
  if (every_steps_) return Due::after_steps(last_->steps_run + *every_steps_);
  if (!end_time_) end_time_ = context.host().now();
  return Due::at_time(*end_time_ + *every_seconds_);
}

std::optional<double> StepTimer::fire(RunContext& context) {
  const double now = context.host().now();
  std::optional<double> elapsed;
  if (last_) elapsed = now - last_->time;
  last_ = Due{context.steps_run(), now};
  end_time_.reset();
  return elapsed;
}

}  // namespace tenterhook
