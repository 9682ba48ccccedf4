#include "estimator/head.h"

#include "core/error.h"
#include "nn/losses.h"

namespace tenterhook {
namespace {

constexpr int64_t kAucThresholds = 200;

Predictions predictions_of(Graph& graph, const Head& head, const Value& logits) {
  if (head.classes == 0) return {{"predictions", logits}};
  Predictions predictions{{"logits", logits}};
  Value scores = logits;
  if (head.classes == 2) {
    predictions.emplace_back("logistic", graph.op("Sigmoid", {logits}));
    scores = graph.concat({graph.fill_like(logits, 0), logits}, 1);
  }
  const Value ids = graph.expand_dims(graph.op("ArgMax", {scores}, {{"axis", 1}}), 1);
  predictions.emplace_back("probabilities", graph.op("Softmax", {scores}));
  predictions.emplace_back("class_ids", ids);
  predictions.emplace_back(
      "classes", graph.gather(graph.constant(Tensor::from_strings(head.class_names())), ids));
  return predictions;
}

Recipe loss_of(const Head& head) {
  if (head.classes == 0) return {"squared_error", {}};
  return {head.classes == 2 ? "binary_crossentropy" : "sparse_categorical_crossentropy",
          {{"from_logits", true}}};
}

std::map<std::string, Metric> metrics_of(Graph& graph, const Head& head, const Value& losses,
                                         const Targets& targets) {
  const auto& [labels, weights] = targets;
  std::map<std::string, Metric> metrics{{"average_loss", mean_metric(graph, losses, weights)}};
  if (head.classes > 0) {
    metrics["accuracy"] = accuracy_metric(graph, labels, graph.find("class_ids"), weights);
  }
  if (head.classes > 2) return metrics;

  const Value estimate = graph.find(head.classes == 0 ? "predictions" : "logistic");
  const Metric label_mean = mean_metric(graph, labels, weights);
  metrics["label/mean"] = label_mean;
  metrics["prediction/mean"] = mean_metric(graph, estimate, weights);
  if (head.classes == 0) return metrics;

  const Value ids = graph.find("class_ids");
  metrics["accuracy_baseline"] = {
      graph.binary("Maximum", label_mean.value, graph.sub(1, label_mean.value)), label_mean.update};
  metrics["precision"] = precision_metric(graph, labels, ids, 0.5, weights);
  metrics["recall"] = recall_metric(graph, labels, ids, 0.5, weights);
  metrics["auc"] = auc_metric(graph, labels, estimate, Curve::kRoc, kAucThresholds, weights);
  metrics["auc_precision_recall"] =
      auc_metric(graph, labels, estimate, Curve::kPrecisionRecall, kAucThresholds, weights);
  return metrics;
}

}  // namespace

Strings Head::class_names() const {
  Strings names = vocabulary;
  for (auto id = static_cast<int64_t>(names.size()); id < classes; ++id) {
    names.push_back(std::to_string(id));
  }
  return names;
}

HeadOutput apply_head(Graph& graph, const Head& head, Mode mode, Value logits,
                      const Targets& targets) {
  const NameScope scope(graph, "head");
  const auto per_output = [&](const std::vector<double>& values) {
    return graph.constant(Tensor::from_values(DType::kFloat32, {head.label_dimension}, values));
  };
  const Value scale = head.label_scale.empty() ? Value() : per_output(head.label_scale);
  if (scale) logits = graph.add(graph.mul(logits, scale), per_output(head.label_center));
  ModelSpec spec;
  spec.predictions = predictions_of(graph, head, logits);
  graph.alias("logits", logits);
  for (const auto& [key, value] : spec.predictions) graph.alias(key, value);
  if (mode == Mode::kPredict) return {spec, {}};

  require(bool(targets.labels), "Training and evaluation need labels.");
  graph.alias("labels", targets.labels);
  const Value losses = unreduced_loss(graph, loss_of(head), targets.labels, logits);
  const Value weighted_losses = weighted(graph, losses, targets.weights);
  graph.add_to_collection(collections::kLosses, weighted_losses);
  const char* reduction = head.reduction == LossReduction::kSum ? "Sum" : "Mean";
  spec.loss = graph.reduce_all(reduction, weighted_losses);
  if (mode == Mode::kEvaluate) spec.metrics = metrics_of(graph, head, losses, targets);
  if (!scale) return {spec, spec.loss};
  return {spec, graph.reduce_all(reduction, graph.div(graph.div(weighted_losses, scale), scale))};
}

}  // namespace tenterhook
