#include <cmath>

#include "nn/losses.h"
#include "responses/classes.h"
#include "responses/kinds.h"

namespace tenterhook {
namespace {

ResponseTraits ordinal_traits(const Strings& names) {
  ResponseTraits traits{1, 1, static_cast<int64_t>(names.size()) - 1, true, false};
  traits.longest_step = 10;
  return traits;
}

/// The chance of class `k` or a lower one is the logistic function of cutpoint `k` minus the logit.
/// The first parameter moves all the cutpoints, and each other is the logarithm of a factor on a
/// gap, so that no step can put them out of order.
class OrdinalResponse final : public NamedClassResponse {
 public:
  explicit OrdinalResponse(const Strings& names)
      : NamedClassResponse(ordinal_traits(names), names),
        first_cutpoint_(-std::log(static_cast<double>(cuts()))),
        usual_gap_(cuts() > 1 ? -2 * first_cutpoint_ / static_cast<double>(cuts() - 1) : 0) {}

  Predictions predictions(Graph& graph, const Value& logits,
                          const Targets& targets) const override {
    const Value scores = log_chances(graph, logits, targets);
    Predictions predictions{{"logits", logits}};
    add_choice(graph, scores, graph.op("Exp", {scores}), predictions);
    return predictions;
  }

  Value losses(Graph& graph, const Value& logits, const Targets& targets) const override {
    return unreduced_loss(graph, {"sparse_categorical_crossentropy", {{"from_logits", true}}},
                          targets.at("labels"), log_chances(graph, logits, targets));
  }

  NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                       const Targets& targets) const override {
    const Value ids = graph.cast(predictions[2].second, DType::kFloat32);
    const Value labels = standard_labels(graph, targets, DType::kFloat32);
    const Value weights = find_target(targets, "weights");
    return {{"accuracy", accuracy_metric(graph, labels, ids, weights)},
            {"mean_absolute_error",
             mean_metric(graph, graph.op("Abs", {graph.sub(labels, ids)}), weights)}};
  }

  std::vector<double> natural_parameters(std::vector<double> parameters) const override {
    parameters[0] += first_cutpoint_;
    for (int64_t k = 1; k < cuts(); ++k) {
      parameters[k] = parameters[k - 1] + usual_gap_ * std::exp(parameters[k]);
    }
    return parameters;
  }

  // A class's loss is that of being below its upper cutpoint, that of being above its lower one,
  // and a term in the gap between them. The Hessian leaves out a part that is 0 at the optimum.
  void expand(const LossPoints& points, Expansion& expansion) const override {
    const std::vector<double> cutpoints =
        natural_parameters({points.parameters, points.parameters + cuts()});
    // These are the derivatives of a cutpoint minus the logit, by each variable up to its own.
    std::vector<double> slopes{-1, 1};
    for (int64_t k = 1; k < cuts(); ++k) {
      slopes.push_back(usual_gap_ * std::exp(points.parameters[k]));
    }
    for (int64_t row = 0; row < points.rows; ++row) {
      const auto label = static_cast<int64_t>(points.labels[row]);
      for (int64_t k = std::max<int64_t>(label - 1, 0); k <= std::min(label, cuts() - 1); ++k) {
        const Logistic below(cutpoints[k] - points.logits[row]);
        const double is_below = k == label ? 1 : 0;
        expansion.loss(row) += below.loss(is_below);
        const Derivatives own = below.derivatives(is_below);
        for (int64_t i = 0; i < k + 2; ++i) {
          expansion.gradient(row, i) += own.gradient * slopes[i];
          for (int64_t j = expansion.is_diagonal() ? i : 0; j <= i; ++j) {
            expansion.hessian(row, i, j) += own.hessian * slopes[i] * slopes[j];
          }
        }
      }
      if (label == 0 || label == cuts()) continue;
      const double gap = slopes[label + 1];
      const double pull = gap / std::expm1(gap);
      expansion.loss(row) -= std::log(-std::expm1(-gap));
      expansion.gradient(row, label + 1) -= pull;
      expansion.hessian(row, label + 1, label + 1) += pull * (gap + pull);
    }
  }

 private:
  int64_t cuts() const { return classes() - 1; }

  Value log_chances(Graph& g, const Value& logits, const Targets& targets) const {
    const Value parameters = g.reshape(targets.at("parameters"), {1, cuts()});
    const Value first = g.add(g.slice(parameters, 1, 0, 1), first_cutpoint_);
    Value cutpoints = first;
    Value gap_terms = g.fill({logits.dtype(), {1, 2}}, 0);
    if (cuts() > 1) {
      const Value gaps = g.mul(g.op("Exp", {g.slice(parameters, 1, 1, cuts() - 1)}), usual_gap_);
      cutpoints = g.op("CumSum", {g.concat({first, gaps}, 1)},
                       {{"axis", 1}, {"reverse", false}, {"exclusive", false}});
      const Value inside = g.op("Neg", {g.op("Expm1", {g.op("Neg", {gaps})})});
      const Value edge = g.fill({logits.dtype(), {1, 1}}, 0);
      gap_terms = g.concat({edge, g.op("Log", {inside}), edge}, 1);
    }
    const Value none = g.fill_like(logits, 0);
    const Value below = g.concat({g.op("Softplus", {g.sub(logits, cutpoints)}), none}, 1);
    const Value above = g.concat({none, g.op("Softplus", {g.sub(cutpoints, logits)})}, 1);
    return g.sub(gap_terms, g.add(below, above));
  }

  /// With parameters of 0, these make the first class and the last as likely as an average one.
  double first_cutpoint_;
  double usual_gap_;
};

}  // namespace

ResponsePtr ordinal_response(const Attrs& settings) {
  return std::make_shared<OrdinalResponse>(settings.strings("names"));
}

}  // namespace tenterhook
