#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "hooks/step_timer.h"

namespace tenterhook {

/// Reports a run's progress a few times a second, and once more at its end.
class ProgressHook final : public Hook {
 public:
  /// `loss` is that of the last step, if there was one and it has a loss.
  using Display = std::function<void(int64_t steps_run, std::optional<double> loss)>;

  explicit ProgressHook(Display display) : display_(std::move(display)) {}

  void begin(RunSetup& setup) override {
    timer_.reset();
    loss_ = setup.loss ? std::optional(setup.watch(setup.loss)) : std::nullopt;
  }
  Due next_due(RunContext& context) override { return timer_.next_due(context); }
  void after_run(RunContext& context, const RunValues& /*values*/) override {
    timer_.fire(context);
    show(context);
  }
  void end(RunContext& context) override { show(context); }

 private:
  static constexpr double kRedrawSeconds = 0.2;

  void show(RunContext& context) const {
    std::optional<double> loss;
    if (loss_ && context.steps_run() > 0) loss = context.watched(*loss_);
    display_(context.steps_run(), loss);
  }

  Display display_;
  StepTimer timer_{std::nullopt, kRedrawSeconds};
  std::optional<size_t> loss_;
};

}  // namespace tenterhook
