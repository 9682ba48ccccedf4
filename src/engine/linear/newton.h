#pragma once

#include <vector>

#include "linear/objective.h"

namespace tenterhook {

/// What to minimize: the mean loss of some rows, plus `l1 * abs(x) + l2 * x^2` for each number of
/// the point that is penalized.
struct Problem {
  /// The numbers that may move, in rising order.
  Integers free;
  std::vector<bool> is_penalized;
  double l1 = 0;
  double l2 = 0;
  RowChoice rows = {};
  /// Whether to form the Hessian. If not, conjugate gradients find each step.
  bool is_dense = true;
  /// It is solved once a step would gain less than this share of its value.
  double tolerance = 1e-12;
};

/// Newton's method with a line search, an iteration at a time.
class Newton {
 public:
  enum class Status { kMoving, kConverged, kUnbounded, kStalled };

  /// The objective must outlive this.
  Newton(Objective& objective, Problem problem, Point start);

  const Point& point() const { return point_; }
  const Problem& problem() const { return problem_; }
  /// Those of the point or, once it has converged, of one that is as good as the same.
  const PassSums& sums() const { return sums_; }

  /// Goes on to another problem on the same rows, from the same point.
  void change_problem(Problem problem);
  void move_to(Point point);
  Status iterate();
  /// Iterates until the status is another than kMoving.
  Status solve();

 private:
  PassRequest request(Detail detail) const;
  PassSums sum_up(const Point& point) const;
  double value_of(const Point& point, const PassSums& sums) const;
  double l1_of(int64_t i) const { return problem_.is_penalized[i] ? problem_.l1 : 0; }
  double l2_of(int64_t i) const { return problem_.is_penalized[i] ? problem_.l2 : 0; }
  Point smooth_gradient() const;

  Point dense_step(const Point& gradient) const;
  Point coordinate_step(const Point& gradient, const std::vector<double>& hessian) const;
  Point conjugate_step(Point gradient) const;
  Point moved(const Point& step, double length) const;
  bool search_line(const Point& step, double gain);
  bool runs_away(const Point& step, double gain);

  Objective& objective_;
  Problem problem_;
  Point point_;
  double smoothing_;
  PassSums sums_;
  int iterations_ = 0;
  double last_gain_ = 0;
  double last_change_ = 0;
  int runaway_steps_ = 0;
};

}  // namespace tenterhook
