#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hooks/hook.h"

namespace tenterhook {

/// The losses of a run. It is complete however the run ended.
struct History {
  struct Record {
    int64_t run_step;  ///< From 1, within the run.
    int64_t step;      ///< In training, the global step after this step; otherwise `run_step`.
    double mean_loss;
    double total_loss;
    double learning_rate;  ///< The first optimizer's, or NaN if it is not known.
  };

  /// For each name, its values with the global step of each.
  using Series = std::map<std::string, std::vector<std::pair<int64_t, double>>>;

  std::vector<Record> records;
  Series scalars;
  Series evaluations;
  int64_t steps_run = 0;
  /// The global step to whose weights early stopping went back.
  std::optional<int64_t> kept_step;
  /// Empty if an exception that no hook announced ended the run.
  std::string stop_reason;
};

/// Records a run's first step, every `interval`-th, and its last. The total loss is the step's
/// loss; the mean is that of the per-example losses, if the "losses" collection starts with them.
class HistorySaverHook final : public Hook {
 public:
  /// When a history reaches this many records, every second one is dropped and the interval
  /// doubles.
  static constexpr size_t kMaxRecords = 50'000;

  HistorySaverHook(int64_t interval, std::shared_ptr<History> history)
      : first_interval_(interval), history_(std::move(history)) {}

  void begin(RunSetup& setup) override;
  Due next_due(RunContext& context) override;
  bool can_wait() const override { return true; }
  void after_run(RunContext& context, const RunValues& /*values*/) override { record(context); }
  void on_scalar(RunContext& context, const std::string& name, double value) override;
  void after_evaluate(RunContext& context, const Metrics& metrics) override;
  void end(RunContext& context) override { finish(context); }
  void on_error(RunContext& context) override { finish(context); }

 private:
  void record(RunContext& context);
  void finish(RunContext& context);

  int64_t first_interval_;
  int64_t interval_ = 1;
  std::shared_ptr<History> history_;
  size_t mean_loss_ = 0;
  size_t total_loss_ = 0;
  std::optional<size_t> learning_rate_;
};

}  // namespace tenterhook
