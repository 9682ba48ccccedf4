#include "core/cholesky.h"

#include <algorithm>
#include <cmath>

namespace tenterhook {

// Four sums hide the latency of an addition.
double dot_product(const double* a, const double* b, int64_t count) {
  double sums[4] = {};
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    for (int lane = 0; lane < 4; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  for (; i < count; ++i) sums[0] += a[i] * b[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void Cholesky::solve_lower(double* x) const {
  const double* row = rows_.data();
  for (int64_t i = 0; i < size_; row += ++i) x[i] = (x[i] - dot_product(row, x, i)) / row[i];
}

bool Cholesky::extend(const double* row, double least) {
  std::vector<double> own(row, row + size_ + 1);
  solve_lower(own.data());
  const double left = own.back() - dot_product(own.data(), own.data(), size_);
  if (!(left > least && std::isfinite(left))) return false;
  own.back() = std::sqrt(left);
  rows_.insert(rows_.end(), own.begin(), own.end());
  ++size_;
  return true;
}

void Cholesky::solve(double* x) const {
  solve_lower(x);
  for (int64_t i = size_ - 1; i >= 0; --i) {
    const double* row = &rows_[i * (i + 1) / 2];
    x[i] /= row[i];
    for (int64_t j = 0; j < i; ++j) x[j] -= row[j] * x[i];
  }
}

Cholesky damped_cholesky(const double* matrix, int64_t stride, const std::vector<int64_t>& chosen) {
  double largest = 1e-100;
  for (const int64_t i : chosen) largest = std::max(largest, std::abs(matrix[i * stride + i]));
  std::vector<double> row(chosen.size());
  for (const double damping : {0.0, 1e-12, 1e-8, 1e-4, 1e-2, 0.3, 3.0, 1e2, 1e4, 1e8, 1e16}) {
    Cholesky factor;
    bool is_definite = true;
    for (size_t i = 0; i < chosen.size() && is_definite; ++i) {
      for (size_t j = 0; j <= i; ++j) row[j] = matrix[chosen[i] * stride + chosen[j]];
      if (damping > 0) row[i] = std::abs(row[i]) * (1 + damping) + damping * largest * 1e-6;
      is_definite = factor.extend(row.data(), 1e-14 * std::abs(row[i]));
    }
    if (is_definite) return factor;
  }
  return {};
}

}  // namespace tenterhook
