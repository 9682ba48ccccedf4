#include "hooks/stop_at_step.h"

#include "hooks/monitored_session.h"

namespace tenterhook {

int64_t StopAtStepHook::steps_left(RunContext& context) const {
  return limit_ - (counting_ == Counting::kFromNow ? context.steps_run() : context.global_step());
}

void StopAtStepHook::stop_if_reached(RunContext& context) const {
  if (steps_left(context) <= 0) context.request_stop(stop_reasons::kStepLimit);
}

Due StopAtStepHook::next_due(RunContext& context) {
  return Due::after_steps(context.steps_run() + steps_left(context) - 1);
}

}  // namespace tenterhook
