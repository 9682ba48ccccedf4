#pragma once

#include "hooks/hook.h"

namespace tenterhook {

/// Stops a run with the first step that ends at least `seconds` after the run started.
class StopAfterHook final : public BetweenStepsHook {
 public:
  explicit StopAfterHook(double seconds) : seconds_(seconds) {}

  Due next_check(RunContext& context) override {
    return Due::at_time(context.host().now() + seconds_);
  }
  void after_step(RunContext& context) override { context.request_stop("time limit"); }

 private:
  double seconds_;
};

}  // namespace tenterhook
