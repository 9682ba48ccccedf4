#include "estimator/head.h"

#include "core/error.h"
#include "nn/losses.h"

namespace tenterhook {

Value logit_offsets(Graph& graph, const Response& response, const Targets& targets, DType dtype) {
  const Value offset = find_target(targets, "offset");
  return offset ? graph.cast(response.offset_logits(graph, offset), dtype) : Value();
}

Value example_weights(Graph& graph, const Targets& targets, const Value& like) {
  const Value weights = find_target(targets, "weights");
  if (!weights) return graph.fill_like(graph.slice(like, 1, 0, 1), 1);
  require(weights.shape().slice(1, weights.rank()).elements() == 1,
          "This model takes one weight for each example.");
  return graph.cast(weights, like.dtype());
}

HeadOutput apply_head(Graph& graph, const Head& head, Mode mode, Value logits, Targets targets) {
  const NameScope scope(graph, "head");
  const Response& response = *head.response;
  const DType dtype = logits.dtype();
  graph.alias(kHeadInput, logits);
  if (const Value offsets = logit_offsets(graph, response, targets, dtype)) {
    logits = graph.add(logits, offsets);
  }
  if (head.narrows_logits) logits = graph.cast(logits, DType::kFloat32);
  Value parameters;
  if (const int64_t count = response.traits().parameters) {
    parameters =
        graph.variable("parameters", graph.fill({dtype, {count}}, 0), VariableRole::kTrainable);
    targets["parameters"] = graph.cast(parameters, logits.dtype());
  }
  ModelSpec spec;
  spec.predictions = response.predictions(graph, logits, targets);
  graph.alias("logits", spec.predictions[0].second);
  for (const auto& [key, value] : spec.predictions) graph.alias(key, value);
  if (mode == Mode::kPredict) return {spec, {}, parameters};

  graph.alias("labels", targets.at("labels"));
  const Value weights = find_target(targets, "weights");
  const Value losses = response.losses(graph, logits, targets);
  Value weighted_losses = weighted(graph, losses, weights);
  if (head.relay_losses) weighted_losses = head.relay_losses(weighted_losses);
  graph.add_to_collection(collections::kLosses, weighted_losses);
  const char* reduction = head.reduction == LossReduction::kSum ? "Sum" : "Mean";
  spec.loss = graph.reduce_all(reduction, weighted_losses);
  if (mode == Mode::kEvaluate) {
    spec.metrics = response.metrics(graph, spec.predictions, targets);
    if (spec.metrics.count("average_loss") == 0) {
      spec.metrics["average_loss"] = mean_metric(graph, losses, weights);
    }
  }
  const Value standardized = graph.cast(response.standardized(graph, weighted_losses), dtype);
  const bool is_same = standardized == weighted_losses;
  return {spec, is_same ? spec.loss : graph.reduce_all(reduction, standardized), parameters};
}

}  // namespace tenterhook
