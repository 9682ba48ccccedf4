#include "nn/losses.h"
#include "nn/ranking_metrics.h"
#include "responses/kinds.h"

// Responses in which each logit is the log-odds of its own event.

namespace tenterhook {
namespace {

ResponseTraits proportion_traits(int64_t outputs, int64_t label_width) {
  ResponseTraits traits{outputs, label_width};
  traits.longest_step = 10;
  return traits;
}

Value cross_entropies(Graph& graph, const Value& labels, const Value& logits) {
  return unreduced_loss(graph, {"binary_crossentropy", {{"from_logits", true}}}, labels, logits);
}

class BinomialResponse final : public Response {
 public:
  BinomialResponse() : Response(proportion_traits(1, 2)) {}

  Predictions predictions(Graph& graph, const Value& logits,
                          const Targets& /*targets*/) const override {
    return {{"logits", logits}, {"predictions", graph.op("Sigmoid", {logits})}};
  }

  Value losses(Graph& graph, const Value& logits, const Targets& targets) const override {
    const Value shares = label_column(graph, targets, 0, logits.dtype());
    const Value certainty = graph.add(x_log_x(graph, shares), x_log_x(graph, graph.sub(1, shares)));
    return graph.mul(graph.add(cross_entropies(graph, shares, logits), certainty),
                     label_column(graph, targets, 1, logits.dtype()));
  }

  NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                       const Targets& targets) const override {
    const Value weights = find_target(targets, "weights");
    const Value trials = weighted(graph, label_column(graph, targets, 1, DType::kFloat64), weights);
    NamedMetrics metrics = mean_metrics(graph, label_column(graph, targets, 0, DType::kFloat64),
                                        predictions[1].second, trials);
    metrics["deviance"] =
        mean_metric(graph, graph.mul(losses(graph, predictions[0].second, targets), 2), weights);
    return metrics;
  }

  void expand(const LossPoints& points, Expansion& expansion) const override {
    for (int64_t row = 0; row < points.rows; ++row) {
      const double share = points.labels[2 * row];
      const double trials = points.labels[2 * row + 1];
      const Logistic event(points.logits[row]);
      expansion.loss(row) = trials * (event.loss(share) + x_log_x(share) + x_log_x(1 - share));
      expansion.set(row, 0, event.derivatives(share) * trials);
    }
  }
};

class MultiLabelResponse final : public Response {
 public:
  explicit MultiLabelResponse(int64_t outputs) : Response(proportion_traits(outputs, outputs)) {}

  Predictions predictions(Graph& graph, const Value& logits,
                          const Targets& /*targets*/) const override {
    return {{"logits", logits},
            {"class_ids", graph.cast(graph.less(0, logits), DType::kInt64)},
            {"probabilities", graph.op("Sigmoid", {logits})}};
  }

  Value losses(Graph& graph, const Value& logits, const Targets& targets) const override {
    return cross_entropies(graph, targets.at("labels"), logits);
  }

  NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                       const Targets& targets) const override {
    const Value& labels = targets.at("labels");
    const Value& chosen = predictions[1].second;
    const Value weights = find_target(targets, "weights");
    const AreaMetrics areas = area_metrics(graph, labels, predictions[0].second, weights);
    return {{"accuracy", accuracy_metric(graph, labels, chosen, weights)},
            {"precision", precision_metric(graph, labels, chosen, 0.5, weights)},
            {"recall", recall_metric(graph, labels, chosen, 0.5, weights)},
            {"auc", areas.auc},
            {"auc_precision_recall", areas.average_precision}};
  }

  void expand(const LossPoints& points, Expansion& expansion) const override {
    for (int64_t row = 0, i = 0; row < points.rows; ++row) {
      for (int64_t k = 0; k < outputs(); ++k, ++i) {
        const Logistic event(points.logits[i]);
        expansion.loss(row) += event.loss(points.labels[i]);
        expansion.set(row, k, event.derivatives(points.labels[i]));
      }
    }
  }
};

}  // namespace

ResponsePtr binomial_response(const Attrs& /*settings*/) {
  return std::make_shared<BinomialResponse>();
}

ResponsePtr multi_label_response(const Attrs& settings) {
  return std::make_shared<MultiLabelResponse>(settings.integer("outputs"));
}

}  // namespace tenterhook
