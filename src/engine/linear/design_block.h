#pragma once

#include <cstdint>
#include <vector>

namespace tenterhook {

/// Some rows of a linear model's design matrix, `X`. Its first `width` columns are dense, and start
/// with the intercept's; the others are sparse. In each product, a number for each row is `stride`
/// after the one for the row before.
struct DesignBlock {
  /// `width` is a multiple of this.
  static constexpr int64_t kTile = 4;

  /// Adds `X * coefficients` to `out`.
  void multiply(const double* coefficients, double* out, int64_t stride) const;
  /// Adds `t(X) * factors` to `sums`.
  void add_transposed(const double* factors, int64_t stride, double* sums) const;
  /// Adds a multiple of one row to `sums`.
  void add_row(int64_t row, double factor, double* sums) const;
  /// Adds the diagonal of `t(X) * diag(factors) * X` to `sums`.
  void add_squares(const double* factors, int64_t stride, double* sums) const;
  /// Adds its lower triangle to a matrix whose rows are `row_stride` apart. Entries just above the
  /// diagonal may change too.
  void add_gram(const double* factors, int64_t stride, double* sums, int64_t row_stride) const;

  /// The number of the first row in the whole input.
  int64_t first_row = 0;
  int64_t rows = 0;
  int64_t width = 0;
  std::vector<double> dense;
  /// Where each row's sparse entries start, and where the last row's end.
  std::vector<int64_t> starts;
  std::vector<int32_t> columns;
  std::vector<float> values;

  std::vector<double> labels;
  std::vector<double> weights;
  /// One for each output of each row, or none.
  std::vector<double> offsets;
};

}  // namespace tenterhook
