#pragma once

#include "cpu/kernels.h"

// What the kernels that are built on the matrix product share.

namespace tenterhook {

/// `data` moved on by `bytes`, or null if it is null.
inline const void* advance(const void* data, int64_t bytes) {
  return data == nullptr ? nullptr : static_cast<const std::byte*>(data) + bytes;
}

/// A whole number of register tiles on every instruction set.
constexpr int64_t kRowGranule = 24;

/// The height of the fewest equal blocks of at most `most` rows, which is a multiple of the
/// granule.
constexpr int64_t even_block_rows(int64_t rows, int64_t most) {
  return divide_up(divide_up(rows, kRowGranule), divide_up(rows, most)) * kRowGranule;
}

/// How many threads repay their waking on `outputs` sums of `depth` terms.
int threads_for_product(const Cpu& cpu, int64_t outputs, int64_t depth);

/// The bias and the element-wise op that the fusion pass put after a product.
class Epilogue {
 public:
  Epilogue(const KernelArgs& args, const KernelTable& table);

  /// Applies an op that the product itself can't, to the block that `gemm` wrote.
  void finish(const GemmArgs& gemm, const void* operand_block) const {
    if (unary_ != nullptr || binary_ != nullptr) apply(gemm, operand_block);
  }

  /// For the fields of GemmArgs.
  const void* bias = nullptr;
  bool relu = false;
  const void* relu_output = nullptr;
  /// The second operand of what finish() applies, or null.
  const void* operand = nullptr;

 private:
  void apply(const GemmArgs& gemm, const void* operand_block) const;

  UnarySpan unary_ = nullptr;
  BinarySpan binary_ = nullptr;
  int64_t element_size_;
};

/// The right-hand side of many products, in the layout that the table reads fastest.
class SharedFactor {
 public:
  SharedFactor(const KernelTable& table, DType dtype, const MatrixView& matrix, int64_t depth,
               int64_t columns);

  /// Reads the matrix again. Call it before the products of each run.
  void refresh() const;
  /// The arguments of `out = a * this`.
  GemmArgs times(const MatrixView& a, int64_t rows, void* out, int64_t out_stride) const;

 private:
  PackFunction pack_;
  MatrixView matrix_;
  int64_t depth_;
  int64_t columns_;
  Tensor packed_;
};

}  // namespace tenterhook
