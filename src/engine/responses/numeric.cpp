#include <numeric>

#include "nn/losses.h"
#include "responses/kinds.h"

namespace tenterhook {
namespace {

class NumericResponse final : public Response {
 public:
  explicit NumericResponse(const Attrs& settings)
      : outputs_(settings.integer("outputs")), needs_float64_(settings.flag("needs_float64")) {
    if (!settings.has("scale")) return;
    center_ = settings.tensor("center").values();
    scale_ = settings.tensor("scale").values();
  }

  int64_t outputs() const override { return outputs_; }
  int64_t label_width() const override { return outputs_; }

  Predictions predictions(Graph& graph, const Value& logits) const override {
    const Value estimates = float32_estimates(graph, logits);
    if (!needs_float64_) return {{"predictions", estimates}};
    const Value center = for_each_output(graph, center_, DType::kFloat64);
    return {{"predictions", graph.add(graph.cast(estimates, DType::kFloat64), center)}};
  }

  Value losses(Graph& graph, const Value& logits, const Targets& targets) const override {
    return unreduced_loss(graph, {"squared_error", {}}, float32_labels(graph, targets),
                          float32_estimates(graph, logits));
  }

  Value standardized(Graph& graph, const Value& losses) const override {
    if (scale_.empty()) return losses;
    const Value scale = for_each_output(graph, scale_);
    return graph.div(graph.div(losses, scale), scale);
  }

  NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                       const Targets& targets) const override {
    const Value weights = find_target(targets, "weights");
    return {{"label/mean", mean_metric(graph, targets.at("labels"), weights)},
            {"prediction/mean", mean_metric(graph, predictions[0].second, weights)}};
  }

  ServingSignature signature(Builder& /*b*/, const Predictions& predictions) const override {
    const bool is_one_float = outputs_ == 1 && !needs_float64_;
    return {is_one_float ? "regress" : "predict", {{"outputs", predictions[0].second}}};
  }

  Value tree_labels(Graph& graph, const Targets& targets) const override {
    Value labels = graph.reshape_rest(float32_labels(graph, targets), 1, {outputs_});
    if (scale_.empty()) return labels;
    if (!needs_float64_) labels = graph.sub(labels, for_each_output(graph, center_));
    return graph.div(labels, for_each_output(graph, scale_));
  }

  std::vector<float> starting_logits(const std::vector<float>& labels,
                                     const std::vector<float>& weights) const override {
    std::vector<double> sums(outputs_);
    for (size_t i = 0; i < labels.size(); ++i) {
      sums[i % outputs_] += double{weights[i / outputs_]} * labels[i];
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& sum : sums) sum /= total;
    return {sums.begin(), sums.end()};
  }

  void differentiate(int64_t rows, const float* logits, const float* labels,
                     Derivatives* derivatives) const override {
    for (int64_t i = 0; i < rows * outputs_; ++i) {
      derivatives[i] = {2 * (double{logits[i]} - labels[i]), 2};
    }
  }

 private:
  Value for_each_output(Graph& graph, const std::vector<double>& values,
                        DType dtype = DType::kFloat32) const {
    return graph.constant(Tensor::from_values(dtype, {outputs_}, values));
  }

  // The loss is computed in float32. A response that needs float64 enters it without its center,
  // both in the estimates and in the labels.
  Value float32_estimates(Graph& graph, const Value& logits) const {
    if (scale_.empty()) return logits;
    const Value deviations = graph.mul(logits, for_each_output(graph, scale_));
    return needs_float64_ ? deviations : graph.add(deviations, for_each_output(graph, center_));
  }

  Value float32_labels(Graph& graph, const Targets& targets) const {
    Value labels = targets.at("labels");
    if (needs_float64_) labels = graph.sub(labels, for_each_output(graph, center_, labels.dtype()));
    return graph.cast(labels, DType::kFloat32);
  }

  int64_t outputs_;
  bool needs_float64_;
  /// Both are empty unless the response is standardised.
  std::vector<double> center_;
  std::vector<double> scale_;
};

}  // namespace

ResponsePtr numeric_response(const Attrs& settings) {
  return std::make_shared<NumericResponse>(settings);
}

}  // namespace tenterhook
