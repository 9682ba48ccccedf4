#pragma once

// Elimination on one row-major matrix of `n` rows, for every device. A `team` shares out the rows
// of each step: see Team in cuda/launch.h. Each function returns the problem that stopped it, if
// any. A NaN is no problem; it spreads to the result, where the guard of the loss finds it.

#include <cmath>
#include <cstdint>

#include "core/host_device.h"
#include "ops/data_problem.h"

namespace tenterhook {

template <typename T>
TENTERHOOK_HOST_DEVICE void subtract_multiple(T* to, const T* from, T factor, int64_t count) {
  // A block of a fixed length is what compilers make vectors of under R's default flags.
  constexpr int kBlock = 16 / sizeof(T);
  int64_t i = 0;
  for (; i + kBlock <= count; i += kBlock) {
    T block[kBlock];
    for (int k = 0; k < kBlock; ++k) block[k] = to[i + k] - factor * from[i + k];
    for (int k = 0; k < kBlock; ++k) to[i + k] = block[k];
  }
  for (; i < count; ++i) to[i] -= factor * from[i];
}

/// Works on the transposed factor, whose rows are contiguous, and turns it over at the end.
template <typename T, typename Workers>
TENTERHOOK_HOST_DEVICE DataProblem factor_cholesky(const Workers& team, const T* a, T* out,
                                                   int64_t n) {
  team.each(n, [&](int64_t i) {
    for (int64_t j = i; j < n; ++j) out[i * n + j] = a[j * n + i];
  });
  for (int64_t k = 0; k < n; ++k) {
    T* row = out + k * n;
    if (row[k] <= 0) return {DataProblem::Kind::kNotPositiveDefinite, k};
    const T root = std::sqrt(row[k]);
    team.each(n - k, [&](int64_t j) { row[k + j] = j == 0 ? root : row[k + j] / root; });
    team.each(n - k - 1, [&](int64_t later) {
      const int64_t i = k + 1 + later;
      subtract_multiple(out + i * n + i, row + i, row[i], n - i);
    });
  }
  team.each(n, [&](int64_t i) {
    for (int64_t j = i + 1; j < n; ++j) {
      out[j * n + i] = out[i * n + j];
      out[i * n + j] = 0;
    }
  });
  return {};
}

/// Turns `x`, which has `columns` right-hand sides, into the solutions.
template <typename T, typename Workers>
TENTERHOOK_HOST_DEVICE DataProblem substitute_rows(const Workers& team, const T* a, T* x, int64_t n,
                                                   int64_t columns, bool is_lower) {
  for (int64_t step = 0; step < n; ++step) {
    const int64_t k = is_lower ? step : n - 1 - step;
    const T pivot = a[k * n + k];
    if (pivot == 0) return {DataProblem::Kind::kSingular, k};
    T* row = x + k * columns;
    team.each(columns, [&](int64_t j) { row[j] /= pivot; });
    team.each(n - 1 - step, [&](int64_t other) {
      const int64_t i = is_lower ? k + 1 + other : other;
      subtract_multiple(x + i * columns, row, a[i * n + k], columns);
    });
  }
  return {};
}

/// The same for any `a`, which it overwrites. The largest element of each column is its pivot.
template <typename T, typename Workers>
TENTERHOOK_HOST_DEVICE DataProblem eliminate_rows(const Workers& team, T* a, T* x, int64_t n,
                                                  int64_t columns) {
  for (int64_t k = 0; k < n; ++k) {
    int64_t best = k;
    for (int64_t i = k + 1; i < n; ++i) {
      if (std::abs(a[i * n + k]) > std::abs(a[best * n + k])) best = i;
    }
    if (a[best * n + k] == 0) return {DataProblem::Kind::kSingular, k};
    team.each(best == k ? 0 : n + columns, [&](int64_t j) {
      T* first = j < n ? a + j : x + (j - n);
      const int64_t stride = j < n ? n : columns;
      const T held = first[k * stride];
      first[k * stride] = first[best * stride];
      first[best * stride] = held;
    });
    team.each(n - k - 1, [&](int64_t later) {
      const int64_t i = k + 1 + later;
      const T factor = a[i * n + k] / a[k * n + k];
      subtract_multiple(a + i * n + k + 1, a + k * n + k + 1, factor, n - k - 1);
      subtract_multiple(x + i * columns, x + k * columns, factor, columns);
    });
  }
  return substitute_rows(team, a, x, n, columns, false);
}

/// One of the three ops, bound to its memory.
template <typename T>
struct MatrixSystems {
  const T* a;
  /// Null for Cholesky.
  const T* b;
  /// Room for a copy of `a`. Null except for Solve.
  T* work;
  T* out;
  int64_t n;
  int64_t columns;
  bool is_lower;

  template <typename Workers>
  TENTERHOOK_HOST_DEVICE DataProblem run(const Workers& team, int64_t matrix) const {
    const T* own = a + matrix * n * n;
    T* x = out + matrix * n * columns;
    if (b == nullptr) return factor_cholesky(team, own, x, n);
    team.each(n * columns, [&](int64_t i) { x[i] = b[matrix * n * columns + i]; });
    if (work == nullptr) return substitute_rows(team, own, x, n, columns, is_lower);
    T* copy = work + matrix * n * n;
    team.each(n * n, [&](int64_t i) { copy[i] = own[i]; });
    return eliminate_rows(team, copy, x, n, columns);
  }
};

}  // namespace tenterhook
