#pragma once

#include "graph/graph.h"

// Streaming metrics. Totals are float64 local variables, so they start at zero in each session.
// `weights` may be empty. A ratio whose denominator is zero is 0.

namespace tenterhook {

struct Metric {
  Value value;   ///< The metric over all the batches so far.
  Value update;  ///< Adds one batch.
};

Metric mean_metric(Graph& graph, const Value& values, const Value& weights = {});
/// The mean of the batches' losses. Replicas that add up their totals get that of whole batches.
Metric mean_loss_metric(Graph& graph, const Value& loss);
Metric sum_metric(Graph& graph, const Value& values, const Value& weights = {});

/// The share of predictions that equal their labels.
Metric accuracy_metric(Graph& graph, const Value& labels, const Value& predictions,
                       const Value& weights = {});

/// A label is positive if it is not 0, and a prediction if it is above `threshold`.
Metric precision_metric(Graph& graph, const Value& labels, const Value& predictions,
                        double threshold, const Value& weights = {});
Metric recall_metric(Graph& graph, const Value& labels, const Value& predictions, double threshold,
                     const Value& weights = {});

enum class Curve { kRoc, kPrecisionRecall };

/// The area under a curve, by trapezoids between `thresholds` evenly spaced probabilities.
Metric auc_metric(Graph& graph, const Value& labels, const Value& probabilities, Curve curve,
                  int64_t thresholds, const Value& weights = {});

}  // namespace tenterhook
