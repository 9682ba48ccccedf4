#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/host.h"
#include "runtime/session.h"

namespace tenterhook {

enum class Mode { kTrain, kEvaluate, kPredict };

using Metrics = std::map<std::string, double>;

/// A tensor, or the name under which a hook will find it once the graph exists.
class TensorRef {
 public:
  TensorRef(Value value) : value_(std::move(value)) {}
  TensorRef(std::string name) : name_(std::move(name)) {}
  TensorRef(const char* name) : name_(name) {}

  std::string name() const { return value_ ? value_.name() : name_; }
  Value resolve(Graph& graph) const { return value_ ? graph.resolve(value_) : graph.find(name_); }

 private:
  Value value_;
  std::string name_;
};

/// What a hook is given before the session exists, while the graph can still grow.
struct RunSetup {
  Graph& graph;
  Mode mode;
  /// The step's loss. Empty in prediction.
  Value loss;
  Values watched;

  /// Asks the loop to keep a scalar's value from every step that has a loss, whether or not the
  /// hook is due. Returns the index for RunContext::watched().
  size_t watch(const Value& scalar) {
    watched.push_back(scalar);
    return watched.size() - 1;
  }
};

/// The run in progress, as its hooks see it.
class RunContext {
 public:
  virtual Session& session() = 0;
  virtual Host& host() = 0;
  virtual Mode mode() const = 0;
  /// What each step fetches for its own sake.
  virtual const Values& step_fetches() const = 0;

  /// The steps that this run has completed.
  virtual int64_t steps_run() const = 0;
  /// The steps since the input's first batch, which in a resumed run include those before it.
  virtual int64_t position() const = 0;
  /// The training steps that the model has completed.
  virtual int64_t global_step() = 0;
  /// The pass over the input, from 1.
  virtual int64_t epoch() const = 0;
  /// The epochs that every hook has seen end, in a run that counts them.
  virtual int64_t epochs_completed() const = 0;
  /// The rows of the source's batch.
  virtual int64_t batch_rows() const = 0;
  /// Whether the step computes the loss. In a monitor, one step may and the next not.
  virtual bool has_loss() const = 0;
  /// What an eager step has summarised, encoded.
  virtual std::string computed_summary() = 0;
  /// A watched scalar's value in the last completed step that had a loss.
  virtual double watched(size_t index) const = 0;

  /// Whether other ranks run these hooks too. What they must do together they can't time by their
  /// own clocks, but only by the chief's, which each must ask for at the same point.
  virtual bool has_other_ranks() const = 0;
  virtual double common_time() = 0;

  /// Each of these reaches every hook at once.
  virtual void log_scalar(const std::string& name, double value) = 0;
  virtual void report_evaluation(const Metrics& metrics) = 0;

  /// What a checkpoint made now would hold. With `resumable`, that includes the run's progress.
  virtual NamedTensors checkpoint_contents(bool resumable) = 0;
  /// Copies of the variables that it takes to bring the model back to its present state.
  virtual NamedTensors copy_weights() = 0;

  /// Ends the run once the step in progress, if any, is over. The first reason given is kept.
  virtual void request_stop(const std::string& reason) = 0;
  /// Empty until a stop is requested.
  virtual const std::string& stop_reason() const = 0;

 protected:
  ~RunContext() = default;
};

/// What one hook adds to the coming step.
struct RunRequest {
  /// Keeps the vectors' memory, so that a steady step allocates nothing.
  void clear() {
    fetches.clear();
    feeds.clear();
    trace = false;
  }

  Values fetches;
  Feeds feeds;
  bool trace = false;
};

/// The values of one hook's fetches, in order. Valid only during after_run().
class RunValues {
 public:
  RunValues(Plan& plan, size_t first, size_t count, const Trace* trace = nullptr)
      : plan_(plan), first_(first), count_(count), trace_(trace) {}

  /// Null unless this hook asked for one.
  const Trace* trace() const { return trace_; }

  size_t size() const { return count_; }
  const Tensor& operator[](size_t index) const { return plan_.result(first_ + index); }

 private:
  Plan& plan_;
  size_t first_;
  size_t count_;
  const Trace* trace_;
};

/// When a hook is next called: once the run has completed `steps_run` steps, or the host's clock
/// has reached `time`.
struct Due {
  static constexpr int64_t kNeverStep = std::numeric_limits<int64_t>::max();
  static constexpr double kNeverTime = std::numeric_limits<double>::infinity();

  static Due always() { return {0, kNeverTime}; }
  static Due never() { return {kNeverStep, kNeverTime}; }
  static Due after_steps(int64_t count) { return {count, kNeverTime}; }
  static Due at_time(double seconds) { return {kNeverStep, seconds}; }

  bool has_come(int64_t steps, double now) const { return steps >= steps_run || now >= time; }

  int64_t steps_run;
  double time;
};

/// Watches and steers a MonitoredSession. Every call is made on the thread that runs the loop, and
/// each event reaches the hooks in their order. An exception from any call ends the run.
class Hook {
 public:
  virtual ~Hook() = default;

  /// Starts a run: reset any state here, so that the hook can be used again.
  virtual void begin(RunSetup& /*setup*/) {}
  virtual void after_create_session(RunContext& /*context*/) {}

  /// Asked after after_create_session() and after each after_run(). Until then the hook costs
  /// nothing: before_run() and after_run() are skipped.
  virtual Due next_due(RunContext& /*context*/) { return Due::always(); }
  /// The step's batch is loaded. A stop requested here still lets the step run.
  virtual void before_run(RunContext& /*context*/, RunRequest& /*request*/) {}
  virtual void after_run(RunContext& /*context*/, const RunValues& /*values*/) {}

  /// Whether after_run() may come some steps late, with no before_run(), so that an accelerator
  /// need not stop for it. It then sees its own step's counts, rows and watched scalars, and must
  /// use nothing else.
  virtual bool can_wait() const { return false; }

  /// Like next_due(), for after_step(), which a hook that fetches nothing can use instead.
  virtual Due next_check(RunContext& /*context*/) { return Due::never(); }
  /// A step is complete, and every after_run() for it has returned.
  virtual void after_step(RunContext& /*context*/) {}

  /// In a run that counts epochs: before any before_run() of an epoch's first step, and after every
  /// after_step() of its last.
  virtual void before_epoch(RunContext& /*context*/) {}
  virtual void after_epoch(RunContext& /*context*/) {}

  virtual void on_scalar(RunContext& /*context*/, const std::string& /*name*/, double /*value*/) {}
  virtual void after_evaluate(RunContext& /*context*/, const Metrics& /*metrics*/) {}

  /// A hook with a kind has its state kept for a resumed run, under that kind and its ordinal among
  /// the hooks of that kind. restore_state() comes between begin() and after_create_session().
  virtual const char* stateful_kind() const { return nullptr; }
  virtual NamedTensors save_state() { return {}; }
  virtual void restore_state(const NamedTensors& /*state*/) {}
  /// The run takes up an unfinished one, and every after_create_session() has returned.
  virtual void after_resume(RunContext& /*context*/) {}

  /// The training loss was not finite, so the step changed nothing and the run is about to stop.
  virtual void on_divergence(RunContext& /*context*/) {}
  /// The last step is over. An exception from here still leaves a run that can be resumed.
  virtual void before_end(RunContext& /*context*/) {}
  /// The run is over, with no error.
  virtual void end(RunContext& /*context*/) {}
  /// Every hook's end() has returned, so the weights are final.
  virtual void after_end(RunContext& /*context*/) {}
  /// An exception is ending the run. Save what must survive it; don't call into the host.
  virtual void on_error(RunContext& /*context*/) {}
};

/// A hook that takes no part in the steps themselves.
class BetweenStepsHook : public Hook {
 public:
  Due next_due(RunContext& /*context*/) final { return Due::never(); }
};

using Hooks = std::vector<std::shared_ptr<Hook>>;

}  // namespace tenterhook
