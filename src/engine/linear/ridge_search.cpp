#include "linear/ridge_search.h"

#include <cmath>
#include <utility>

namespace tenterhook {
namespace {

constexpr int kFolds = 5;
/// With this many rows, one fold's loss is steady enough.
constexpr double kRowsForOneFold = 5000;

}  // namespace

RidgeSearch::RidgeSearch(Objective& objective, Problem problem, double rows, double curvature)
    : objective_(objective),
      problem_(std::move(problem)),
      least_penalty_(1e-3 * curvature / rows),
      points_(rows < kRowsForOneFold ? kFolds : 1, Point(objective.size())),
      best_penalty_(10 * curvature),
      best_point_(objective.size()) {
  problem_.l2 = best_penalty_;
  problem_.is_dense = objective.size() <= 200;
  problem_.tolerance = 1e-6;
}

bool RidgeSearch::advance() {
  double loss = 0;
  for (size_t fold = 0; fold < points_.size(); ++fold) {
    problem_.rows = {kFolds, static_cast<int>(fold), false};
    Newton newton(objective_, problem_, points_[fold]);
    newton.solve();
    points_[fold] = newton.point();
    const RowChoice held_out{kFolds, static_cast<int>(fold), true};
    loss += objective_.sum_up(points_[fold], {Detail::kLoss, held_out, Curvature::kObserved, 1e-9})
                .loss;
  }
  if (loss < best_loss_) {
    best_loss_ = loss;
    best_penalty_ = problem_.l2;
    best_point_ = points_[0];
    failures_ = 0;
  } else {
    ++failures_;
  }
  problem_.l2 /= std::sqrt(10.0);
  // Noise in the first, strong penalties must not end the search before any weak one is tried.
  const bool has_turned = failures_ >= 2 && (loss > 1.002 * best_loss_ || !(best_loss_ > 0));
  return !has_turned && problem_.l2 >= least_penalty_;
}

}  // namespace tenterhook
