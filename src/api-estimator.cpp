#include <algorithm>
#include <vector>

#include "estimator/estimator.h"
#include "handles.h"
#include "hook-factory.h"
#include "prediction-array.h"
#include "r-arrays.h"
#include "r-input.h"
#include "r-values.h"
#include "session-options.h"
#include "weights.h"

using namespace tenterhook;

namespace {

ModelSpec as_spec(Graph& graph, SEXP spec) {
  ModelSpec result;
  result.loss = as_value(graph, field(spec, "loss"));
  result.train_op = as_value(graph, field(spec, "train_op"));
  const Strings keys = names_of(field(spec, "predictions"));
  const Values predictions = as_values(graph, field(spec, "predictions"));
  for (size_t i = 0; i < keys.size(); ++i) result.predictions.emplace_back(keys[i], predictions[i]);
  const Strings names = names_of(field(spec, "eval_metric_ops"));
  const std::vector<SEXP> metrics = as_elements(field(spec, "eval_metric_ops"));
  for (size_t i = 0; i < names.size(); ++i) {
    const Values pair = as_values(graph, metrics[i]);
    result.metrics[names[i]] = {pair.at(0), pair.at(1)};
  }
  return result;
}

/// Owns what a Job refers to, and marks the weights as in use meanwhile. `run` is the list that R's
/// prepare_run() makes.
class Run {
 public:
  explicit Run(SEXP run)
      : run_(run),
        batch_(as_batch(field(run, "batch_handles"))),
        source_(as_source(batch_.layout, field(run, "input"))),
        weights_(as_weights(field(run, "weights"))) {
    ++weights_.runs;
  }
  ~Run() { --weights_.runs; }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  Job job() {
    const GraphPtr& graph = as_graph(field(run_, "graph"));
    return {graph,
            as_spec(*graph, field(run_, "spec")),
            source_,
            batch_.blocks,
            make_hooks(field(run_, "hooks"), field(run_, "objects")),
            run_session_options(run_, workload(*graph)),
            host_,
            &weights_.memory,
            as_integer(field(run_, "is_whole_model")) != 0,
            as_integer(field(field(run_, "input"), "separates_epochs")) != 0};
  }

 private:
  // Training goes by the model alone, so that a resumed run stays on its device.
  Workload workload(const Graph& graph) const {
    SEXP input = field(run_, "input");
    const int64_t rows =
        std::min(as_integer(field(input, "batch_size")), as_integer(field(input, "rows")));
    Workload work{count_multiply_adds(graph, rows)};
    if (as_string(field(run_, "mode")) != "train") work.steps = as_number(field(run_, "batches"));
    return work;
  }

  SEXP run_;
  BatchHandle batch_;
  TableSource source_;
  WeightsHandle& weights_;
  RHost host_;
};

/// For each name, a matrix of steps and values.
Rcpp::RObject r_series(const History::Series& series) {
  RList list;
  for (const auto& [name, points] : series) {
    std::vector<double> cells;
    for (const auto& [step, value] : points)
      cells.insert(cells.end(), {static_cast<double>(step), value});
    list.add(name, r_array(Tensor::from_values(DType::kFloat64,
                                               {static_cast<int64_t>(points.size()), 2}, cells)));
  }
  return list.finish();
}

}  // namespace

// [[Rcpp::export(rng = false)]]
void cpp_train(SEXP run) {
  guarded([&] { train(Run(run).job()); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_evaluate(SEXP run) {
  return guarded([&] {
    RList metrics;
    for (const auto& [name, value] : evaluate(Run(run).job())) metrics.add(name, r_array(value));
    return metrics.finish();
  });
}

// Gives `arrays`, one for each prediction, and how many of their `rows` were filled before the run
// ended. There are no arrays if there was no batch.
// [[Rcpp::export(rng = false)]]
SEXP cpp_predict(SEXP run) {
  return guarded([&] {
    const int64_t total = as_integer(field(field(run, "input"), "rows"));
    std::vector<PredictionArray> arrays;
    int64_t filled = 0;
    predict(Run(run).job(), [&](const RunValues& batch) {
      for (size_t i = 0; i < batch.size(); ++i) {
        if (i == arrays.size()) arrays.emplace_back(batch[i].type(), total);
        arrays[i].write(batch[i], filled);
      }
      filled += batch[0].shape()[0];
    });
    RList list;
    for (const PredictionArray& prediction : arrays) list.add(prediction.array());
    return RList()
        .add("arrays", list.finish())
        .add("rows", r_number(static_cast<double>(filled)))
        .finish();
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_history_new() {
  return guarded([] { return make_handle(HistoryHandle{std::make_shared<History>()}); });
}

// The `records` as a matrix of step, mean loss and total loss, and the History's other fields.
// [[Rcpp::export(rng = false)]]
SEXP cpp_history_read(SEXP handle) {
  return guarded([&] {
    const History& history = *from_handle<HistoryHandle>(handle).history;
    std::vector<double> cells;
    for (const History::Record& record : history.records) {
      cells.insert(cells.end(),
                   {static_cast<double>(record.step), record.mean_loss, record.total_loss});
    }
    const Shape shape{static_cast<int64_t>(history.records.size()), 3};
    return RList()
        .add("records", r_array(Tensor::from_values(DType::kFloat64, shape, cells)))
        .add("scalars", r_series(history.scalars))
        .add("evaluations", r_series(history.evaluations))
        .add("steps_run", r_number(static_cast<double>(history.steps_run)))
        .add("stop_reason", r_string(history.stop_reason))
        .finish();
  });
}
