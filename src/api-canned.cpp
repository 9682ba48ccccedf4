#include "estimator/canned.h"
#include "nn-options.h"
#include "r-arrays.h"
#include "r-columns.h"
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
  Head result{as_integer(field(head, "n_classes")), as_integer(field(head, "label_dimension")),
              as_strings(field(head, "vocabulary")),
              sums ? LossReduction::kSum : LossReduction::kSumOverBatchSize};
  if (SEXP scaling = field(head, "scaling"); !Rf_isNull(scaling)) {
    result.label_center = as_tensor(field(scaling, "center"), DType::kFloat64).values();
    result.label_scale = as_tensor(field(scaling, "scale"), DType::kFloat64).values();
  }
  return result;
}

CannedModel as_canned_model(const GraphPtr& graph, SEXP model) {
  CannedModel result{as_head(field(model, "head")),
                     {},
                     {},
                     as_string(field(model, "family")) == "dnn_linear_combined"};
  if (SEXP part = field(model, "linear"); !Rf_isNull(part)) {
    result.linear = {as_feature_columns(graph, field(part, "columns")),
                     as_optimizer(field(part, "optimizer"))};
  }
  if (SEXP part = field(model, "network"); !Rf_isNull(part)) {
    result.network = {as_feature_columns(graph, field(part, "columns")),
                      as_optimizer(field(part, "optimizer")),
                      as_integers(field(part, "hidden_units")),
                      as_transform(graph, field(part, "activation")),
                      as_number(field(part, "dropout")),
                      as_optional_number(field(part, "batch_norm_momentum"))};
  }
  return result;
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

// Builds a canned model, and gives its spec's parts.
// [[Rcpp::export(rng = false)]]
SEXP cpp_canned_spec(SEXP graph, SEXP model, SEXP mode, SEXP features, SEXP labels, SEXP weights) {
  return guarded([&] {
    const GraphPtr& builder = as_graph(graph);
    const Targets targets{as_value(*builder, labels), as_value(*builder, weights)};
    return r_spec(builder,
                  build_canned_model(*builder, as_canned_model(builder, model), as_mode(mode),
                                     as_features(*builder, features), targets));
  });
}
