#include <algorithm>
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
    return {{"predictions", estimates(graph, logits)}};
  }

  Value losses(Graph& graph, const Value& logits, const Targets& targets) const override {
    const Recipe loss{"squared_error", {}};
    if (!needs_float64_) {
      return unreduced_loss(graph, loss, targets.at("labels"), estimates(graph, logits));
    }
    const Value losses = unreduced_loss(graph, loss, tree_labels(graph, targets), logits);
    return graph.mul(graph.cast(losses, DType::kFloat64), variances(graph));
  }

  Value standardized(Graph& graph, const Value& losses) const override {
    if (needs_float64_) return graph.cast(graph.div(losses, variances(graph)), DType::kFloat32);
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
    Value labels = graph.reshape_rest(graph.cast(targets.at("labels"), dtype()), 1, {outputs_});
    if (scale_.empty()) return labels;
    labels = graph.sub(labels, for_each_output(graph, center_));
    return graph.cast(graph.div(labels, for_each_output(graph, scale_)), DType::kFloat32);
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
  DType dtype() const { return needs_float64_ ? DType::kFloat64 : DType::kFloat32; }

  Value for_each_output(Graph& graph, const std::vector<double>& values) const {
    return graph.constant(Tensor::from_values(dtype(), {outputs_}, values));
  }

  Value estimates(Graph& graph, const Value& logits) const {
    if (scale_.empty()) return logits;
    const Value deviations = graph.mul(graph.cast(logits, dtype()), for_each_output(graph, scale_));
    return graph.add(deviations, for_each_output(graph, center_));
  }

  // Beyond these limits no double could hold the loss, so it is then given in units of the limit.
  Value variances(Graph& graph) const {
    std::vector<double> variances;
    for (const double scale : scale_) variances.push_back(std::clamp(scale * scale, 1e-280, 1e280));
    return for_each_output(graph, variances);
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
