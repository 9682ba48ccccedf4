#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

// A loss to the second order, in plain numbers, as trees and the exact solver need it.

namespace tenterhook {

class Session;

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
  Derivatives operator*(double weight) const { return {gradient * weight, hessian * weight}; }

  double gradient = 0;
  double hessian = 0;
};

enum class Curvature {
  kObserved,  ///< The second derivatives themselves.
  kExpected,  ///< Their mean under the model, from which glm() takes its standard errors.
  kCautious,  ///< Positive, and so large that a step with no line search is safe.
};

/// Where to expand a loss. The matrices have a row for each example.
struct LossPoints {
  int64_t rows;
  const double* logits;
  const double* labels;
  const double* weights;
  const double* parameters;
  Curvature curvature;
  /// The session of the graph for which the response was made.
  Session* session;
  /// The width over which to round off a kink.
  double smoothing = 0;
};

/// For each example, a loss and its derivatives by `size` variables: the logits, then the
/// parameters. Of a Hessian it keeps the lower triangle, or only the diagonal.
class Expansion {
 public:
  /// Makes room, and sets everything to 0.
  void reset(int64_t rows, int64_t size, bool is_diagonal) {
    size_ = size;
    is_diagonal_ = is_diagonal;
    losses_.assign(rows, 0);
    gradients_.assign(rows * size, 0);
    hessians_.assign(rows * hessian_stride(), 0);
  }

  int64_t size() const { return size_; }
  bool is_diagonal() const { return is_diagonal_; }
  /// How far one example's entry of the Hessian is from the next one's.
  int64_t hessian_stride() const { return is_diagonal_ ? size_ : size_ * (size_ + 1) / 2; }

  double& loss(int64_t row) { return losses_[row]; }
  double& gradient(int64_t row, int64_t i) { return gradients_[row * size_ + i]; }
  /// `j` is at most `i`, and equal to it if only the diagonal is kept.
  double& hessian(int64_t row, int64_t i, int64_t j) {
    return hessians_[row * hessian_stride() + (is_diagonal_ ? i : i * (i + 1) / 2 + j)];
  }

  /// Sets the derivatives by the variable `i` alone.
  void set(int64_t row, int64_t i, const Derivatives& derivatives) {
    gradient(row, i) = derivatives.gradient;
    hessian(row, i, i) = derivatives.hessian;
  }

  /// An example of weight 0 counts for nothing, even if its loss is infinite.
  void weigh(int64_t row, double weight) {
    if (weight == 1) return;
    const auto scale = [weight](double* first, int64_t count) {
      for (int64_t i = 0; i < count; ++i) first[i] = weight == 0 ? 0 : weight * first[i];
    };
    scale(&losses_[row], 1);
    scale(&gradient(row, 0), size_);
    scale(&hessian(row, 0, 0), hessian_stride());
  }

 private:
  int64_t size_ = 0;
  bool is_diagonal_ = true;
  std::vector<double> losses_;
  std::vector<double> gradients_;
  std::vector<double> hessians_;
};

/// The logistic function of a logit, with what a cross-entropy needs, each precise in the tails.
struct Logistic {
  explicit Logistic(double logit) {
    const double odds = std::exp(-std::abs(logit));
    const double larger = 1 / (1 + odds);
    chance = logit < 0 ? odds * larger : larger;
    complement = logit < 0 ? larger : odds * larger;
    const double rest = std::log1p(odds);
    surprise = std::max(-logit, 0.0) + rest;
    complement_surprise = std::max(logit, 0.0) + rest;
  }

  double loss(double label) const { return label * surprise + (1 - label) * complement_surprise; }
  Derivatives derivatives(double label) const {
    return {(1 - label) * chance - label * complement, chance * complement};
  }

  double chance;
  double complement;
  /// Minus the logarithms of those two.
  double surprise;
  double complement_surprise;
};

inline double x_log_x(double x) { return x > 0 ? x * std::log(x) : 0; }

}  // namespace tenterhook
