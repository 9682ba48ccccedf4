#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/host_device.h"
#include "ops/data_problem.h"

// CTC sums over paths in logarithms and doubles, so that no sequence is too long or too unlikely.

namespace tenterhook {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

TENTERHOOK_HOST_DEVICE inline double add_logs(double a, double b) {
  if (a == kImpossible || b == kImpossible) return a == kImpossible ? b : a;
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

/// A label with a blank before, between and after its classes: the states of a path through it.
struct CtcStates {
  const int32_t* label;
  int64_t length;
  int32_t blank;

  constexpr int64_t count() const { return 2 * length + 1; }
  constexpr int32_t operator[](int64_t state) const {
    return state % 2 == 0 ? blank : label[state / 2];
  }
  /// Whether a path can come to `state` over the blank before it.
  constexpr bool can_leap_to(int64_t state) const {
    return state >= 2 && state < count() && (*this)[state] != (*this)[state - 2];
  }

  /// The weight of the paths that can step into `state`, given that of those in each state.
  TENTERHOOK_HOST_DEVICE double arriving(const double* weights, int64_t state) const {
    const double near = state > 0 ? add_logs(weights[state], weights[state - 1]) : weights[state];
    return can_leap_to(state) ? add_logs(near, weights[state - 2]) : near;
  }
  /// The same for paths that run backwards.
  TENTERHOOK_HOST_DEVICE double leaving(const double* weights, int64_t state) const {
    const double near =
        state + 1 < count() ? add_logs(weights[state], weights[state + 1]) : weights[state];
    return can_leap_to(state + 2) ? add_logs(near, weights[state + 2]) : near;
  }
  /// The weight of the paths that have spelled the whole label.
  TENTERHOOK_HOST_DEVICE double finished(const double* weights) const {
    return length > 0 ? add_logs(weights[count() - 1], weights[count() - 2]) : weights[0];
  }

  constexpr DataProblem problem(int64_t row, int64_t frames, int64_t classes) const {
    int64_t needed = length;
    for (int64_t i = 0; i < length; ++i) {
      if (label[i] < 0 || label[i] >= classes || label[i] == blank) {
        return {DataProblem::Kind::kCtcClass, label[i], classes - 1, row, i, blank};
      }
      if (i > 0 && label[i] == label[i - 1]) ++needed;
    }
    return range_problem(DataProblem::Kind::kCtcLabelTooLong, needed, frames, row);
  }
};

/// Writes the classes of one sequence's likeliest path, and gives how many there are.
template <typename T>
constexpr int32_t decode_greedily(const T* scores, int64_t frames, int64_t classes, int64_t blank,
                                  bool merges_repeats, int32_t* label, T* log_probability) {
  int64_t previous = blank;
  int32_t length = 0;
  double total = 0;
  for (const T* frame = scores; frame < scores + frames * classes; frame += classes) {
    int64_t best = 0;
    for (int64_t i = 1; i < classes; ++i) best = frame[i] > frame[best] ? i : best;
    total += frame[best];
    if (best != blank && !(merges_repeats && best == previous)) {
      label[length++] = static_cast<int32_t>(best);
    }
    previous = best;
  }
  *log_probability = static_cast<T>(total);
  return length;
}

}  // namespace tenterhook
