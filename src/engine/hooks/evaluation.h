#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "hooks/hook.h"

namespace tenterhook {

/// Evaluates the live weights at an interval and when the run ends, and reports the metrics to
/// every hook. Put it first, so that the others have the last evaluation before their own end().
class EvaluationHook final : public BetweenStepsHook {
 public:
  struct Interval {
    /// May be a fraction, as an epoch is. Counted from the input's first batch, also after a
    /// resume.
    std::optional<double> steps;
    /// The least wait before the first evaluation, and after each.
    double first_seconds = 0;
    double seconds = 0;
  };

  EvaluationHook(Interval interval, std::function<Metrics()> evaluate)
      : interval_(interval), evaluate_(std::move(evaluate)) {}

  void after_create_session(RunContext& context) override {
    evaluated_after_ = 0;
    next_time_ = context.host().now() + interval_.first_seconds;
  }

  Due next_check(RunContext& context) override {
    if (!interval_.steps) return Due::at_time(next_time_);
    constexpr double kSlack = 1e-6;  // So that rounding can't move a whole multiple by one step.
    const auto position = static_cast<double>(context.position());
    const double next = std::floor((position + kSlack) / *interval_.steps) + 1;
    const double steps = std::ceil(next * *interval_.steps - kSlack) - position;
    return Due::after_steps(context.steps_run() + static_cast<int64_t>(std::fmin(steps, 0x1p60)));
  }

  void after_step(RunContext& context) override {
    if (context.host().now() >= next_time_) evaluate(context);
  }

  // A resumed run with no step left may still owe the last evaluation, and repeating one is
  // harmless.
  void end(RunContext& context) override {
    const bool is_owed = context.steps_run() != evaluated_after_ ||
                         (context.steps_run() == 0 && context.position() > 0);
    if (is_owed && context.session().variables().is_finite()) evaluate(context);
  }

 private:
  void evaluate(RunContext& context) {
    evaluated_after_ = context.steps_run();
    context.report_evaluation(evaluate_());
    next_time_ = context.host().now() + interval_.seconds;
  }

  Interval interval_;
  std::function<Metrics()> evaluate_;
  int64_t evaluated_after_ = 0;
  double next_time_ = 0;
};

}  // namespace tenterhook
