#pragma once

#include <array>
#include <cstdint>

#include "ops/window.h"

// What is asked of cuBLASLt and of cuDNN, in their own terms, as plain data.

namespace tenterhook::gpu {

/// A column-major matrix, or a series of them that start `batch_stride` elements apart.
struct MatrixLayout {
  int64_t rows;
  int64_t columns;
  int64_t leading;
  int64_t batch_stride;
  /// Every address at which it is used is a multiple of this many bytes.
  int64_t alignment;
};

/// `out = relu(op(a) * op(b) + bias + out)` for each of `batch` matrices, where `op` may transpose
/// and each step after the product is optional. The bias has a value for each row.
struct Gemm {
  static constexpr int64_t kBiasAlignment = 16;
  /// Some of the library's kernels have a block of the grid for each matrix, and so a limit.
  static constexpr int64_t kMostInABatch = 32768;

  DType dtype;
  MatrixLayout a;
  MatrixLayout b;
  MatrixLayout out;
  bool transposes_a;
  bool transposes_b;
  int64_t batch = 1;
  bool has_bias = false;
  bool has_relu = false;
  bool accumulates = false;
  bool allows_tf32 = false;
  bool allows_bfloat16 = false;

  constexpr int64_t depth() const { return transposes_a ? a.rows : a.columns; }
};

/// A row-major matrix, as the engine has it.
struct RowMajor {
  const void* data;
  int64_t rows;
  int64_t columns;
  /// Each stride is in elements.
  int64_t row_stride;
  bool is_transposed = false;
  int64_t batch_stride = 0;
  /// The same call may be made at any multiple of this from `data`.
  int64_t shift = 0;
};

/// The call that computes `out = left * right`. A row-major matrix read by columns is its own
/// transpose, so the call's `a` is `right` and its `b` is `left`.
Gemm row_major_gemm(DType dtype, const RowMajor& left, const RowMajor& right, const RowMajor& out);

/// The largest power of two, up to `most`, that divides `bits`.
constexpr int64_t alignment_of(uint64_t bits, int64_t most) {
  bits |= static_cast<uint64_t>(most);
  return static_cast<int64_t>(bits & (0 - bits));
}

/// Dimensions in the order (batch or filters, channels, positions...), with the channels innermost.
struct ImageLayout {
  Integers dimensions;
  Integers strides;
  int64_t alignment;

  bool operator==(const ImageLayout& other) const;
};

/// A cross-correlation in two or three dimensions, or one of its gradients.
struct Convolution {
  /// Which of the three tensors is written. A gradient takes the place of its own tensor.
  enum class Output { kY, kX, kFilters };

  DType dtype;
  Output output;
  ImageLayout x;
  /// In memory (filters, positions..., channels), which is not the engine's order.
  ImageLayout filters;
  ImageLayout y;
  Integers strides;
  Integers dilations;
  Integers padding_before;
  Integers padding_after;
  bool allows_tf32 = false;

  bool operator==(const Convolution& other) const;
};

/// cuDNN's engines refuse more padding on one side than on the other. This gives the same window
/// over a larger input, which holds the difference as zeros.
Window with_even_padding(Window window);

/// `addresses` are those of x, the filters and y.
Convolution describe_convolution(DType dtype, Convolution::Output output, const Window& window,
                                 int64_t filters, const std::array<const void*, 3>& addresses);

}  // namespace tenterhook::gpu
