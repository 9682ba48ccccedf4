#pragma once

#include <cstdint>
#include <vector>

namespace tenterhook {

/// The factor of a symmetric matrix, which grows by a row and a column at a time.
class Cholesky {
 public:
  int64_t size() const { return size_; }

  /// `row` has the new row's entries up to and with the diagonal. Returns false, and changes
  /// nothing, unless more than `least` of the diagonal is left unexplained by the earlier rows.
  bool extend(const double* row, double least);
  /// Replaces `x` by the solution of the system that has it as the right side.
  void solve(double* x) const;

 private:
  void solve_lower(double* x) const;

  int64_t size_ = 0;
  std::vector<double> rows_;
};

/// Factors the rows and columns `chosen` of a matrix, whose rows are `stride` apart and of which
/// the lower triangle is read. The indices must rise. If that part is not positive definite, its
/// diagonal is raised until it is. The result is empty if the matrix is not finite.
Cholesky damped_cholesky(const double* matrix, int64_t stride, const std::vector<int64_t>& chosen);

double dot_product(const double* a, const double* b, int64_t count);

}  // namespace tenterhook
