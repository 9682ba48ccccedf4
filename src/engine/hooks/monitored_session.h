#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "data/device_batches.h"
#include "hooks/backlog.h"
#include "hooks/hook_list.h"
#include "hooks/pacer.h"
#include "hooks/replicas.h"
#include "hooks/run_memory.h"
#include "hooks/step_driver.h"

namespace tenterhook {

namespace stop_reasons {
constexpr const char* kEndOfInput = "end of input";
constexpr const char* kStepLimit = "step limit";
constexpr const char* kNanLoss = "NaN loss";
}  // namespace stop_reasons

/// What the loop runs on each step.
struct Step {
  Mode mode;
  Values fetches;
  /// In training, if this or any other minimized loss is not finite, the step changes nothing and
  /// the run stops.
  Value loss;
  /// Gives a batch to each step through `batch_blocks`, its placeholders. May be null.
  Source* source = nullptr;
  Values batch_blocks = {};
  /// The run resumes from its progress, and leaves its own there if it fails. May be null.
  RunMemory* memory = nullptr;
  StepDriver* driver = nullptr;
  /// Whether hooks hear of epochs, which the source must then keep in separate batches.
  bool counts_epochs = false;
  /// May be null.
  Replicas* replicas = nullptr;
};

/// The one loop: loads a batch, asks the hooks that are due what they want, runs one plan for the
/// step and all their fetches, and hands out the values. In training it advances the global step.
/// Once its plans are compiled, a step allocates nothing that its hooks don't.
///
/// The source and the host must outlive it. Hooks must not start a run or a step of it.
class MonitoredSession final : public RunContext {
 public:
  /// Receives the values of the step's own fetches, and the rows of its batch.
  using StepCallback = std::function<void(const RunValues& values, int64_t rows)>;

  /// Calls each hook's begin(), finalizes the graph and initialises the variables.
  MonitoredSession(const std::shared_ptr<Graph>& graph, Step step, const Hooks& hooks,
                   const SessionOptions& options, Host& host);
  /// Runs in a session that exists already. Its graph is final only while the loop lives.
  MonitoredSession(std::shared_ptr<Session> session, Step step, const Hooks& hooks, Host& host);
  ~MonitoredSession() { session_->release_random_counter(); }
  MonitoredSession(const MonitoredSession&) = delete;
  MonitoredSession& operator=(const MonitoredSession&) = delete;

  /// Runs steps until the input ends or a stop is requested, and then ends the hooks. An
  /// evaluation may be run again: it then starts afresh, in the same session and with the same
  /// plans.
  void run(const StepCallback& on_step = nullptr);

  /// The parts of run(), for a caller that chooses each step. A step that fails does not end the
  /// run, and one that finds no batch stops it without calling `on_step`.
  void start();
  void step_with(const Values& fetches, Feeds feeds, const StepCallback& on_step);
  void finish();
  /// Tells the hooks that an exception is ending the run, and records where it stood.
  void abandon();

  Session& session() override { return *session_; }
  Host& host() override { return host_; }
  Mode mode() const override { return step_.mode; }
  const Values& step_fetches() const override { return step_.fetches; }
  int64_t steps_run() const override { return steps_run_; }
  int64_t position() const override { return resumed_position_ + steps_run_; }
  int64_t global_step() override;
  int64_t epoch() const override;
  int64_t epochs_completed() const override { return epochs_completed_; }
  int64_t batch_rows() const override { return batch_rows_; }
  bool has_loss() const override { return has_loss_; }
  std::string computed_summary() override {
    return step_.driver == nullptr ? "" : step_.driver->computed_summary();
  }
  double watched(size_t index) const override { return watched_[index]; }
  bool has_other_ranks() const override {
    return step_.replicas != nullptr && step_.replicas->has_other_loops();
  }
  double common_time() override {
    return step_.replicas == nullptr ? host_.now() : step_.replicas->common_time(host_.now());
  }
  void log_scalar(const std::string& name, double value) override;
  void report_evaluation(const Metrics& metrics) override;
  NamedTensors checkpoint_contents(bool resumable) override;
  NamedTensors copy_weights() override;
  void request_stop(const std::string& reason) override;
  const std::string& stop_reason() const override { return stop_reason_; }

 private:
  void set_up(Graph& graph, const Hooks& hooks);
  void add_training_ops(Graph& graph);
  void choose_standing_fetches(bool has_loss);
  void step(const StepCallback& on_step);
  bool step_with_replicas(const StepCallback& on_step);
  void run_loaded_step(const StepCallback& on_step);
  bool run_and_wait(const StepCallback& on_step, bool hooks_are_due);
  void reset_local_variables();
  void rewind_source();
  bool load_batch();
  bool load_from_source();
  void prepare_standing_plan();
  std::shared_ptr<Plan> run_plan();
  void execute(Plan& plan);
  bool drive();
  void begin_epoch();
  void end_epoch();
  bool record_step(Plan& plan);
  bool run_checks();

  // In run_ahead.cpp. Those that give a bool give false if a step turns out to have failed.
  bool is_behind() const { return backlog_ && backlog_->steps() > 0; }
  bool has_prompt_hook_due() const { return hooks_.any_prompt_due(steps_run_, pacer_.now()); }
  void run_ahead();
  bool wait_for_steps();
  bool settle_backlog();

  // In resume.cpp.
  void resume();
  NamedTensors progress();
  void each_stateful_hook(const std::function<void(const std::string& prefix, Hook& hook)>& visit);

  Step step_;
  Host& host_;
  Pacer pacer_;
  HookList hooks_{*this};
  std::shared_ptr<Session> session_;
  std::optional<FinalityScope> finality_;
  Value global_step_;
  Value increment_;
  /// Each loss that a step may minimize, with the op that guards it.
  std::vector<std::pair<Value, Value>> guards_;
  Value diverged_;
  Values watched_scalars_;
  Feeds step_feeds_;
  bool has_loss_ = false;

  /// What every step fetches: its own fetches; in training the increment of the global step, and
  /// any guards with the divergence flag; the global step if steps may run ahead; and with a loss,
  /// the watched scalars.
  Values standing_fetches_;
  std::optional<size_t> divergence_flag_;
  std::vector<double> watched_;
  std::shared_ptr<Plan> standing_plan_;
  uint64_t standing_plan_inputs_ = 0;
  /// What the hooks add to the step in progress.
  RunRequest request_;
  Trace trace_;

  std::optional<DeviceBatches> batches_;
  /// Set while steps may run ahead.
  std::optional<Backlog> backlog_;
  std::optional<int64_t> late_global_step_;

  /// The first values of the local variables; a resumed run restores those that had changed.
  NamedTensors initial_locals_;
  int64_t resumed_position_ = 0;
  bool can_record_progress_ = false;

  bool has_started_ = false;
  int64_t batch_rows_ = 0;
  int64_t batch_revision_ = 0;
  int64_t first_random_counter_ = 0;
  int64_t steps_run_ = 0;
  int64_t epochs_begun_ = 0;
  int64_t epochs_completed_ = 0;
  std::string stop_reason_;
};

}  // namespace tenterhook
