#include "estimator/canned.h"
#include "nn-options.h"
#include "r-values.h"

using namespace tenterhook;

namespace {

Mode as_mode(SEXP mode) {
  const std::string name = as_string(mode);
  if (name == "train") return Mode::kTrain;
  return name == "eval" ? Mode::kEvaluate : Mode::kPredict;
}

Head as_head(SEXP head) {
  const bool sums = as_string(field(head, "loss_reduction")) == "sum";
  return {as_integer(field(head, "n_classes")), as_integer(field(head, "label_dimension")),
          as_strings(field(head, "vocabulary")),
          sums ? LossReduction::kSum : LossReduction::kSumOverBatchSize};
}

Rcpp::RObject r_spec(const GraphPtr& graph, const ModelSpec& spec) {
  RList predictions;
  for (const auto& [key, value] : spec.predictions) predictions.add(key, r_tensor(graph, value));
  RList metrics;
  for (const auto& [name, metric] : spec.metrics) {
    metrics.add(name, r_tensors(graph, {metric.value, metric.update}));
  }
  return RList()
      .add("loss", r_tensor(graph, spec.loss))
      .add("train_op", r_tensor(graph, spec.train_op))
      .add("predictions", predictions.finish())
      .add("eval_metric_ops", metrics.finish())
      .finish();
}

}  // namespace

// Builds a linear model, or a network if `model$network` is set, and gives its spec's parts.
// [[Rcpp::export(rng = false)]]
SEXP cpp_canned_spec(SEXP graph, SEXP model, SEXP mode, SEXP features, SEXP labels, SEXP weights) {
  return guarded([&] {
    const GraphPtr& builder = as_graph(graph);
    const CannedModel canned{as_feature_columns(builder, field(model, "columns")),
                             as_head(field(model, "head")),
                             as_optimizer(field(model, "optimizer"))};
    const Features inputs = as_features(*builder, features);
    const Targets targets{as_value(*builder, labels), as_value(*builder, weights)};
    SEXP layers = field(model, "network");
    if (Rf_isNull(layers)) {
      return r_spec(builder, build_linear_model(*builder, canned, as_mode(mode), inputs, targets));
    }
    const Network network{as_integers(field(layers, "hidden_units")),
                          as_transform(builder, field(layers, "activation")),
                          as_number(field(layers, "dropout"))};
    return r_spec(builder,
                  build_dnn_model(*builder, canned, network, as_mode(mode), inputs, targets));
  });
}
