#pragma once

#include <limits>
#include <vector>

#include "linear/newton.h"

namespace tenterhook {

/// Chooses an L2 penalty by the loss of held-out rows. It starts with a strong one, and weakens it
/// for as long as that helps.
class RidgeSearch {
 public:
  /// `problem` is that of all the `rows`. `curvature` is a usual row's. The objective must outlive
  /// this.
  RidgeSearch(Objective& objective, Problem problem, double rows, double curvature);

  /// Tries one more penalty. Returns false once the search is over.
  bool advance();
  double best_penalty() const { return best_penalty_; }
  /// The solution of one fold under that penalty.
  const Point& best_point() const { return best_point_; }

 private:
  Objective& objective_;
  Problem problem_;
  double least_penalty_;
  std::vector<Point> points_;
  double best_loss_ = std::numeric_limits<double>::infinity();
  double best_penalty_;
  Point best_point_;
  int failures_ = 0;
};

}  // namespace tenterhook
