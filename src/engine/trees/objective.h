#pragma once

#include <cstdint>
#include <vector>

namespace tenterhook {

/// A loss's first and second derivative with respect to a logit, summed over some examples.
struct Derivatives {
  Derivatives& operator+=(const Derivatives& other) {
    gradient += other.gradient;
    hessian += other.hessian;
    return *this;
  }
  Derivatives operator-(const Derivatives& other) const {
    return {gradient - other.gradient, hessian - other.hessian};
  }

  double gradient = 0;
  double hessian = 0;
};

/// Squared error, or the cross-entropy of two classes on one logit, or of more on a softmax. Of the
/// Hessian, only the diagonal counts. A classifier's label is a class id.
struct Objective {
  /// 0 for regression.
  int64_t classes = 0;
  int64_t outputs = 1;

  int64_t label_width() const { return classes == 0 ? outputs : 1; }

  /// For one example: writes those of each output.
  void differentiate(const float* logits, const float* label, double weight,
                     Derivatives* derivatives) const;

  /// The constant logits with the least loss. Throws a bad-data error if all the weights are 0.
  std::vector<float> best_bias(const std::vector<float>& labels,
                               const std::vector<float>& weights) const;
};

}  // namespace tenterhook
