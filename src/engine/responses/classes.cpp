#include "responses/classes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "nn/losses.h"
#include "nn/ranking_metrics.h"
#include "responses/kinds.h"

namespace tenterhook {
namespace {

/// This floor keeps a class that never occurs, or an example that is learned, from vanishing.
constexpr double kLeastChance = 1e-7;

Derivatives cross_entropy_derivatives(double chance, double label) {
  return {chance - label, std::max(chance * (1 - chance), kLeastChance)};
}

ResponseTraits class_traits(const Strings& names) {
  const bool is_binary = names.size() == 2;
  ResponseTraits traits{is_binary ? 1 : static_cast<int64_t>(names.size())};
  traits.is_coupled = traits.has_reference_output = !is_binary;
  traits.longest_step = 10;
  return traits;
}

class ClassResponse final : public NamedClassResponse {
 public:
  explicit ClassResponse(const Strings& names) : NamedClassResponse(class_traits(names), names) {}

  Predictions predictions(Graph& graph, const Value& logits,
                          const Targets& /*targets*/) const override {
    Predictions predictions{{"logits", logits}};
    Value scores = logits;
    if (is_binary()) {
      predictions.emplace_back("logistic", graph.op("Sigmoid", {logits}));
      scores = graph.concat({graph.fill_like(logits, 0), logits}, 1);
    }
    add_choice(graph, scores, graph.op("Softmax", {scores}), predictions);
    return predictions;
  }

  Value losses(Graph& graph, const Value& logits, const Targets& targets) const override {
    const char* kind = is_binary() ? "binary_crossentropy" : "sparse_categorical_crossentropy";
    return unreduced_loss(graph, {kind, {{"from_logits", true}}}, targets.at("labels"), logits);
  }

  NamedMetrics metrics(Graph& graph, const Predictions& predictions,
                       const Targets& targets) const override {
    const std::map<std::string, Value> predicted(predictions.begin(), predictions.end());
    const Value& ids = predicted.at("class_ids");
    const Value& labels = targets.at("labels");
    const Value weights = find_target(targets, "weights");
    NamedMetrics metrics{{"accuracy", accuracy_metric(graph, labels, ids, weights)}};
    if (!is_binary()) return metrics;

    const Value& chances = predicted.at("logistic");
    const Metric rate = metrics["label/mean"] = mean_metric(graph, labels, weights);
    metrics["prediction/mean"] = mean_metric(graph, chances, weights);
    metrics["accuracy_baseline"] = {graph.binary("Maximum", rate.value, graph.sub(1, rate.value)),
                                    rate.update};
    metrics["precision"] = precision_metric(graph, labels, ids, 0.5, weights);
    metrics["recall"] = recall_metric(graph, labels, ids, 0.5, weights);
    // Logits keep the order of examples whose probabilities round to the same number.
    const AreaMetrics areas = area_metrics(graph, labels, predicted.at("logits"), weights);
    metrics["auc"] = areas.auc;
    metrics["auc_precision_recall"] = areas.average_precision;
    return metrics;
  }

  void expand(const LossPoints& points, Expansion& expansion) const override {
    for (int64_t row = 0; row < points.rows; ++row) {
      if (!is_binary()) {
        expand_softmax(points.logits + row * outputs(), points.labels[row], row, expansion);
        continue;
      }
      const Logistic event(points.logits[row]);
      expansion.loss(row) = event.loss(points.labels[row]);
      expansion.set(row, 0, event.derivatives(points.labels[row]));
    }
  }

  bool curve_along(const LossPoints& points, const double* moves, double* products) const override {
    for (int64_t first = 0; first < points.rows * outputs() && !is_binary(); first += outputs()) {
      double* chances = products + first;
      softmax(points.logits + first, chances);
      const double mean = std::inner_product(chances, chances + outputs(), moves + first, 0.0);
      for (int64_t k = 0; k < outputs(); ++k) chances[k] *= moves[first + k] - mean;
    }
    return !is_binary();
  }

  std::vector<float> starting_logits(const std::vector<float>& labels,
                                     const std::vector<float>& weights) const override {
    std::vector<double> shares(classes());
    double total = 0;
    for (size_t row = 0; row < weights.size(); ++row) {
      shares.at(static_cast<size_t>(labels[row])) += weights[row];
      total += weights[row];
    }
    for (double& share : shares) share = std::log(std::max(share / total, kLeastChance));
    const std::vector<float> logits(shares.begin(), shares.end());
    return is_binary() ? std::vector{logits[1] - logits[0]} : logits;
  }

  bool differentiate(int64_t rows, const float* logits, const float* labels,
                     Derivatives* derivatives) const override {
    const int64_t width = outputs();
    if (width == 1) {
      // In two loops, the divisions overlap. The label is 0 or 1, and a branch on it would be slow.
      for (int64_t row = 0; row < rows; ++row) derivatives[row].gradient = std::exp(-logits[row]);
      for (int64_t row = 0; row < rows; ++row) {
        derivatives[row] =
            cross_entropy_derivatives(1 / (1 + derivatives[row].gradient), labels[row]);
      }
      return true;
    }
    for (int64_t row = 0; row < rows; ++row, logits += width, derivatives += width) {
      const float largest = *std::max_element(logits, logits + width);
      double total = 0;
      for (int64_t k = 0; k < width; ++k) {
        total += derivatives[k].gradient = std::exp(logits[k] - largest);
      }
      for (int64_t k = 0; k < width; ++k) {
        derivatives[k] = cross_entropy_derivatives(derivatives[k].gradient / total, 0);
      }
      derivatives[static_cast<int64_t>(labels[row])].gradient -= 1;
    }
    return true;
  }

 private:
  bool is_binary() const { return outputs() == 1; }

  /// Returns the logarithm of the sum of the logits' exponentials.
  double softmax(const double* logits, double* chances) const {
    const double largest = *std::max_element(logits, logits + outputs());
    double total = 0;
    for (int64_t k = 0; k < outputs(); ++k) total += chances[k] = std::exp(logits[k] - largest);
    for (int64_t k = 0; k < outputs(); ++k) chances[k] /= total;
    return std::log(total) + largest;
  }

  void expand_softmax(const double* logits, double label, int64_t row, Expansion& expansion) const {
    double* chances = &expansion.gradient(row, 0);
    const double log_total = softmax(logits, chances);
    for (int64_t k = 0; k < outputs(); ++k) {
      expansion.hessian(row, k, k) = chances[k] * (1 - chances[k]);
      for (int64_t j = 0; j < k && !expansion.is_diagonal(); ++j) {
        expansion.hessian(row, k, j) = -chances[k] * chances[j];
      }
    }
    const auto own = static_cast<int64_t>(label);
    expansion.loss(row) = log_total - logits[own];
    chances[own] -= 1;
  }
};

}  // namespace

void NamedClassResponse::add_choice(Graph& graph, const Value& scores, const Value& probabilities,
                                    Predictions& predictions) const {
  const Value ids = graph.expand_dims(graph.op("ArgMax", {scores}, {{"axis", 1}}), 1);
  predictions.emplace_back("probabilities", probabilities);
  predictions.emplace_back("class_ids", ids);
  predictions.emplace_back("classes",
                           graph.gather(graph.constant(Tensor::from_strings(names_)), ids));
}

ServingSignature NamedClassResponse::signature(Builder& b, const Predictions& predictions) const {
  const Value scores = std::map(predictions.begin(), predictions.end()).at("probabilities");
  const Value names = b.constant(Tensor::from_strings(names_));
  return {"classify", {{"classes", b.op("BroadcastLike", {names, scores})}, {"scores", scores}}};
}

ResponsePtr class_response(const Attrs& settings) {
  return std::make_shared<ClassResponse>(settings.strings("names"));
}

}  // namespace tenterhook
