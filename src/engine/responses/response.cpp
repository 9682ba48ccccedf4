#include "responses/response.h"

namespace tenterhook {

ServingSignature Response::signature(Builder& /*b*/, const Predictions& predictions) const {
  const Value& estimates = predictions.back().second;
  const bool is_one_float = outputs() == 1 && estimates.dtype() == DType::kFloat32;
  return {is_one_float ? "regress" : "predict", {{"outputs", estimates}}};
}

Value Response::standard_labels(Graph& graph, const Targets& targets, DType dtype) const {
  return graph.reshape_rest(graph.cast(targets.at("labels"), dtype), 1, {traits_.label_width});
}

NamedMetrics mean_metrics(Graph& graph, const Value& labels, const Value& estimates,
                          const Value& weights) {
  return {{"label/mean", mean_metric(graph, labels, weights)},
          {"prediction/mean", mean_metric(graph, estimates, weights)}};
}

Value label_column(Graph& graph, const Targets& targets, int64_t index, DType dtype) {
  return graph.cast(graph.slice(targets.at("labels"), 1, index, 1), dtype);
}

Value x_log_x(Builder& b, const Value& x) {
  return b.mul(x, b.op("Log", {b.where(b.less(0, x), x, 1)}));
}

}  // namespace tenterhook
