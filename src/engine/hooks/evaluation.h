#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "hooks/hook.h"
#include "hooks/run_memory.h"

namespace tenterhook {

/// Evaluates the live weights at an interval and when the run ends, and reports the metrics to
/// every hook. Put it first, so that a checkpoint of the same step follows the evaluation.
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

  void begin(RunSetup& /*setup*/) override {
    evaluated_after_.reset();
    due_position_.reset();
  }

  void after_create_session(RunContext& context) override {
    next_time_ = context.common_time() + interval_.first_seconds;
  }

  // The run may have been cut short in an evaluation, or just before one.
  void after_resume(RunContext& context) override {
    if (due_position_ == static_cast<double>(context.position())) after_step(context);
  }

  Due next_check(RunContext& context) override {
    if (!interval_.steps && context.has_other_ranks()) return Due::always();
    if (!interval_.steps) return Due::at_time(next_time_);
    constexpr double kSlack = 1e-6;  // So that rounding can't move a whole multiple by one step.
    const auto position = static_cast<double>(context.position());
    const double next = std::floor((position + kSlack) / *interval_.steps) + 1;
    due_position_ = std::ceil(next * *interval_.steps - kSlack);
    const double steps = *due_position_ - position;
    return Due::after_steps(context.steps_run() + static_cast<int64_t>(std::fmin(steps, 0x1p60)));
  }

  void after_step(RunContext& context) override {
    if (context.common_time() >= next_time_) evaluate(context);
  }

  void before_end(RunContext& context) override {
    const bool is_owed = context.position() > 0 && evaluated_after_ != context.steps_run();
    if (is_owed && context.session().variables().is_finite()) evaluate(context);
  }

  const char* stateful_kind() const override { return "evaluation"; }

  NamedTensors save_state() override {
    if (!due_position_) return {};
    return {{"due_position", Tensor::scalar(DType::kFloat64, *due_position_)}};
  }

  void restore_state(const NamedTensors& state) override {
    due_position_ = stored_number(state, "due_position");
  }

 private:
  void evaluate(RunContext& context) {
    evaluated_after_ = context.steps_run();
    context.report_evaluation(evaluate_());
    next_time_ = context.common_time() + interval_.seconds;
  }

  Interval interval_;
  std::function<Metrics()> evaluate_;
  std::optional<int64_t> evaluated_after_;
  std::optional<double> due_position_;
  double next_time_ = 0;
};

}  // namespace tenterhook
