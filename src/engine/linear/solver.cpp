#include "linear/solver.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/cholesky.h"
#include "core/error.h"

namespace tenterhook {
namespace {

constexpr int64_t kMostPlainCoefficients = 1000;

Tensor as_vector(const std::vector<double>& values) {
  return Tensor::from_values(DType::kFloat64, {static_cast<int64_t>(values.size())}, values);
}

}  // namespace

LinearSolver::LinearSolver(LinearGraph graph, LinearData data, const Regularizer& penalty,
                           bool takes_mean, std::shared_ptr<VariableStore> store, int threads)
    : graph_(std::move(graph)),
      data_(std::move(data)),
      penalty_(penalty),
      takes_mean_(takes_mean),
      store_(std::move(store)),
      threads_(threads) {}

void LinearSolver::list_coefficients() {
  coefficient_columns_ = {0};
  for (size_t i = 0; i < graph_.parts.terms.size(); ++i) {
    for (int64_t j = 0; j < graph_.parts.terms[i].variable.shape()[0]; ++j) {
      coefficient_columns_.push_back(design_->term_starts()[i] + j);
    }
  }
  roles_.assign(objective_->first_parameter(), Role::kBaseline);
  roles_.resize(objective_->size(), Role::kFree);
  const ResponseTraits& traits = objective_->traits();
  for (int64_t k = 0; k < traits.outputs; ++k) {
    Role* own = &roles_[k * objective_->columns()];
    for (const int64_t column : coefficient_columns_) own[column] = Role::kFree;
    if (!traits.has_intercept || (traits.has_reference_output && k == 0)) own[0] = Role::kBaseline;
  }
}

Problem LinearSolver::whole_problem() const {
  Problem problem;
  for (int64_t i = 0; i < objective_->size(); ++i) {
    if (roles_[i] == Role::kFree) problem.free.push_back(i);
    problem.is_penalized.push_back(i < objective_->first_parameter() &&
                                   i % objective_->columns() != 0);
  }
  const double share = takes_mean_ ? 1 : 1 / std::max(rows_, 1.0);
  problem.l1 = penalty_.l1 * share;
  problem.l2 = penalty_.l2 * share;
  const int64_t outputs = objective_->traits().outputs;
  const int64_t estimated = outputs - (objective_->traits().has_reference_output ? 1 : 0);
  const auto buckets = std::count_if(graph_.parts.terms.begin(), graph_.parts.terms.end(),
                                     [](const LinearTerm& term) { return bool(term.bag.ids); });
  const int64_t count = static_cast<int64_t>(coefficient_columns_.size()) - buckets;
  problem.is_dense = count * estimated <= kMostPlainCoefficients && objective_->size() <= 4000;
  return problem;
}

// As in lm(), a column is aliased if those before it explain it. Each categorical term's first
// used column goes after the others of the term, and is their baseline if they explain it.
void LinearSolver::find_roles(const PassSums& sums) {
  constexpr double kLeastShare = 1e-12;
  const int64_t size = objective_->size();
  Cholesky factor;
  Integers kept;
  const auto is_new = [&](int64_t column) {
    kept.push_back(column);
    std::vector<double> row;
    for (const int64_t other : kept) {
      row.push_back(sums.hessian[std::max(column, other) * size + std::min(column, other)]);
    }
    if (factor.extend(row.data(), kLeastShare * std::abs(sums.diagonal[column]))) return true;
    kept.pop_back();
    return false;
  };
  const auto fix = [&](int64_t column, Role role) {
    for (int64_t k = 0; k < objective_->traits().outputs; ++k) {
      roles_[k * objective_->columns() + column] = role;
    }
  };
  is_new(0);
  Integers baselines;
  for (size_t i = 0; i < graph_.parts.terms.size(); ++i) {
    const LinearTerm& term = graph_.parts.terms[i];
    const int64_t start = design_->term_starts()[i];
    bool wants_baseline = term.bag.ids && !term.bag.weights;
    for (int64_t column = start; column < start + term.variable.shape()[0]; ++column) {
      if (wants_baseline && sums.diagonal[column] != 0) {
        baselines.push_back(column);
        wants_baseline = false;
      } else if (!is_new(column)) {
        fix(column, Role::kAliased);
      }
    }
  }
  for (const int64_t column : baselines) {
    if (!is_new(column)) fix(column, Role::kBaseline);
  }
  if (objective_->traits().has_reference_output) {
    std::fill_n(roles_.begin(), objective_->columns(), Role::kBaseline);
  }
}

void LinearSolver::start(RunContext& context) {
  context_ = &context;
  design_ = std::make_unique<Design>(graph_, data_, context.session(), context.host(), threads_);
  const Response& response = *graph_.response;
  objective_ =
      (response.traits().has_risk_sets ? risk_set_objective : row_objective)(*design_, response);
  list_coefficients();
  newton_.emplace(*objective_, whole_problem(), Point(objective_->size()));
  const PassSums& sums = newton_->sums();
  rows_ = sums.rows;
  usual_curvature_ = std::max(std::abs(sums.diagonal[0]) / rows_, 1e-12);
  if (penalty_.l1 + penalty_.l2 == 0) {
    if (sums.hessian.empty()) return start_search(RidgeReason::kManyCoefficients);
    find_roles(sums);
  }
  newton_->change_problem(whole_problem());
}

void LinearSolver::start_search(RidgeReason reason) {
  ridge_reason_ = reason;
  list_coefficients();
  search_.emplace(*objective_, whole_problem(), rows_, usual_curvature_);
  status_ = Newton::Status::kMoving;
}

/// Copies a point to the model's variables, or from them.
void LinearSolver::exchange(Point& point, bool writes) const {
  Session& session = context_->session();
  const auto copy = [&](const Value& variable, int64_t start, int64_t outputs) {
    const Tensor values = session.read(variable).clone();
    for (int64_t i = 0; i < values.elements(); ++i) {
      double& own = point[start + i % outputs * objective_->columns() + i / outputs];
      double& stored = values.data<double>()[i];
      (writes ? stored : own) = writes ? own : stored;
    }
    if (writes) session.assign(variable, values);
  };
  const int64_t outputs = objective_->traits().outputs;
  copy(graph_.parts.bias, 0, outputs);
  for (size_t i = 0; i < graph_.parts.terms.size(); ++i) {
    copy(graph_.parts.terms[i].variable, design_->term_starts()[i], outputs);
  }
  if (graph_.parameters) copy(graph_.parameters, objective_->first_parameter(), 1);
}

Point LinearSolver::read_point() const {
  Point point(objective_->size());
  exchange(point, false);
  return point;
}

bool LinearSolver::load(RunContext& context, const Values& /*fetches*/, const Feeds& /*feeds*/) {
  // A hook may have set the variables.
  if (Point point = read_point(); point != newton_->point()) newton_->move_to(std::move(point));
  context.session().assign(graph_.loss,
                           Tensor::scalar(DType::kFloat64, newton_->sums().loss / rows_));
  return true;
}

void LinearSolver::complete(RunContext& context) {
  if (!search_) {
    if (Point point = read_point(); point != newton_->point()) newton_->move_to(std::move(point));
    status_ = newton_->iterate();
    if (status_ == Newton::Status::kUnbounded) start_search(RidgeReason::kUnbounded);
  } else {
    const bool goes_on = search_->advance();
    Problem problem = whole_problem();
    problem.l2 = search_->best_penalty();
    newton_.emplace(*objective_, std::move(problem), search_->best_point());
    if (!goes_on) search_.reset();
  }
  Point point = newton_->point();
  exchange(point, true);
  if (status_ == Newton::Status::kConverged) context.request_stop("converged");
  if (status_ == Newton::Status::kStalled) context.request_stop("no progress");
}

void LinearSolver::store_covariance() const {
  const PassSums sums =
      objective_->traits().has_expected_curvature
          ? objective_->sum_up(newton_->point(), {Detail::kHessian, {}, Curvature::kExpected})
          : newton_->sums();
  const Integers& free = newton_->problem().free;
  const Cholesky factor = damped_cholesky(sums.hessian.data(), objective_->size(), free);
  if (factor.size() == 0) return;
  // The design has its sparse columns last, and the user sees each term's in its own place.
  Integers order;
  const auto list = [&](int64_t i) {
    if (roles_[i] != Role::kFree) return;
    order.push_back(std::lower_bound(free.begin(), free.end(), i) - free.begin());
  };
  for (int64_t k = 0; k < objective_->traits().outputs; ++k) {
    for (const int64_t column : coefficient_columns_) list(k * objective_->columns() + column);
  }
  for (int64_t i = objective_->first_parameter(); i < objective_->size(); ++i) list(i);
  std::vector<double> covariance;
  for (const int64_t i : order) {
    std::vector<double> column(free.size());
    column[i] = 1;
    factor.solve(column.data());
    for (const int64_t j : order) covariance.push_back(column[j]);
  }
  const Tensor inverse = as_vector(covariance);
  const Tensor pearson = as_vector(sums.pearson.empty() ? Point(1) : sums.pearson);
  if (!inverse.is_finite() || !pearson.is_finite()) return;
  store_->insert("fitted/covariance", inverse);
  store_->insert("fitted/pearson", pearson);
}

void LinearSolver::finish() {
  if (context_->session().read(graph_.learning_rate).at(0) != 1) {
    context_->host().log(LogLevel::kInfo,
                         "A hook set the learning rate, which the exact solver does not use. Give "
                         "the model an `optimizer` to train it with one.");
  }
  Point point = read_point();
  // A hook may move an intercept that means nothing into the first parameter.
  if (!objective_->traits().has_intercept && graph_.parameters) {
    point[objective_->first_parameter()] -= std::exchange(point[0], 0);
  }
  const auto is_close = [](double a, double b) { return std::abs(a - b) <= 1e-9; };
  const bool is_solved = status_ == Newton::Status::kConverged &&
                         std::equal(point.begin(), point.end(), newton_->point().begin(), is_close);
  const Problem& problem = newton_->problem();
  if (!std::isfinite(newton_->sums().loss)) return;
  store_->insert(
      "fitted/solution",
      as_vector({static_cast<double>(context_->global_step()), is_solved ? 1.0 : 0.0,
                 static_cast<double>(ridge_reason_), problem.l2, newton_->sums().loss, rows_}));
  std::vector<double> roles;
  for (int64_t k = 0; k < objective_->traits().outputs; ++k) {
    for (const int64_t column : coefficient_columns_) {
      roles.push_back(static_cast<double>(roles_[k * objective_->columns() + column]));
    }
  }
  store_->insert("fitted/roles", as_vector(roles));
  if (is_solved && problem.l1 + problem.l2 == 0) store_covariance();
}

}  // namespace tenterhook
