#include "responses/standardized.h"

#include <algorithm>

namespace tenterhook {

StandardizedResponse::StandardizedResponse(const ResponseTraits& traits, const Attrs& settings,
                                           int power)
    : Response(traits), needs_float64_(settings.flag("needs_float64")), power_(power) {
  if (!settings.has("scale")) return;
  center_ = settings.tensor("center").values();
  scale_ = settings.tensor("scale").values();
}

Value StandardizedResponse::offset_logits(Graph& graph, const Value& offset) const {
  if (scale_.empty()) return offset;
  return graph.div(graph.cast(offset, dtype()), for_each_column(graph, scale_));
}

Predictions StandardizedResponse::predictions(Graph& graph, const Value& logits,
                                              const Targets& /*targets*/) const {
  return {{"predictions", estimates(graph, logits)}};
}

Value StandardizedResponse::standardized(Graph& graph, const Value& losses) const {
  if (scale_.empty()) return losses;
  if (needs_float64_) return graph.div(graph.cast(losses, dtype()), loss_units(graph));
  const Value scale = for_each_column(graph, scale_);
  const Value once = graph.div(losses, scale);
  return power_ == 1 ? once : graph.div(once, scale);
}

NamedMetrics StandardizedResponse::metrics(Graph& graph, const Predictions& predictions,
                                           const Targets& targets) const {
  return mean_metrics(graph, targets.at("labels"), predictions.back().second,
                      find_target(targets, "weights"));
}

Value StandardizedResponse::standard_labels(Graph& graph, const Targets& targets,
                                            DType wanted) const {
  Value labels = Response::standard_labels(graph, targets, dtype());
  if (!scale_.empty()) {
    labels = graph.div(graph.sub(labels, for_each_column(graph, center_)),
                       for_each_column(graph, scale_));
  }
  return graph.cast(labels, wanted);
}

Value StandardizedResponse::estimates(Graph& graph, const Value& logits) const {
  if (scale_.empty()) return logits;
  const Value deviations = graph.mul(graph.cast(logits, dtype()), for_each_column(graph, scale_));
  return graph.add(deviations, for_each_column(graph, center_));
}

Value StandardizedResponse::natural_losses(Graph& graph, const Value& losses) const {
  return scale_.empty() ? losses : graph.mul(graph.cast(losses, dtype()), loss_units(graph));
}

Value StandardizedResponse::for_each_column(Graph& graph, const std::vector<double>& values) const {
  return graph.constant(Tensor::from_values(dtype(), {traits().label_width}, values));
}

// Beyond these limits no double could hold the loss, so it is then given in units of the limit.
Value StandardizedResponse::loss_units(Graph& graph) const {
  std::vector<double> units;
  units.reserve(scale_.size());
  for (const double scale : scale_) {
    units.push_back(std::clamp(power_ == 1 ? scale : scale * scale, 1e-280, 1e280));
  }
  return for_each_column(graph, units);
}

}  // namespace tenterhook
