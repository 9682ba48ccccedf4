#pragma once

#include <functional>
#include <memory>

#include "distribute/ranks.h"
#include "estimator/model_spec.h"
#include "hooks/monitored_session.h"
#include "nn/ranking_metrics.h"

// The three verbs of an estimator, each a thin layer over MonitoredSession. The estimator's lasting
// state is the VariableStore in the session options, which only training changes.

namespace tenterhook {

/// A model's graph for one mode, and what it runs with.
struct ModelRun {
  std::shared_ptr<Graph> graph;
  ModelSpec spec;
  Source& source;
  Values batch_blocks;
  Hooks hooks;
  SessionOptions session;
  Host& host;
  /// What training resumes from, and what its checkpoints say of the model. It may be null.
  RunMemory* memory = nullptr;
  /// Whether the graph has all the model's layers. In training it always has.
  bool is_whole_model = false;
  /// See Step.
  bool counts_epochs = false;
  /// With replicas, the source and the session options must be theirs, and a training graph must
  /// be replicated.
  Replicas* replicas = nullptr;
  /// Only a model that is partly outside the graph has a driver.
  std::shared_ptr<StepDriver> driver = nullptr;
};

/// The global step of the weights in `variables`; 0 if there are none.
int64_t trained_steps(const VariableStore& variables);

/// Returns the loop that trains. The run must outlive it.
std::unique_ptr<MonitoredSession> open_training(ModelRun& run);

/// Trains until the input ends or a hook stops the run.
void train(ModelRun run);

/// Evaluates the weights as they are whenever it is asked. The session opens the first time, so the
/// weights need not exist before that.
class Evaluation {
 public:
  /// With `ranks`, which must be the run's replicas, the metrics are those of all the ranks.
  explicit Evaluation(ModelRun run, Ranks* ranks = nullptr);

  /// Returns the spec's metrics, and `loss`, the mean of the batches' losses.
  NamedTensors compute();

 private:
  void run_batches(Values updates);
  void finish_ranking(Ranking& ranking);

  ModelRun run_;
  Ranks* ranks_;
  Value loss_;
  std::vector<std::unique_ptr<Ranking>> rankings_;
  std::unique_ptr<MonitoredSession> loop_;
};

/// Those of an evaluation's results that are single numbers.
Metrics scalar_metrics(const NamedTensors& results);

/// Predicts one batch for each call.
class PredictionLoop {
 public:
  using Callback = std::function<void(const RunValues& predictions)>;

  explicit PredictionLoop(ModelRun run);

  /// Passes the batch's predictions, in the spec's order, to `on_batch`, and throws unless each has
  /// one row for each example. Returns false, with the hooks ended, if there is no batch. Don't
  /// call it again after that.
  bool next(const Callback& on_batch);

 private:
  ModelRun run_;
  std::unique_ptr<MonitoredSession> loop_;
  bool has_started_ = false;
};

}  // namespace tenterhook
