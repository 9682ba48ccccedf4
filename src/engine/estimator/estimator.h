#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "distribute/ranks.h"
#include "estimator/model_spec.h"
#include "hooks/monitored_session.h"

// The three verbs of an estimator, each a thin layer over MonitoredSession. The estimator's lasting
// state is the VariableStore in the session options.

namespace tenterhook {

/// A model's graph for one mode, and what it runs with.
struct Job {
  std::shared_ptr<Graph> graph;
  ModelSpec spec;
  Source& source;
  Values batch_blocks;
  Hooks hooks;
  SessionOptions session;
  Host& host;
  /// For training: what it resumes from and what its checkpoints say of the model. May be null.
  RunMemory* memory = nullptr;
  /// Whether the graph has all the model's layers. In training it always has.
  bool is_whole_model = false;
  /// See Step.
  bool counts_epochs = false;
  /// The source and the session options must then be theirs. For training, so must the graph be
  /// replicated.
  Replicas* replicas = nullptr;
};

/// The global step of the weights in `variables`; 0 if there are none.
int64_t trained_steps(const VariableStore& variables);

/// Trains until the input ends or a hook stops the run.
void train(Job job);

/// Gives the spec's metrics, and `loss`, the mean of the batches' losses. With `ranks`, which must
/// be the job's replicas, they are those of all.
std::map<std::string, Tensor> evaluate(Job job, Ranks* ranks = nullptr);

using PredictionCallback = std::function<void(const RunValues& predictions)>;

/// Passes each batch's predictions, in the spec's order, to `on_batch`. Throws unless each has one
/// row for each example.
void predict(Job job, const PredictionCallback& on_batch);

/// Like predict(), for a caller that asks for each batch.
class PredictionLoop {
 public:
  explicit PredictionLoop(Job job);

  /// Returns false, with the hooks ended, if there is no batch. Don't call it again after that.
  bool next(const PredictionCallback& on_batch);

 private:
  Job job_;
  MonitoredSession loop_;
  bool has_started_ = false;
};

}  // namespace tenterhook
