#include "linear/newton.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/cholesky.h"

namespace tenterhook {
namespace {

constexpr int kMostIterations = 600;

double inner(const Point& a, const Point& b) {
  return dot_product(a.data(), b.data(), static_cast<int64_t>(a.size()));
}

double toward_zero(double x, double amount) {
  return std::copysign(std::max(std::abs(x) - amount, 0.0), x);
}

}  // namespace

Newton::Newton(Objective& objective, Problem problem, Point start)
    : objective_(objective),
      problem_(std::move(problem)),
      smoothing_(objective.traits().has_kink ? 0.5 : 0) {
  move_to(std::move(start));
}

void Newton::move_to(Point point) {
  point_ = std::move(point);
  sums_ = sum_up(point_);
  last_gain_ = 0;
  runaway_steps_ = 0;
}

void Newton::change_problem(Problem problem) {
  problem_ = std::move(problem);
  iterations_ = 0;
  last_gain_ = 0;
  // The last step of a solved problem left the sums behind.
  if (sums_.gradient.empty()) move_to(point_);
}

PassRequest Newton::request(Detail detail) const {
  return {detail, problem_.rows, Curvature::kObserved, smoothing_};
}

PassSums Newton::sum_up(const Point& point) const {
  PassSums sums =
      objective_.sum_up(point, request(problem_.is_dense ? Detail::kHessian : Detail::kDiagonal));
  sums.rows = std::max(sums.rows, 1.0);
  return sums;
}

double Newton::value_of(const Point& point, const PassSums& sums) const {
  double value = sums.loss / std::max(sums.rows, 1.0);
  for (const int64_t i : problem_.free)
    value += (l1_of(i) + l2_of(i) * std::abs(point[i])) * std::abs(point[i]);
  return value;
}

/// Of all but the L1 penalty. It is 0 for the numbers that are not free.
Point Newton::smooth_gradient() const {
  Point gradient(point_.size());
  for (const int64_t i : problem_.free) {
    gradient[i] = sums_.gradient[i] / sums_.rows + 2 * l2_of(i) * point_[i];
  }
  return gradient;
}

Point Newton::dense_step(const Point& gradient) const {
  const int64_t size = objective_.size();
  std::vector<double> hessian = sums_.hessian;
  for (double& entry : hessian) entry /= sums_.rows;
  for (const int64_t i : problem_.free) hessian[i * size + i] += 2 * l2_of(i);
  if (problem_.l1 > 0) return coordinate_step(gradient, hessian);
  Point solution;
  for (const int64_t i : problem_.free) solution.push_back(-gradient[i]);
  damped_cholesky(hessian.data(), size, problem_.free).solve(solution.data());
  Point step(size);
  for (size_t i = 0; i < solution.size(); ++i) step[problem_.free[i]] = solution[i];
  return step;
}

// Coordinate descent on the quadratic model. Most sweeps skip the numbers that are at 0.
Point Newton::coordinate_step(const Point& gradient, const std::vector<double>& hessian) const {
  const int64_t size = objective_.size();
  const int64_t most_sweeps = std::clamp<int64_t>(200'000'000 / (size * size), 200, 100'000);
  Point target = point_;
  Point slopes = gradient;
  double gained = 0;
  for (int64_t sweep = 0; sweep < most_sweeps; ++sweep) {
    const bool takes_all = sweep % 10 == 0;
    double gain = 0;
    for (const int64_t i : problem_.free) {
      const double curvature = std::abs(hessian[i * size + i]);
      if (!(curvature > 0) || (target[i] == 0 && !takes_all)) continue;
      const double best = toward_zero(curvature * target[i] - slopes[i], l1_of(i)) / curvature;
      const double change = best - std::exchange(target[i], best);
      if (change == 0) continue;
      gain += curvature * change * change;
      for (int64_t j = 0; j < i; ++j) slopes[j] += change * hessian[i * size + j];
      slopes[i] += change * curvature;
      for (int64_t j = i + 1; j < size; ++j) slopes[j] += change * hessian[j * size + i];
    }
    gained += gain;
    if (takes_all && !(gain > 1e-12 * gained && gain < 1e30)) break;
  }
  for (int64_t i = 0; i < size; ++i) target[i] -= point_[i];
  return target;
}

// Under an L1 penalty, only those numbers move that are away from 0 or are pulled away from it.
Point Newton::conjugate_step(Point gradient) const {
  constexpr int kMostProducts = 200;
  const size_t size = point_.size();
  Point scales(size);
  Point ridges(size);
  double damping = 0;
  for (const int64_t i : problem_.free) {
    const double l1 = l1_of(i);
    gradient[i] =
        point_[i] == 0 ? toward_zero(gradient[i], l1) : gradient[i] + std::copysign(l1, point_[i]);
    if (problem_.l1 > 0) damping = std::max(damping, std::abs(gradient[i]) / problem_.l1);
  }
  for (const int64_t i : problem_.free) {
    if (l1_of(i) > 0 && point_[i] == 0 && gradient[i] == 0) continue;
    const double curvature = std::abs(sums_.diagonal[i]) / sums_.rows;
    ridges[i] = 2 * l2_of(i) + std::min(damping, 1.0) * curvature;
    if (curvature + ridges[i] > 0) scales[i] = 1 / (curvature + ridges[i]);
  }
  Point step(size);
  Point direction(size);
  double first_error = 0;
  double last_error = 0;
  for (int products = 0; products < kMostProducts; ++products) {
    double error = 0;
    for (size_t i = 0; i < size; ++i) error += scales[i] * gradient[i] * gradient[i];
    if (products == 0) first_error = error;
    if (!(error > 1e-4 * first_error)) break;
    const double memory = products == 0 ? 0 : error / last_error;
    for (size_t i = 0; i < size; ++i)
      direction[i] = memory * direction[i] - scales[i] * gradient[i];
    Point curve = objective_.curve_along(point_, direction, request(Detail::kDiagonal));
    for (size_t i = 0; i < size; ++i) curve[i] = curve[i] / sums_.rows + ridges[i] * direction[i];
    const double curvature = inner(direction, curve);
    if (!(curvature > 0)) return products == 0 ? direction : step;
    for (size_t i = 0; i < size; ++i) {
      step[i] += error / curvature * direction[i];
      gradient[i] += error / curvature * curve[i];
    }
    last_error = error;
  }
  return step;
}

// A step of conjugate gradients holds only while no penalized number changes its sign.
Point Newton::moved(const Point& step, double length) const {
  Point point = point_;
  for (const int64_t i : problem_.free) {
    point[i] += length * step[i];
    const double side = point_[i] != 0 ? point_[i] : -sums_.gradient[i];
    if (!problem_.is_dense && l1_of(i) > 0 && point[i] * side < 0) point[i] = 0;
  }
  return point;
}

// The whole step is nearly always taken, so its pass also gets the next step's derivatives.
bool Newton::search_line(const Point& step, double gain) {
  const double value = value_of(point_, sums_);
  for (int trial = 0; trial < 70; ++trial) {
    const double length = std::pow(trial < 10 ? 0.5 : 0.35, trial);
    Point point = moved(step, length);
    PassSums sums = trial == 0 ? sum_up(point) : objective_.sum_up(point, request(Detail::kLoss));
    const double reached = value_of(point, sums);
    if (!std::isfinite(reached) ||
        reached > value - 1e-4 * length * gain + 1e-14 * std::abs(value)) {
      continue;
    }
    sums_ = trial == 0 ? std::move(sums) : sum_up(point);
    point_ = std::move(point);
    return true;
  }
  return false;
}

// With no finite optimum, the gains fall only geometrically, while the steps stay as long.
bool Newton::runs_away(const Point& step, double gain) {
  const bool is_suspect = problem_.l1 + problem_.l2 == 0 && smoothing_ == 0 &&
                          gain * sums_.rows < 1e-4 && last_gain_ > 0 && gain > 0.01 * last_gain_;
  const double change = is_suspect ? objective_.largest_change(step) : 0;
  const bool is_long = change > 0.01 && change > 0.7 * last_change_;
  last_change_ = change;
  runaway_steps_ = is_long ? runaway_steps_ + 1 : 0;
  return runaway_steps_ >= 4;
}

Newton::Status Newton::iterate() {
  if (sums_.gradient.empty()) move_to(point_);
  const Point gradient = smooth_gradient();
  const Point step = problem_.is_dense ? dense_step(gradient) : conjugate_step(gradient);
  double gain = -inner(gradient, step);
  for (const int64_t i : problem_.free) {
    const double end = point_[i] + step[i];
    const bool keeps_side = problem_.is_dense || point_[i] == 0;
    gain -= l1_of(i) * (keeps_side ? std::abs(end) - std::abs(point_[i])
                                   : step[i] * std::copysign(1, point_[i]));
  }
  if (!std::isfinite(gain) || ++iterations_ > kMostIterations) return Status::kStalled;
  if (runs_away(step, gain)) return Status::kUnbounded;
  last_gain_ = gain;

  const double value = std::abs(value_of(point_, sums_));
  const double finest = std::max(std::sqrt(problem_.tolerance) * value, 1e-13);
  if (smoothing_ > finest && gain < 0.02 * smoothing_) {
    smoothing_ /= 5;
    move_to(point_);
    return Status::kMoving;
  }
  const double enough = smoothing_ > 0 ? 1e-3 * smoothing_ : problem_.tolerance * value + 1e-24;
  if (gain <= enough && runaway_steps_ == 0) {
    if (smoothing_ == 0) point_ = moved(step, 1);
    sums_.gradient.clear();
    return Status::kConverged;
  }
  if (search_line(step, gain)) return Status::kMoving;
  // Rounding hides a gain that is this small.
  return gain < 1e-9 * std::max(value, 1e-3) ? Status::kConverged : Status::kStalled;
}

Newton::Status Newton::solve() {
  Status status = Status::kMoving;
  while (status == Status::kMoving) status = iterate();
  return status;
}

}  // namespace tenterhook
