#pragma once

#include <memory>
#include <optional>

#include "hooks/step_driver.h"
#include "linear/ridge_search.h"

namespace tenterhook {

/// Solves a linear model to its optimum, on all the rows and in float64. A step is one iteration of
/// Newton's method or, while a ridge penalty is being chosen, one trial of that. The session must
/// be on the CPU.
///
/// It leaves what it found in the store. In these variables, the coefficients of each output are
/// the bias and then the terms in their order, and the response's parameters come last.
///   fitted/solution    The global step; 1 if it converged; why it chose a ridge penalty, as a
///                      RidgeReason; that penalty; the summed loss; and the number of rows.
///   fitted/roles       A Role for each coefficient.
///   fitted/covariance  With no penalty, the inverse Hessian of the free coefficients.
///   fitted/pearson     With that, PassSums::pearson.
class LinearSolver final : public StepDriver {
 public:
  enum class RidgeReason { kNone, kUnbounded, kManyCoefficients };
  enum class Role { kFree, kBaseline, kAliased };

  /// The penalty is added to the mean loss if it `takes_mean`, and otherwise to the sum.
  LinearSolver(LinearGraph graph, LinearData data, const Regularizer& penalty, bool takes_mean,
               std::shared_ptr<VariableStore> store, int threads);

  void start(RunContext& context) override;
  bool load(RunContext& context, const Values& fetches, const Feeds& feeds) override;
  void complete(RunContext& context) override;
  void finish() override;

 private:
  void list_coefficients();
  Problem whole_problem() const;
  void find_roles(const PassSums& sums);
  void start_search(RidgeReason reason);
  void exchange(Point& point, bool writes) const;
  Point read_point() const;
  void store_covariance() const;

  LinearGraph graph_;
  LinearData data_;
  Regularizer penalty_;
  bool takes_mean_;
  std::shared_ptr<VariableStore> store_;
  int threads_;

  RunContext* context_ = nullptr;
  std::unique_ptr<Design> design_;
  std::unique_ptr<Objective> objective_;
  /// The design's column for each of one output's coefficients, in the order given above.
  Integers coefficient_columns_;
  /// One for each number of a point. A column that only pads the design is a baseline.
  std::vector<Role> roles_;
  double rows_ = 0;
  double usual_curvature_ = 0;
  std::optional<Newton> newton_;
  std::optional<RidgeSearch> search_;
  RidgeReason ridge_reason_ = RidgeReason::kNone;
  Newton::Status status_ = Newton::Status::kMoving;
};

}  // namespace tenterhook
