#include <cmath>

#include "nn/special_functions.h"
#include "responses/kinds.h"

// Responses whose mean is the exponential of the linear predictor, which is the logit plus any
// `center`.

namespace tenterhook {
namespace {

ResponseTraits log_link_traits(int64_t parameters, bool has_expected_curvature) {
  ResponseTraits traits{1, 1, parameters, parameters > 0};
  traits.has_expected_curvature = has_expected_curvature;
  traits.longest_step = 2;
  return traits;
}

class LogLinkResponse : public Response {
 public:
  LogLinkResponse(const ResponseTraits& traits, const Attrs& settings)
      : Response(traits),
        center_(settings.number("center", 0)),
        needs_float64_(settings.flag("needs_float64")) {}

  Predictions predictions(Graph& graph, const Value& logits,
                          const Targets& /*targets*/) const override {
    const Value link = graph.add(widened(graph, logits), center_);
    return {{"logits", link}, {"predictions", graph.op("Exp", {link})}};
  }

  NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                       const Targets& targets) const override {
    const Value weights = find_target(targets, "weights");
    const Value labels = label_column(graph, targets, 0, DType::kFloat64);
    const Value link = graph.cast(predictions[0].second, DType::kFloat64);
    NamedMetrics metrics = mean_metrics(graph, labels, predictions[1].second, weights);
    metrics["deviance"] =
        mean_metric(graph, graph.mul(half_deviances(graph, labels, link, targets), 2), weights);
    return metrics;
  }

 protected:
  virtual Value half_deviances(Graph& graph, const Value& labels, const Value& link,
                               const Targets& targets) const = 0;
  double center() const { return center_; }
  Value widened(Graph& graph, const Value& x) const {
    return needs_float64_ ? graph.cast(x, DType::kFloat64) : x;
  }

 private:
  double center_;
  bool needs_float64_;
};

/// The deviance is homogeneous, so it is computed on labels whose typical size is 1.
class TweedieResponse final : public LogLinkResponse {
 public:
  explicit TweedieResponse(const Attrs& settings)
      : LogLinkResponse(log_link_traits(0, settings.number("power") != 1), settings),
        power_(settings.number("power")),
        unit_(std::exp(center() * (2 - power_))) {}

  Value losses(Graph& graph, const Value& logits, const Targets& targets) const override {
    const Value labels = standard_labels(graph, targets, logits.dtype());
    return graph.mul(widened(graph, half_deviances(graph, labels, logits, targets)), unit_);
  }

  Value standardized(Graph& graph, const Value& losses) const override {
    return graph.div(losses, unit_);
  }

  Value standard_labels(Graph& graph, const Targets& targets, DType dtype) const override {
    return graph.cast(graph.div(widened(graph, targets.at("labels")), std::exp(center())), dtype);
  }

  void expand(const LossPoints& points, Expansion& expansion) const override {
    const double low = 1 - power_;
    const double high = 2 - power_;
    for (int64_t row = 0; row < points.rows; ++row) {
      const double y = points.labels[row];
      const double link = points.logits[row];
      const double mean_term = high == 0 ? 1 : std::exp(high * link);
      const double label_term = low == 0 || y == 0 ? y : y * std::exp(low * link);
      expansion.loss(row) =
          low == 0    ? x_log_x(y) - y * link - y + mean_term
          : high == 0 ? link - std::log(y) + label_term - 1
                      : std::pow(y, high) / (low * high) - label_term / low + mean_term / high;
      const double observed = high * mean_term - low * label_term;
      // Beyond a power of 2 the loss is not convex.
      const bool takes_expected =
          points.curvature == Curvature::kExpected ||
          (points.curvature == Curvature::kCautious && high < 0 && observed < mean_term);
      expansion.set(row, 0, {mean_term - label_term, takes_expected ? mean_term : observed});
    }
  }

 private:
  Value half_deviances(Graph& g, const Value& y, const Value& link,
                       const Targets& /*targets*/) const override {
    const double low = 1 - power_;
    const double high = 2 - power_;
    const auto power_of_mean = [&](double power) { return g.op("Exp", {g.mul(link, power)}); };
    if (low == 0) return g.add(g.sub(x_log_x(g, y), g.mul(y, g.add(link, 1))), power_of_mean(1));
    const Value label_term = g.mul(y, power_of_mean(low));
    if (high == 0) return g.add(g.sub(link, g.op("Log", {y})), g.sub(label_term, 1));
    const Value saturated = g.div(g.binary("Pow", y, high), low * high);
    return g.add(g.sub(saturated, g.div(label_term, low)), g.div(power_of_mean(high), high));
  }

  double power_;
  double unit_;
};

/// `log(gamma(x + n) / gamma(x))`, with its first two derivatives by `x`.
struct RisingFactorial {
  RisingFactorial(double x, double n) {
    // The recurrence moves x up to where Stirling's series serves, or uses up a small count.
    while (n > 0 && (x < 12 || (n < 4 && n == std::floor(n)))) {
      if (n != std::floor(n)) {
        add_factor(x + n, -1);
      } else {
        n -= 1;
      }
      add_factor(x, 1);
      x += 1;
    }
    if (n == 0) return;
    const double growth = std::log1p(n / x);
    value += (x - 0.5) * growth + n * (std::log(x + n) - 1);
    slope += growth;
    add_remainder(x + n, 1);
    add_remainder(x, -1);
  }

  void add_factor(double z, double sign) {
    value += sign * std::log(z);
    slope += sign / z;
    curve -= sign / (z * z);
  }

  void add_remainder(double z, double sign) {
    const double u = 1 / (z * z);
    value += sign * (1.0 / 12 - u * (1.0 / 360 - u * (1.0 / 1260 - u / 1680))) / z;
    slope -= sign * (0.5 / z + u * (1.0 / 12 - u * (1.0 / 120 - u * (1.0 / 252 - u / 240))));
    curve += sign * (1 + 0.5 / z + u * (1.0 / 6 - u * (1.0 / 30 - u * (1.0 / 42 - u / 30)))) / z;
  }

  double value = 0;
  double slope = 0;
  double curve = 0;
};

/// Its parameter, unless `theta` is given, is the logarithm of that.
class NegativeBinomialResponse final : public LogLinkResponse {
 public:
  explicit NegativeBinomialResponse(const Attrs& settings)
      : LogLinkResponse(log_link_traits(settings.has("theta") ? 0 : 1, true), settings),
        fixed_theta_(settings.number("theta", 0)) {}

  Value losses(Graph& g, const Value& logits, const Targets& targets) const override {
    const Value link = g.add(widened(g, logits), center());
    const Value y = label_column(g, targets, 0, link.dtype());
    const Value log_theta = log_theta_of(g, targets, link.dtype());
    const Value ways = g.sub(log_rising_factorial(g, g.op("Exp", {log_theta}), y),
                             log_rising_factorial(g, g.scalar(y.dtype(), 1), y));
    return g.sub(mean_terms(g, y, link, log_theta), ways);
  }

  std::vector<double> natural_parameters(std::vector<double> parameters) const override {
    for (double& each : parameters) each = std::exp(each);
    return parameters;
  }

  void expand(const LossPoints& points, Expansion& expansion) const override {
    // Counts that are no more spread than Poisson's would drive theta to infinity.
    constexpr double kThetaPenalty = 1e-12;
    const bool learns = traits().parameters > 0;
    const double theta = learns ? std::exp(points.parameters[0]) : fixed_theta_;
    const double shift = center() - std::log(theta);
    const bool is_expected = points.curvature == Curvature::kExpected;
    for (int64_t row = 0; row < points.rows; ++row) {
      const double y = points.labels[row];
      const Logistic share(points.logits[row] + shift);
      const RisingFactorial ways(theta, y);
      const double slope = theta * share.chance - y * share.complement;
      const double curve = (theta + y) * share.chance * share.complement;
      expansion.loss(row) = theta * share.complement_surprise + y * share.surprise - ways.value +
                            RisingFactorial(1, y).value;
      expansion.set(row, 0, {slope, is_expected ? theta * share.chance : curve});
      if (!learns) continue;
      expansion.loss(row) += kThetaPenalty * theta;
      const double own = theta * (share.complement_surprise - ways.slope + kThetaPenalty);
      expansion.set(
          row, 1,
          {own - slope, own - theta * theta * ways.curve - 2 * theta * share.chance + curve});
      if (!expansion.is_diagonal() && !is_expected) {
        expansion.hessian(row, 1, 0) = theta * share.chance - curve;
      }
    }
  }

 private:
  Value log_theta_of(Graph& graph, const Targets& targets, DType dtype) const {
    return traits().parameters > 0 ? graph.cast(targets.at("parameters"), dtype)
                                   : graph.scalar(dtype, std::log(fixed_theta_));
  }

  /// The part of the loss that depends on the mean.
  static Value mean_terms(Graph& g, const Value& y, const Value& link, const Value& log_theta) {
    const Value odds = g.sub(link, log_theta);
    return g.add(g.mul(g.op("Exp", {log_theta}), g.op("Softplus", {odds})),
                 g.mul(y, g.op("Softplus", {g.op("Neg", {odds})})));
  }

  Value half_deviances(Graph& g, const Value& y, const Value& link,
                       const Targets& targets) const override {
    const Value log_theta = log_theta_of(g, targets, y.dtype());
    const Value saturated = g.op("Log", {g.binary("Maximum", y, 1e-300)});
    return g.sub(mean_terms(g, y, link, log_theta), mean_terms(g, y, saturated, log_theta));
  }

  double fixed_theta_;
};

}  // namespace

ResponsePtr tweedie_response(const Attrs& settings) {
  return std::make_shared<TweedieResponse>(settings);
}

ResponsePtr negative_binomial_response(const Attrs& settings) {
  return std::make_shared<NegativeBinomialResponse>(settings);
}

}  // namespace tenterhook
