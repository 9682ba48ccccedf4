#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "graph/autodiff.h"
#include "responses/kinds.h"
#include "runtime/session.h"

namespace tenterhook {
namespace {

ResponseTraits custom_traits(const Attrs& settings) {
  ResponseTraits traits{settings.integer("outputs"), settings.integer("label_width")};
  traits.is_coupled = traits.outputs > 1;
  traits.needs_all_rows = true;
  return traits;
}

/// The gradient comes from the graph, and the curvature from differences of that.
class CustomResponse final : public Response {
 public:
  CustomResponse(const Attrs& settings, const CustomLoss& given)
      : Response(custom_traits(settings)), given_(given) {
    if (given.expansion_graph == nullptr) return;
    Graph& graph = *given.expansion_graph;
    labels_ = graph.placeholder({DType::kFloat64, {kUnknown, traits().label_width}}, "loss/labels");
    logits_ = graph.placeholder({DType::kFloat64, {kUnknown, outputs()}}, "loss/logits");
    const Value losses = checked_losses(graph, labels_, logits_);
    const Gradient gradient = gradients(graph, losses, {logits_})[0];
    require(bool(gradient), "The `loss` of the family has no gradient with respect to the logits.");
    fetches_ = {to_dense(graph, gradient, logits_), graph.reduce("Sum", losses, {1})};
  }

  Predictions predictions(Graph& graph, const Value& logits,
                          const Targets& /*targets*/) const override {
    const Value estimates = given_.inverse_link ? given_.inverse_link(graph, logits) : logits;
    require(is_float(estimates.dtype()) && estimates.shape().is_compatible_with(logits.shape()),
            "The `inverse_link` of the family must keep the shape ", logits.shape(), ", not give ",
            estimates.type(), ".");
    return {{"logits", logits}, {"predictions", estimates}};
  }

  Value losses(Graph& graph, const Value& logits, const Targets& targets) const override {
    return checked_losses(graph, standard_labels(graph, targets, logits.dtype()), logits);
  }

  NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                       const Targets& targets) const override {
    return mean_metrics(graph, targets.at("labels"), predictions[1].second,
                        find_target(targets, "weights"));
  }

  void expand(const LossPoints& points, Expansion& expansion) const override {
    const std::vector<Tensor> here = evaluate(points, 0, std::vector<double>(points.rows));
    for (int64_t row = 0; row < points.rows; ++row) {
      expansion.loss(row) = here[1].data<double>()[row];
      std::copy_n(here[0].data<double>() + row * outputs(), outputs(), &expansion.gradient(row, 0));
    }
    for (int64_t k = 0; k < outputs(); ++k) {
      add_curvatures(points, k, expansion);
      bound_curvatures(points, k, expansion);
    }
  }

 private:
  Value checked_losses(Graph& graph, const Value& labels, const Value& logits) const {
    const size_t variables = graph.variables().size();
    const Value losses = given_.loss(labels, logits);
    require(graph.variables().size() == variables,
            "The `loss` of a family can't make variables.\nUse estimator() for such a model.");
    const bool has_rows =
        (losses.rank() == 1 || losses.rank() == 2) && losses.shape()[0] == kUnknown;
    require(is_float(losses.dtype()) && has_rows,
            "The `loss` of the family must give a number for each row, not ", losses.type(), ".");
    return graph.cast(losses.rank() == 1 ? graph.expand_dims(losses, 1) : losses, logits.dtype());
  }

  /// The gradients and the losses, with each row's logit `k` moved by its own amount.
  std::vector<Tensor> evaluate(const LossPoints& points, int64_t k,
                               const std::vector<double>& moves) const {
    const Tensor labels({DType::kFloat64, {points.rows, traits().label_width}});
    const Tensor logits({DType::kFloat64, {points.rows, outputs()}});
    std::copy_n(points.labels, labels.elements(), labels.data<double>());
    std::copy_n(points.logits, logits.elements(), logits.data<double>());
    for (int64_t row = 0; row < points.rows; ++row) {
      logits.data<double>()[row * outputs() + k] += moves[row];
    }
    return points.session->run(fetches_, {{labels_, labels}, {logits_, logits}});
  }

  void add_curvatures(const LossPoints& points, int64_t k, Expansion& expansion) const {
    std::vector<double> moves(points.rows);
    for (int64_t row = 0; row < points.rows; ++row) {
      moves[row] = 1e-7 * std::max(std::abs(points.logits[row * outputs() + k]), 1.0);
    }
    const Tensor moved = evaluate(points, k, moves)[0];
    for (int64_t row = 0; row < points.rows; ++row) {
      for (int64_t j = expansion.is_diagonal() ? k : 0; j <= k; ++j) {
        const double change =
            moved.data<double>()[row * outputs() + j] - expansion.gradient(row, j);
        expansion.hessian(row, k, j) = change / moves[row];
      }
    }
  }

  // A loss may be flat, kinked or concave. A bisection finds, to a factor of 2, how far each row
  // is from its own minimum, and its curvature becomes at least that of a parabola through there.
  void bound_curvatures(const LossPoints& points, int64_t k, Expansion& expansion) const {
    constexpr double kFarthest = 40;
    const bool is_cautious = points.curvature == Curvature::kCautious;
    bool is_convex = true;
    for (int64_t row = 0; row < points.rows; ++row) {
      is_convex = is_convex && expansion.hessian(row, k, k) > 0;
    }
    if (is_convex && !is_cautious) return;
    std::vector<double> exponents(points.rows, kFarthest - 32);
    std::vector<double> moves(points.rows);
    for (int stride = 32; stride > 0; stride /= 2) {
      for (int64_t row = 0; row < points.rows; ++row) {
        moves[row] = -std::copysign(std::exp2(exponents[row]), expansion.gradient(row, k));
      }
      const Tensor moved = evaluate(points, k, moves)[0];
      for (int64_t row = 0; row < points.rows; ++row) {
        const bool falls_on = moved.data<double>()[row * outputs() + k] * moves[row] < 0;
        exponents[row] += (falls_on ? 0.5 : -0.5) * stride;
      }
    }
    std::vector<double> sorted = exponents;
    std::sort(sorted.begin(), sorted.end());
    const double nearest = is_cautious ? std::exp2(sorted[points.rows / 2]) / 4 : 0;
    for (int64_t row = 0; row < points.rows; ++row) {
      double& curvature = expansion.hessian(row, k, k);
      const double slope = std::abs(expansion.gradient(row, k));
      if (curvature > 0 && !is_cautious) continue;
      const double distance = std::exp2(exponents[row]) + (curvature > 0 ? 0 : nearest);
      curvature = std::max(slope / distance, curvature > 0 ? curvature : 0);
    }
  }

  CustomLoss given_;
  Value labels_;
  Value logits_;
  Values fetches_;
};

}  // namespace

ResponsePtr custom_response(const Attrs& settings, const CustomLoss& loss) {
  return std::make_shared<CustomResponse>(settings, loss);
}

}  // namespace tenterhook
