#include "estimator/estimator.h"

#include <utility>

#include "core/error.h"
#include "hooks/same_model.h"
#include "nn/replication.h"

namespace tenterhook {
namespace {

/// Checks the loss, and publishes it under the name and in the collection where hooks look.
Value published_loss(Graph& graph, const Value& given, Mode mode) {
  require(bool(given), "The model's spec needs a `loss` for training and evaluation.");
  require(is_float(given.dtype()) && given.shape().elements() == 1,
          "The spec's `loss` must be one floating-point number, not ", given.type(), ".");
  Value loss = given.rank() == 0 ? given : graph.reshape(given, {});
  if (mode == Mode::kTrain) loss = over_replicas(graph, loss);
  graph.alias("loss", loss);
  graph.add_to_collection(collections::kLosses, loss);
  return loss;
}

void note_new_slots(const Graph& graph, const NamedTypes& stored, Host& host) {
  for (const VariableDef& definition : graph.variables()) {
    if (definition.role != VariableRole::kState || stored.count(definition.variable.name()) > 0)
      continue;
    return host.log(LogLevel::kInfo,
                    text("The trained weights lack this optimizer's state, such as `",
                         definition.variable.name(), "`, so that starts afresh."));
  }
}

MonitoredSession open_session(Job& job, Mode mode, Values fetches, Value loss) {
  job.session.may_create_variables = mode == Mode::kTrain;
  const NamedTypes stored = job.session.variables->types();
  if ((mode == Mode::kTrain || job.is_whole_model) && stored.count("global_step") > 0) {
    check_same_model(*job.graph, stored, kTrainedWeightsBelong);
    if (mode == Mode::kTrain) note_new_slots(*job.graph, stored, job.host);
  }
  for (const auto& [key, value] : job.spec.predictions) {
    if (!job.graph->lookup(key)) job.graph->alias(key, value);
  }
  Step step{mode,        std::move(fetches), std::move(loss),
            &job.source, job.batch_blocks,   mode == Mode::kTrain ? job.memory : nullptr};
  step.counts_epochs = job.counts_epochs;
  step.replicas = job.replicas;
  return {job.graph, std::move(step), job.hooks, job.session, job.host};
}

Values prediction_fetches(const Predictions& predictions) {
  require(!predictions.empty(), "The model's spec needs `predictions` for prediction.");
  Values fetches;
  for (const auto& [key, value] : predictions) {
    require(!value.is_operation(), "The prediction `", key, "` is an operation and has no value.");
    fetches.push_back(value);
  }
  return fetches;
}

void check_rows(const Predictions& predictions, const RunValues& values, int64_t rows) {
  for (size_t i = 0; i < values.size(); ++i) {
    const Shape& shape = values[i].shape();
    require(shape.rank() > 0 && shape[0] == rows, "The prediction `", predictions[i].first,
            "` has shape ", shape, " for a batch of ", rows,
            " rows.\nIts first dimension must be the batch.");
  }
}

}  // namespace

int64_t trained_steps(const VariableStore& variables) {
  const TensorType* type = variables.type_of("global_step");
  if (type == nullptr || type->shape.elements() != 1) return 0;
  Tensor staging;
  return static_cast<int64_t>(variables.read("global_step", staging).at(0));
}

void train(Job job) {
  Graph& graph = *job.graph;
  const Value loss = published_loss(graph, job.spec.loss, Mode::kTrain);
  require(job.spec.train_op && job.spec.train_op.is_operation(),
          "The model's spec needs a `train_op` for training, such as minimize() returns.");
  Values updates = graph.collection(collections::kUpdateOps);
  updates.push_back(job.spec.train_op);
  open_session(job, Mode::kTrain, {graph.group(updates), loss}, loss).run();
}

std::map<std::string, Tensor> evaluate(Job job, Ranks* ranks) {
  Graph& graph = *job.graph;
  if (ranks != nullptr) replicate(graph, ranks->size());
  const Value loss = published_loss(graph, job.spec.loss, Mode::kEvaluate);
  require(job.spec.metrics.emplace("loss", mean_loss_metric(graph, loss)).second,
          "A metric can't be called `loss`, which is the name of the mean loss.");
  Values updates;
  Values values;
  for (const auto& entry : job.spec.metrics) {
    updates.push_back(entry.second.update);
    values.push_back(entry.second.value);
  }
  MonitoredSession loop = open_session(job, Mode::kEvaluate, {graph.group(updates)}, loss);
  loop.run();
  const Values totals = graph.collection(collections::kMetricTotals);
  if (ranks != nullptr) ranks->add_up(totals);
  // The last total counts the batches.
  if (loop.session().read(totals.back()).at(0) == 0) {
    fail(ErrorCode::kOutOfRange, "The evaluation stopped before its first batch.");
  }

  const std::vector<Tensor> results = loop.session().run(values);
  std::map<std::string, Tensor> metrics;
  for (const auto& entry : job.spec.metrics) metrics.emplace(entry.first, results[metrics.size()]);
  return metrics;
}

void predict(Job job, const PredictionCallback& on_batch) {
  const Predictions& predictions = job.spec.predictions;
  open_session(job, Mode::kPredict, prediction_fetches(predictions), {})
      .run([&](const RunValues& values, int64_t rows) {
        check_rows(predictions, values, rows);
        on_batch(values);
      });
}

PredictionLoop::PredictionLoop(Job job)
    : job_(std::move(job)),
      loop_(open_session(job_, Mode::kPredict, prediction_fetches(job_.spec.predictions), {})) {}

bool PredictionLoop::next(const PredictionCallback& on_batch) {
  if (!std::exchange(has_started_, true)) loop_.start();
  const int64_t before = loop_.steps_run();
  if (loop_.stop_reason().empty()) {
    loop_.step_with(Values(loop_.step_fetches()), {}, [&](const RunValues& values, int64_t rows) {
      check_rows(job_.spec.predictions, values, rows);
      on_batch(values);
    });
  }
  if (loop_.steps_run() > before) return true;
  loop_.finish();
  return false;
}

}  // namespace tenterhook
