#include <algorithm>
#include <cmath>

#include "nn/losses.h"
#include "nn/ranking_metrics.h"
#include "nn/risk_sets.h"
#include "nn/special_functions.h"
#include "ops/ranking.h"
#include "responses/kinds.h"

// Responses whose labels are a time, and 1 if an event ended it or 0 if it was censored.

namespace tenterhook {
namespace {

SurvivalMetrics metrics_by_risk(Graph& graph, const Value& scores, const Targets& targets) {
  return survival_metrics(graph, label_column(graph, targets, 0, DType::kFloat64),
                          label_column(graph, targets, 1, DType::kFloat64), scores,
                          find_target(targets, "weights"));
}

ResponseTraits cox_traits() {
  ResponseTraits traits{1, 2};
  traits.has_intercept = false;
  traits.needs_all_rows = traits.has_risk_sets = true;
  traits.longest_step = 2;
  return traits;
}

class CoxResponse final : public Response {
 public:
  /// Trees measure the times from any `center`, so that float32 keeps them apart.
  explicit CoxResponse(const Attrs& settings)
      : Response(cox_traits()), typical_time_(settings.number("center", 0)) {}

  Predictions predictions(Graph& graph, const Value& logits,
                          const Targets& /*targets*/) const override {
    return {{"logits", logits}, {"predictions", graph.op("Exp", {logits})}};
  }

  // Those at risk are the others of the batch.
  Value losses(Graph& g, const Value& logits, const Targets& targets) const override {
    const Value times = label_column(g, targets, 0, DType::kFloat64);
    const auto sums = [&](const Value& values, Relation relation) {
      return g.op("OrderedSums", {values, times}, {{"relation", static_cast<int>(relation)}});
    };
    const Value weights = weighted(g, g.fill_like(logits, 1), find_target(targets, "weights"));
    const Value is_event = g.less(0, g.mul(weights, label_column(g, targets, 1, logits.dtype())));
    const Value events = g.cast(is_event, logits.dtype());
    const Value lowered = g.sub(logits, g.op("StopGradient", {g.reduce_all("Max", logits)}));
    const Value risks = g.mul(weights, g.op("Exp", {g.binary("Maximum", lowered, -70)}));
    const Value ties = g.binary("Maximum", sums(events, Relation::kTied), 1);
    const Value gone = g.div(sums(events, Relation::kTiedBefore), ties);
    const Value left = g.sub(sums(risks, Relation::kAtLeast),
                             g.mul(gone, sums(g.mul(risks, events), Relation::kTied)));
    // Tied events count with their mean weight, in place of their own that the head applies.
    const Value mean_weight = g.div(sums(g.mul(weights, events), Relation::kTied), ties);
    const Value factor = g.div(mean_weight, g.where(is_event, weights, 1));
    return g.mul(events, g.sub(g.mul(factor, g.op("Log", {g.where(is_event, left, 1)})), lowered));
  }

  NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                       const Targets& targets) const override {
    const SurvivalMetrics ranked = metrics_by_risk(graph, predictions[0].second, targets);
    return {{"concordance", ranked.concordance}, {"average_loss", ranked.partial_loss}};
  }

  Value standard_labels(Graph& graph, const Targets& targets, DType dtype) const override {
    const Value times = label_column(graph, targets, 0, DType::kFloat64);
    const double origin = dtype == DType::kFloat64 ? 0 : typical_time_;
    return graph.concat(
        {graph.cast(graph.sub(times, origin), dtype), label_column(graph, targets, 1, dtype)}, 1);
  }

  // Only the derivatives are written. The curvature is a bound, which ignores the other examples.
  void expand(const LossPoints& points, Expansion& expansion) const override {
    const auto is_event = [&](int64_t row) { return points.labels[2 * row + 1] != 0; };
    std::vector<double> times;
    for (int64_t row = 0; row < points.rows; ++row) {
      if (is_event(row)) times.push_back(points.labels[2 * row]);
    }
    RiskSets sets(std::move(times));
    const double highest = *std::max_element(points.logits, points.logits + points.rows);
    std::vector<std::pair<int64_t, double>> places(points.rows);
    for (int64_t row = 0; row < points.rows; ++row) {
      const auto [slot, ratio] =
          places[row] = {sets.slot_of(points.labels[2 * row]),
                         std::exp(std::max(points.logits[row] - highest, -300.0))};
      sets.add(slot, is_event(row), points.weights[row], points.weights[row] * ratio);
    }
    sets.finish();
    for (int64_t row = 0; row < points.rows; ++row) {
      const double expected = places[row].second * sets.exposure(places[row].first, is_event(row));
      expansion.set(row, 0, {expected - (is_event(row) ? 1 : 0), expected});
    }
  }

 private:
  double typical_time_;
};

enum class ErrorLaw { kExtreme, kNormal, kLogistic };

constexpr double kLogOfNormalPeak = -0.9189385332046727;

ResponseTraits aft_traits(bool learns_scale) {
  ResponseTraits traits{1, 2, learns_scale ? 1 : 0, learns_scale};
  traits.longest_step = 2;
  return traits;
}

/// The logarithm of a time is the linear predictor plus a scale times an error. Any parameter is
/// the logarithm of that scale. The loss is that of the time itself, as survreg()'s is.
class AftResponse final : public Response {
 public:
  explicit AftResponse(const Attrs& settings)
      : Response(aft_traits(settings.string("distribution") != "exponential")),
        law_(settings.string("distribution") == "lognormal"     ? ErrorLaw::kNormal
             : settings.string("distribution") == "loglogistic" ? ErrorLaw::kLogistic
                                                                : ErrorLaw::kExtreme),
        center_(settings.number("center", 0)) {}

  Predictions predictions(Graph& graph, const Value& logits,
                          const Targets& /*targets*/) const override {
    const Value link = graph.add(logits, center_);
    return {{"logits", link}, {"predictions", graph.op("Exp", {link})}};
  }

  Value losses(Graph& g, const Value& logits, const Targets& targets) const override {
    const Value labels = standard_labels(g, targets, logits.dtype());
    const Value log_times = g.slice(labels, 1, 0, 1);
    const Value log_scale =
        traits().parameters > 0 ? targets.at("parameters") : g.scalar(logits.dtype(), 0);
    const Value z = g.div(g.sub(log_times, logits), g.op("Exp", {log_scale}));
    Value censored;
    Value observed;
    if (law_ == ErrorLaw::kNormal) {
      censored = normal_cumulative_hazard(g, z);
      observed = g.sub(g.mul(g.op("Square", {z}), 0.5), kLogOfNormalPeak);
    } else if (law_ == ErrorLaw::kLogistic) {
      censored = g.op("Softplus", {z});
      observed = g.sub(g.mul(censored, 2), z);
    } else {
      // Past this point the exponential goes on as its tangent, so that no gradient overflows.
      const Value capped = g.binary("Minimum", z, 20);
      censored = g.mul(g.op("Exp", {capped}), g.add(g.sub(z, capped), 1));
      observed = g.sub(censored, z);
    }
    observed = g.add(observed, g.add(log_times, g.add(log_scale, center_)));
    return g.where(g.less(0, g.slice(labels, 1, 1, 1)), observed, censored);
  }

  NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                       const Targets& targets) const override {
    const Value risks = graph.op("Neg", {predictions[0].second});
    return {{"concordance", metrics_by_risk(graph, risks, targets).concordance}};
  }

  Value standard_labels(Graph& graph, const Targets& targets, DType dtype) const override {
    const Value log_times = graph.op("Log", {label_column(graph, targets, 0, DType::kFloat64)});
    return graph.concat(
        {graph.cast(graph.sub(log_times, center_), dtype), label_column(graph, targets, 1, dtype)},
        1);
  }

  void expand(const LossPoints& points, Expansion& expansion) const override {
    const bool learns = traits().parameters > 0;
    const double log_scale = learns ? points.parameters[0] : 0;
    const double precision = std::exp(-log_scale);
    for (int64_t row = 0; row < points.rows; ++row) {
      const double log_time = points.labels[2 * row];
      const double event = points.labels[2 * row + 1];
      const double z = (log_time - points.logits[row]) * precision;
      const auto [loss, by_z] = error_loss(z, event, points.curvature == Curvature::kCautious);
      const auto [slope, curve] = by_z;
      expansion.loss(row) = loss + event * (log_time + center_ + log_scale);
      expansion.set(row, 0, {-slope * precision, curve * precision * precision});
      if (!learns) continue;
      expansion.set(row, 1, {event - slope * z, (slope + curve * z) * z});
      if (!expansion.is_diagonal()) expansion.hessian(row, 1, 0) = (slope + curve * z) * precision;
    }
  }

 private:
  std::pair<double, Derivatives> error_loss(double z, double event, bool is_cautious) const {
    if (law_ == ErrorLaw::kExtreme) {
      const double hazard = std::exp(is_cautious ? std::min(z, 20.0) : z);
      return {hazard - event * z, {hazard - event, hazard}};
    }
    if (law_ == ErrorLaw::kLogistic) {
      const Logistic failure(z);
      return {failure.complement_surprise + event * failure.surprise,
              {failure.chance - event * failure.complement,
               (1 + event) * failure.chance * failure.complement}};
    }
    const double surprise = z * z / 2 - kLogOfNormalPeak;
    if (event != 0) return {surprise, {z, 1}};
    if (z > 30) {
      const double hazard = z + 1 / (z + 2 / (z + 3 / (z + 4 / z)));
      return {surprise + std::log(hazard), {hazard, hazard * (hazard - z)}};
    }
    const double survival = std::erfc(z * 0.7071067811865476) / 2;
    const double hazard = std::exp(-surprise) / survival;
    return {-std::log(survival), {hazard, hazard * (hazard - z)}};
  }

  ErrorLaw law_;
  double center_;
};

}  // namespace

ResponsePtr cox_response(const Attrs& settings) { return std::make_shared<CoxResponse>(settings); }

ResponsePtr aft_response(const Attrs& settings) { return std::make_shared<AftResponse>(settings); }

}  // namespace tenterhook
