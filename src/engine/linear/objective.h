#pragma once

#include <memory>
#include <vector>

#include "linear/design.h"

// The loss of all the rows, as a function of a point. A point has the coefficients of the design's
// columns for each output in turn, and then the response's parameters.

namespace tenterhook {

using Point = std::vector<double>;

/// Which rows count: those of one of some folds, all the others, or all.
struct RowChoice {
  bool takes(int64_t row) const;

  int folds = 0;
  int fold = 0;
  bool is_held_out = false;
};

enum class Detail { kLoss, kDiagonal, kHessian };

struct PassRequest {
  Detail detail;
  RowChoice rows = {};
  Curvature curvature = Curvature::kObserved;
  double smoothing = 0;
};

/// What one pass over the rows adds up. With Detail::kLoss, the vectors are empty.
struct PassSums {
  double loss = 0;
  /// Of the rows that count and whose weight is not 0.
  double rows = 0;
  Point gradient;
  /// The Hessian's diagonal, or a bound on it.
  Point diagonal;
  /// With Detail::kHessian, a square matrix whose lower triangle is the Hessian's.
  std::vector<double> hessian;
  /// With Detail::kHessian, the sums of products of the outputs' Pearson residuals.
  std::vector<double> pearson;
};

class Objective {
 public:
  /// Both must outlive it.
  Objective(Design& design, const Response& response) : design_(design), response_(response) {}
  virtual ~Objective() = default;

  const ResponseTraits& traits() const { return response_.traits(); }
  int64_t columns() const { return design_.columns(); }
  int64_t first_parameter() const { return columns() * traits().outputs; }
  int64_t size() const { return first_parameter() + traits().parameters; }

  virtual PassSums sum_up(const Point& point, const PassRequest& request) = 0;
  /// The Hessian at `point` times `direction`.
  virtual Point curve_along(const Point& point, const Point& direction,
                            const PassRequest& request) = 0;
  /// The most that a `step` changes any logit.
  double largest_change(const Point& step);

 protected:
  Design& design() const { return design_; }
  const Response& response() const { return response_; }
  /// The logits of a block's rows, with their offsets if it `takes_offsets`.
  std::vector<double> logits_of(const DesignBlock& block, const Point& point,
                                bool takes_offsets) const;

 private:
  Design& design_;
  const Response& response_;
};

/// For a response whose rows each have a loss of their own.
std::unique_ptr<Objective> row_objective(Design& design, const Response& response);
/// For a response that has risk sets.
std::unique_ptr<Objective> risk_set_objective(Design& design, const Response& response);

}  // namespace tenterhook
