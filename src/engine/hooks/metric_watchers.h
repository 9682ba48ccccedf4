#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "hooks/history_saver.h"
#include "hooks/hook.h"
#include "io/checkpoint_directory.h"

namespace tenterhook {

struct Goal {
  std::string metric;
  bool maximize = false;
  /// By how much a value must beat the best so far to count as better.
  double min_delta = 0;
};

/// Follows one metric, from evaluations or from scalars that hooks log. NaN is never better.
class MetricWatcher : public BetweenStepsHook {
 public:
  explicit MetricWatcher(Goal goal) : goal_(std::move(goal)) {}

  void begin(RunSetup& setup) override;
  void on_scalar(RunContext& context, const std::string& name, double value) final;
  void after_evaluate(RunContext& context, const Metrics& metrics) final;
  /// Warns if the metric never came.
  void end(RunContext& context) override;
  NamedTensors save_state() override;
  void restore_state(const NamedTensors& state) override;

 protected:
  virtual void on_better(RunContext& /*context*/) {}
  /// `waited_` counts the values since the last better one.
  virtual void on_no_better(RunContext& /*context*/) {}

  Goal goal_;
  double best_score_ = 0;  ///< Higher is better.
  int64_t waited_ = 0;

 private:
  bool has_seen_ = false;
};

/// Stops a run after `patience` values in a row that are no better. Unless the run can still be
/// resumed, it can then put back the variables of the best value; the global step stays.
class EarlyStoppingHook final : public MetricWatcher {
 public:
  /// Any `history` is told which step's variables were put back.
  EarlyStoppingHook(Goal goal, int64_t patience, bool restores_best,
                    std::shared_ptr<History> history = nullptr)
      : MetricWatcher(std::move(goal)),
        patience_(patience),
        restores_best_(restores_best),
        history_(std::move(history)) {}

  void begin(RunSetup& setup) override;
  void end(RunContext& context) override;
  void on_error(RunContext& context) override;
  const char* stateful_kind() const override { return "early_stopping"; }
  NamedTensors save_state() override;
  void restore_state(const NamedTensors& state) override;

 private:
  void on_better(RunContext& context) override;
  void on_no_better(RunContext& context) override;

  /// Returns the step of the variables.
  int64_t restore_best(Session& session) const;

  int64_t patience_;
  bool restores_best_;
  std::shared_ptr<History> history_;
  NamedTensors best_variables_;
};

/// Saves a checkpoint at each better value, and keeps the last `keep`, which are the best. Each
/// holds its score, so a model that trains on must beat those of its earlier runs.
class BestCheckpointHook final : public MetricWatcher {
 public:
  BestCheckpointHook(Goal goal, CheckpointDirectory directory, std::string series, size_t keep)
      : MetricWatcher(std::move(goal)),
        directory_(std::move(directory)),
        series_(std::move(series)),
        keep_(keep) {}

  void after_create_session(RunContext& context) override;
  void after_end(RunContext& /*context*/) override { directory_.tidy_list(); }
  const char* stateful_kind() const override { return "best_checkpoint"; }

 private:
  void on_better(RunContext& context) override;
  std::string score_name() const;

  CheckpointDirectory directory_;
  std::string series_;
  size_t keep_;
};

/// Multiplies each constant learning rate by `factor` after `patience` values that are no better.
class ReduceRateOnPlateauHook final : public MetricWatcher {
 public:
  struct Options {
    double factor;
    int64_t patience;
    /// The values after a reduction that don't count towards the next.
    int64_t cooldown;
    double min_rate;
  };

  ReduceRateOnPlateauHook(Goal goal, Options options)
      : MetricWatcher(std::move(goal)), options_(options) {}

  void begin(RunSetup& setup) override;
  const char* stateful_kind() const override { return "reduce_lr_on_plateau"; }

 private:
  void on_no_better(RunContext& context) override;

  Options options_;
  Values rates_;
};

}  // namespace tenterhook
