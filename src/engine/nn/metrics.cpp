#include "nn/metrics.h"

#include <vector>

#include "core/error.h"
#include "nn/losses.h"
#include "nn/replication.h"

namespace tenterhook {
namespace {

constexpr DType kTotal = DType::kFloat64;

/// Collects the running totals of one metric.
class Totals {
 public:
  explicit Totals(Graph& graph) : graph_(graph) {}

  Value accumulate(const Value& increment) {
    Value total =
        graph_.variable("metrics/total", graph_.fill(increment.type(), 0), VariableRole::kLocal);
    graph_.add_to_collection(collections::kMetricTotals, total);
    updates_.push_back(graph_.op("AssignAdd", {total, increment}));
    return total;
  }

  Metric finish(const Value& value) { return {value, graph_.group(updates_)}; }

 private:
  Graph& graph_;
  Values updates_;
};

Value ratio(Builder& b, const Value& numerator, const Value& denominator) {
  return b.where(b.binary("Equal", denominator, 0), 0, b.div(numerator, denominator));
}

/// Weighted counts at each threshold, and overall.
struct Confusion {
  Value true_positives;
  Value false_positives;
  Value positives;
  Value negatives;
};

Confusion count_outcomes(Graph& graph, Totals& totals, const Value& labels,
                         const Value& predictions, const std::vector<double>& thresholds,
                         const Value& weights) {
  const Value scores =
      is_float(predictions.dtype()) ? predictions : graph.cast(predictions, DType::kFloat32);
  const Value truth = graph.cast(match_shape(graph, labels, scores, "The labels"), DType::kBool);
  const auto count = static_cast<int64_t>(thresholds.size());
  const Value cuts = graph.constant(Tensor::from_values(scores.dtype(), {count}, thresholds));
  const Value above = graph.cast(graph.less(cuts, graph.reshape(scores, {kUnknown, 1})), kTotal);

  const auto mass_of = [&](const Value& selected) {
    return graph.reshape(weighted(graph, graph.cast(selected, kTotal), weights), {1, kUnknown});
  };
  const auto total_above = [&](const Value& mass) {
    return totals.accumulate(graph.reshape(graph.matmul(mass, above), {count}));
  };
  const Value positive = mass_of(truth);
  const Value negative = mass_of(graph.op("LogicalNot", {truth}));
  return {total_above(positive), total_above(negative), totals.accumulate(graph.sum(positive)),
          totals.accumulate(graph.sum(negative))};
}

}  // namespace

Metric mean_metric(Graph& graph, const Value& values, const Value& weights) {
  Totals totals(graph);
  const Value x = graph.cast(values, kTotal);
  const Value sum = totals.accumulate(graph.sum(weighted(graph, x, weights)));
  const Value mass = totals.accumulate(graph.sum(weighted(graph, graph.fill_like(x, 1), weights)));
  return totals.finish(ratio(graph, sum, mass));
}

Metric mean_loss_metric(Graph& graph, const Value& loss) {
  if (!graph.replication()) return mean_metric(graph, loss);
  Totals totals(graph);
  const Value sum = totals.accumulate(graph.cast(own_part(graph, loss), kTotal));
  return totals.finish(ratio(graph, sum, totals.accumulate(graph.replication()->share)));
}

Metric sum_metric(Graph& graph, const Value& values, const Value& weights) {
  Totals totals(graph);
  const Value x = weighted(graph, graph.cast(values, kTotal), weights);
  return totals.finish(totals.accumulate(graph.sum(x)));
}

Metric accuracy_metric(Graph& graph, const Value& labels, const Value& predictions,
                       const Value& weights) {
  const Value truth = graph.cast(match_shape(graph, labels, predictions, "The labels"), kTotal);
  return mean_metric(graph, graph.op("Equal", {truth, graph.cast(predictions, kTotal)}), weights);
}

Metric precision_metric(Graph& graph, const Value& labels, const Value& predictions,
                        double threshold, const Value& weights) {
  Totals totals(graph);
  const Confusion counts = count_outcomes(graph, totals, labels, predictions, {threshold}, weights);
  const Value predicted = graph.add(counts.true_positives, counts.false_positives);
  return totals.finish(graph.reshape(ratio(graph, counts.true_positives, predicted), {}));
}

Metric recall_metric(Graph& graph, const Value& labels, const Value& predictions, double threshold,
                     const Value& weights) {
  Totals totals(graph);
  const Confusion counts = count_outcomes(graph, totals, labels, predictions, {threshold}, weights);
  return totals.finish(graph.reshape(ratio(graph, counts.true_positives, counts.positives), {}));
}

Metric auc_metric(Graph& graph, const Value& labels, const Value& probabilities, Curve curve,
                  int64_t thresholds, const Value& weights) {
  constexpr double kMargin = 1e-7;     // So that probabilities of 0 and 1 fall inside.
  constexpr double kSmoothing = 1e-6;  // TensorFlow's, which makes an empty precision 1.
  constexpr int64_t kMaxThresholds = 100'000;
  require(thresholds >= 2 && thresholds <= kMaxThresholds, "An AUC needs from 2 to ",
          kMaxThresholds, " thresholds.");
  std::vector<double> cuts(thresholds);
  for (int64_t i = 0; i < thresholds; ++i) {
    cuts[i] = static_cast<double>(i) / static_cast<double>(thresholds - 1);
  }
  cuts.front() -= kMargin;
  cuts.back() += kMargin;

  Totals totals(graph);
  const Confusion counts = count_outcomes(graph, totals, labels, probabilities, cuts, weights);
  const Value hits = graph.add(counts.true_positives, kSmoothing);
  const Value recall = graph.div(hits, graph.add(counts.positives, kSmoothing));
  const bool is_roc = curve == Curve::kRoc;
  const Value x =
      is_roc ? graph.div(counts.false_positives, graph.add(counts.negatives, kSmoothing)) : recall;
  const Value y = is_roc ? recall : graph.div(hits, graph.add(hits, counts.false_positives));

  const auto from = [&](const Value& points, int64_t first) {
    return graph.slice(points, 0, first, thresholds - 1);
  };
  const Value widths = graph.sub(from(x, 0), from(x, 1));
  const Value heights = graph.mul(graph.add(from(y, 0), from(y, 1)), 0.5);
  return totals.finish(graph.sum(graph.mul(widths, heights)));
}

}  // namespace tenterhook
