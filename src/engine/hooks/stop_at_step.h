#pragma once

#include "hooks/hook.h"

namespace tenterhook {

/// Stops a run at a number of steps. A limit that is already reached lets no step run.
class StopAtStepHook final : public Hook {
 public:
  enum class Counting {
    kFromNow,     ///< The steps of this run, in any mode.
    kGlobalStep,  ///< The global step, which only training advances.
  };

  StopAtStepHook(int64_t limit, Counting counting) : limit_(limit), counting_(counting) {}

  void after_create_session(RunContext& context) override { stop_if_reached(context); }
  Due next_due(RunContext& context) override;
  void after_run(RunContext& context, const RunValues& /*values*/) override {
    stop_if_reached(context);
  }

 private:
  int64_t steps_left(RunContext& context) const;
  void stop_if_reached(RunContext& context) const;

  int64_t limit_;
  Counting counting_;
};

}  // namespace tenterhook
