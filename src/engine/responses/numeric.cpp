#include <algorithm>
#include <numeric>

#include "nn/losses.h"
#include "responses/kinds.h"
#include "responses/standardized.h"

namespace tenterhook {
namespace {

class NumericResponse final : public StandardizedResponse {
 public:
  explicit NumericResponse(const Attrs& settings)
      : StandardizedResponse({settings.integer("outputs"), settings.integer("outputs")}, settings,
                             2) {}

  Value losses(Graph& graph, const Value& logits, const Targets& targets) const override {
    const Recipe loss{"squared_error", {}};
    if (!needs_float64()) {
      return unreduced_loss(graph, loss, targets.at("labels"), estimates(graph, logits));
    }
    const Value labels = standard_labels(graph, targets, logits.dtype());
    return natural_losses(graph, unreduced_loss(graph, loss, labels, logits));
  }

  void expand(const LossPoints& points, Expansion& expansion) const override {
    for (int64_t row = 0, i = 0; row < points.rows; ++row) {
      for (int64_t k = 0; k < outputs(); ++k, ++i) {
        const double error = points.logits[i] - points.labels[i];
        expansion.loss(row) += error * error;
        expansion.set(row, k, {2 * error, 2});
      }
    }
  }

  std::vector<float> starting_logits(const std::vector<float>& labels,
                                     const std::vector<float>& weights) const override {
    std::vector<double> sums(outputs());
    for (size_t i = 0; i < labels.size(); ++i) {
      sums[i % outputs()] += double{weights[i / outputs()]} * labels[i];
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& sum : sums) sum /= total;
    return {sums.begin(), sums.end()};
  }

  bool differentiate(int64_t rows, const float* logits, const float* labels,
                     Derivatives* derivatives) const override {
    for (int64_t i = 0; i < rows * outputs(); ++i) {
      derivatives[i] = {2 * (double{logits[i]} - labels[i]), 2};
    }
    return true;
  }
};

}  // namespace

ResponsePtr numeric_response(const Attrs& settings) {
  return std::make_shared<NumericResponse>(settings);
}

}  // namespace tenterhook
