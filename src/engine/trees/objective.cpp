#include "trees/objective.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace tenterhook {
namespace {

/// Keeps a class that never occurs, or an example that is learned, from vanishing altogether.
constexpr double kLeastChance = 1e-7;

Derivatives of_chance(double chance, bool is_label, double weight) {
  return {weight * (chance - (is_label ? 1 : 0)),
          weight * std::max(chance * (1 - chance), kLeastChance)};
}

}  // namespace

void Objective::differentiate(const float* logits, const float* label, double weight,
                              Derivatives* derivatives) const {
  if (classes == 0) {
    for (int64_t k = 0; k < outputs; ++k) {
      derivatives[k] = {2 * weight * (double{logits[k]} - label[k]), 2 * weight};
    }
  } else if (classes == 2) {
    *derivatives = of_chance(1 / (1 + double{std::exp(-*logits)}), *label != 0, weight);
  } else {
    const float largest = *std::max_element(logits, logits + outputs);
    double total = 0;
    for (int64_t k = 0; k < outputs; ++k) {
      total += derivatives[k].gradient = std::exp(logits[k] - largest);
    }
    for (int64_t k = 0; k < outputs; ++k) {
      const bool is_label = *label == static_cast<float>(k);
      derivatives[k] = of_chance(derivatives[k].gradient / total, is_label, weight);
    }
  }
}

std::vector<float> Objective::best_bias(const std::vector<float>& labels,
                                        const std::vector<float>& weights) const {
  std::vector<double> sums(std::max(classes, outputs));
  double total = 0;
  for (size_t row = 0; row < weights.size(); ++row) {
    const double weight = weights[row];
    total += weight;
    if (classes > 0) sums.at(static_cast<size_t>(labels[row])) += weight;
    for (int64_t k = 0; classes == 0 && k < outputs; ++k) {
      sums[k] += weight * labels[row * outputs + k];
    }
  }
  if (!(total > 0)) {
    fail(ErrorCode::kBadData,
         "Every example has a weight of 0, so there is nothing to learn from.");
  }
  std::vector<float> bias;
  for (const double sum : sums) {
    const double mean = sum / total;
    bias.push_back(
        static_cast<float>(classes == 0 ? mean : std::log(std::max(mean, kLeastChance))));
  }
  return classes == 2 ? std::vector{bias[1] - bias[0]} : bias;
}

}  // namespace tenterhook
