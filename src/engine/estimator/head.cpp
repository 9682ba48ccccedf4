#include "estimator/head.h"

#include "nn/losses.h"

namespace tenterhook {

HeadOutput apply_head(Graph& graph, const Head& head, Mode mode, const Value& logits,
                      const Targets& targets) {
  const NameScope scope(graph, "head");
  const Response& response = *head.response;
  ModelSpec spec;
  spec.predictions = response.predictions(graph, logits);
  graph.alias("logits", spec.predictions[0].second);
  for (const auto& [key, value] : spec.predictions) graph.alias(key, value);
  if (mode == Mode::kPredict) return {spec, {}};

  graph.alias("labels", targets.at("labels"));
  const Value weights = find_target(targets, "weights");
  const Value losses = response.losses(graph, logits, targets);
  const Value weighted_losses = weighted(graph, losses, weights);
  graph.add_to_collection(collections::kLosses, weighted_losses);
  const char* reduction = head.reduction == LossReduction::kSum ? "Sum" : "Mean";
  spec.loss = graph.reduce_all(reduction, weighted_losses);
  if (mode == Mode::kEvaluate) {
    spec.metrics = response.metrics(graph, spec.predictions, targets);
    spec.metrics["average_loss"] = mean_metric(graph, losses, weights);
  }
  const Value standardized = response.standardized(graph, weighted_losses);
  const bool is_same = standardized == weighted_losses;
  return {spec, is_same ? spec.loss : graph.reduce_all(reduction, standardized)};
}

}  // namespace tenterhook
