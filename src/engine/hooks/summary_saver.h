#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "hooks/step_timer.h"
#include "io/event_writer.h"

namespace tenterhook {

/// Writes summaries on a timer. Whoever owns the writer flushes it when the run is over.
class SummarySaverHook final : public Hook {
 public:
  /// With `summaries`, writes just those. Without, writes all that a run has to show: the graph,
  /// the loss, the "summaries" collection, and each scalar that a hook logs.
  SummarySaverHook(std::shared_ptr<EventWriter> writer, StepTimer timer,
                   std::optional<std::vector<TensorRef>> summaries)
      : writer_(std::move(writer)), timer_(timer), summaries_(std::move(summaries)) {}

  void begin(RunSetup& setup) override;
  void after_create_session(RunContext& context) override;
  Due next_due(RunContext& context) override { return timer_.next_due(context); }
  void before_run(RunContext& context, RunRequest& request) override;
  void after_run(RunContext& context, const RunValues& values) override;
  void on_scalar(RunContext& context, const std::string& name, double value) override;

 private:
  std::shared_ptr<EventWriter> writer_;
  StepTimer timer_;
  std::optional<std::vector<TensorRef>> summaries_;
  Values parts_;
  std::optional<size_t> loss_;
  int64_t steps_before_ = 0;
  bool is_fetching_ = false;
};

/// Measures the steps per second, from a run's first step on, as `global_step/sec`.
class StepCounterHook final : public BetweenStepsHook {
 public:
  /// `writer` may be null.
  StepCounterHook(std::shared_ptr<EventWriter> writer, StepTimer timer, bool logs)
      : writer_(std::move(writer)), timer_(timer), logs_(logs) {}

  void begin(RunSetup& /*setup*/) override { timer_.reset(); }
  Due next_check(RunContext& context) override { return timer_.next_due(context); }
  void after_step(RunContext& context) override;

 private:
  std::shared_ptr<EventWriter> writer_;
  StepTimer timer_;
  bool logs_;
  int64_t counted_ = 0;
};

}  // namespace tenterhook
