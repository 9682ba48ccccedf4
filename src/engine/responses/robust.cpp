#include <algorithm>
#include <cmath>

#include "nn/losses.h"
#include "responses/kinds.h"
#include "responses/standardized.h"

// Losses that grow only in proportion to a large error. Where they have no curvature, a cautious
// step takes that of a parabola through the example's label.

namespace tenterhook {
namespace {

class HuberResponse final : public StandardizedResponse {
 public:
  explicit HuberResponse(const Attrs& settings)
      : StandardizedResponse({}, settings, 2), delta_(settings.number("delta") / scale(0)) {}

  Value losses(Graph& graph, const Value& logits, const Targets& targets) const override {
    const Value labels = standard_labels(graph, targets, logits.dtype());
    const Recipe loss{"huber", {{"delta", std::min(delta_, 1e30)}}};
    return natural_losses(graph, unreduced_loss(graph, loss, labels, logits));
  }

  void expand(const LossPoints& points, Expansion& expansion) const override {
    // Even the solver needs a little curvature, for a coefficient that has only large errors.
    const double share = points.curvature == Curvature::kCautious ? 1 : 1e-3;
    for (int64_t row = 0; row < points.rows; ++row) {
      const double error = points.logits[row] - points.labels[row];
      const double slope = std::clamp(error, -delta_, delta_);
      expansion.loss(row) = slope * (error - slope / 2);
      expansion.set(row, 0, {slope, slope == error ? 1 : share * slope / error});
    }
  }

 private:
  double delta_;
};

ResponseTraits quantile_traits(const Attrs& settings) {
  ResponseTraits traits{settings.tensor("levels").elements()};
  traits.has_kink = true;
  return traits;
}

class QuantileResponse final : public StandardizedResponse {
 public:
  explicit QuantileResponse(const Attrs& settings)
      : StandardizedResponse(quantile_traits(settings), settings, 1),
        levels_(settings.tensor("levels").values()) {}

  Predictions predictions(Graph& graph, const Value& logits,
                          const Targets& /*targets*/) const override {
    const Value link = estimates(graph, logits);
    const Value falling = graph.op("TopK", {graph.op("Neg", {link})}, {{"k", outputs()}});
    return {{"logits", link}, {"predictions", graph.op("Neg", {falling})}};
  }

  Value losses(Graph& graph, const Value& logits, const Targets& targets) const override {
    const Value labels = standard_labels(graph, targets, logits.dtype());
    return natural_losses(graph, pinball(graph, labels, logits));
  }

  NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                       const Targets& targets) const override {
    const Value& sorted = predictions.back().second;
    const Value labels = label_column(graph, targets, 0, sorted.dtype());
    const Value weights = find_target(targets, "weights");
    return {{"label/mean", mean_metric(graph, labels, weights)},
            {"pinball_loss", mean_metric(graph, pinball(graph, labels, sorted), weights)}};
  }

  void expand(const LossPoints& points, Expansion& expansion) const override {
    const double width = points.smoothing;
    for (int64_t row = 0, i = 0; row < points.rows; ++row) {
      for (int64_t k = 0; k < outputs(); ++k, ++i) {
        const double error = points.logits[i] - points.labels[row];
        const double tilt = 0.5 - levels_[k];
        if (points.curvature == Curvature::kCautious) {
          const double tails = 4 * levels_[k] * (1 - levels_[k]);
          expansion.loss(row) += tilt * error + std::abs(error) / 2;
          expansion.set(row, k,
                        {tilt + (error > 0 ? 0.5 : (error < 0 ? -0.5 : -tilt)),
                         std::sqrt(tails) / (2 * (std::abs(error) + width))});
          continue;
        }
        // This rounding is the logarithmic barrier's, along whose path Newton's method is quick.
        const double length = std::sqrt(error * error + width * width);
        expansion.loss(row) += tilt * error + (length - width * std::log(width + length)) / 2;
        expansion.set(
            row, k,
            {tilt + error / (2 * (width + length)), width / (2 * length * (width + length))});
      }
    }
  }

 private:
  Value pinball(Graph& graph, const Value& labels, const Value& estimates) const {
    const Value levels =
        graph.constant(Tensor::from_values(estimates.dtype(), {outputs()}, levels_));
    const Value shortfall = graph.sub(labels, estimates);
    return graph.mul(shortfall,
                     graph.where(graph.less(shortfall, 0), graph.sub(levels, 1), levels));
  }

  std::vector<double> levels_;
};

}  // namespace

ResponsePtr huber_response(const Attrs& settings) {
  return std::make_shared<HuberResponse>(settings);
}

ResponsePtr quantile_response(const Attrs& settings) {
  return std::make_shared<QuantileResponse>(settings);
}

}  // namespace tenterhook
