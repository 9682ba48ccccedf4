#include "estimator/estimator.h"

#include <utility>

#include "core/error.h"
#include "hooks/same_model.h"
#include "nn/optimizer.h"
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

std::unique_ptr<MonitoredSession> open_session(ModelRun& run, Mode mode, Values fetches,
                                               Value loss) {
  run.session.may_create_variables = mode == Mode::kTrain;
  run.session.may_change_variables = mode == Mode::kTrain;
  const NamedTypes stored = run.session.variables->types();
  if ((mode == Mode::kTrain || run.is_whole_model) && stored.count("global_step") > 0) {
    check_same_model(*run.graph, stored, kTrainedWeightsBelong);
    if (mode == Mode::kTrain) note_new_slots(*run.graph, stored, run.host);
  }
  if (mode == Mode::kTrain) start_ftrl_from_stored_weights(fetches[0], *run.session.variables);
  for (const auto& [key, value] : run.spec.predictions) {
    if (!run.graph->lookup(key)) run.graph->alias(key, value);
  }
  Step step{mode,        std::move(fetches), std::move(loss),
            &run.source, run.batch_blocks,   mode == Mode::kTrain ? run.memory : nullptr};
  step.driver = run.driver.get();
  step.counts_epochs = run.counts_epochs;
  step.replicas = run.replicas;
  return std::make_unique<MonitoredSession>(run.graph, std::move(step), run.hooks, run.session,
                                            run.host);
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

std::unique_ptr<MonitoredSession> open_training(ModelRun& run) {
  Graph& graph = *run.graph;
  const Value loss = published_loss(graph, run.spec.loss, Mode::kTrain);
  Values updates = graph.collection(collections::kUpdateOps);
  if (!run.driver) {
    require(run.spec.train_op && run.spec.train_op.is_operation(),
            "The model's spec needs a `train_op` for training, such as minimize() returns.");
    updates.push_back(run.spec.train_op);
  }
  return open_session(run, Mode::kTrain, {graph.group(updates), loss}, loss);
}

void train(ModelRun run) { open_training(run)->run(); }

Evaluation::Evaluation(ModelRun run, Ranks* ranks) : run_(std::move(run)), ranks_(ranks) {
  Graph& graph = *run_.graph;
  if (ranks != nullptr) replicate(graph, ranks->size());
  loss_ = published_loss(graph, run_.spec.loss, Mode::kEvaluate);
  require(run_.spec.metrics.emplace("loss", mean_loss_metric(graph, loss_)).second,
          "A metric can't be called `loss`, which is the name of the mean loss.");
  rankings_ = rankings_of(graph);
}

void Evaluation::run_batches(Values updates) {
  if (!loop_) {
    Values fetches{run_.graph->group(std::move(updates))};
    for (const auto& ranking : rankings_) fetches.push_back(ranking->examples());
    loop_ = open_session(run_, Mode::kEvaluate, fetches, loss_);
  }
  // With no callback, an accelerator may run ahead of the loop.
  if (rankings_.empty()) return loop_->run();
  for (const auto& ranking : rankings_) ranking->take();
  loop_->run([this](const RunValues& values, int64_t /*rows*/) {
    for (size_t i = 0; i < rankings_.size(); ++i) {
      rankings_[i]->add(values[i + 1].data<double>(), values[i + 1].elements());
    }
  });
}

void Evaluation::finish_ranking(Ranking& ranking) {
  if (ranks_ != nullptr) {
    const std::vector<double> all = ranks_->join_numbers(ranking.take());
    ranking.add(all.data(), all.size());
  }
  const Value& results = ranking.results();
  loop_->session().assign(results,
                          Tensor::from_values(DType::kFloat64, results.shape(), ranking.compute()));
}

NamedTensors Evaluation::compute() {
  Values updates;
  Values values;
  for (const auto& entry : run_.spec.metrics) {
    updates.push_back(entry.second.update);
    values.push_back(entry.second.value);
  }
  run_batches(updates);
  const Values totals = run_.graph->collection(collections::kMetricTotals);
  if (ranks_ != nullptr) ranks_->add_up(totals);
  for (const auto& ranking : rankings_) finish_ranking(*ranking);
  // The last total counts the batches.
  if (loop_->session().read(totals.back()).at(0) == 0) {
    fail(ErrorCode::kOutOfRange, "The evaluation stopped before its first batch.");
  }

  const std::vector<Tensor> results = loop_->session().run(values);
  NamedTensors metrics;
  for (const auto& entry : run_.spec.metrics) metrics.emplace(entry.first, results[metrics.size()]);
  return metrics;
}

Metrics scalar_metrics(const NamedTensors& results) {
  Metrics metrics;
  for (const auto& [name, value] : results) {
    if (value.elements() == 1 && value.dtype() != DType::kString) metrics[name] = value.at(0);
  }
  return metrics;
}

PredictionLoop::PredictionLoop(ModelRun run)
    : run_(std::move(run)),
      loop_(open_session(run_, Mode::kPredict, prediction_fetches(run_.spec.predictions), {})) {}

bool PredictionLoop::next(const Callback& on_batch) {
  try {
    if (!std::exchange(has_started_, true)) loop_->start();
    const int64_t before = loop_->steps_run();
    if (loop_->stop_reason().empty()) {
      loop_->step_with(loop_->step_fetches(), {}, [&](const RunValues& values, int64_t rows) {
        check_rows(run_.spec.predictions, values, rows);
        on_batch(values);
      });
    }
    if (loop_->steps_run() > before) return true;
    loop_->finish();
    return false;
  } catch (...) {
    loop_->abandon();
    throw;
  }
}

}  // namespace tenterhook
