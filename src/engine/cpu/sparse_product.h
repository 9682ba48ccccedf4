#pragma once

#include "cpu/kernels.h"
#include "cpu/scratch.h"

namespace tenterhook {

/// A product that skips the zeros of its left-hand side. The gradient that comes back through a max
/// pooling is mostly zeros.
class SparseProduct {
 public:
  /// For left-hand sides of up to `rows` by `depth`, or their transposes.
  SparseProduct(const KernelTable& table, DType dtype, int threads, int64_t rows, int64_t depth);

  /// Whether it can repay the search for nonzero elements, with so many columns in the result.
  static bool suits(int64_t columns);
  /// Whether a sample of the tensor's elements has so many zeros that it does.
  static bool is_sparse(const Tensor& tensor);

  /// `b` must be row-major, and there is no epilogue. Threads may call it at the same time.
  void multiply(const GemmArgs& gemm);

 private:
  void (*combine_)(const SparseRowsArgs& args);
  DType dtype_;
  Scratch weights_;
  Scratch offsets_;
  Scratch ends_;
};

/// Writes the transpose of a contiguous `rows` by `columns` matrix of floats.
void transpose_matrix(DType dtype, const void* from, int64_t rows, int64_t columns, void* to);

}  // namespace tenterhook
