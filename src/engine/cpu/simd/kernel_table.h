#pragma once

#include <cstdint>

#include "cpu/simd/layer_loops.h"
#include "ops/maths/support.h"

// The inner loops of the CPU kernels, compiled once for each instruction set and float type.
//
// A table's code must not leak into code that runs on any processor, as an inline function shared
// between object files would. So it lives in an unnamed namespace, calls nothing from the standard
// library, and meets the rest of the engine only through the plain structs below.
//
// Loops load whole vectors, up to kBufferSlack bytes past the elements that they use, and store
// only those elements. An output may be the same memory as an input.

namespace tenterhook {

using UnarySpan = void (*)(const void* x, void* out, int64_t count);
using BinarySpan = void (*)(const void* a, const void* b, void* out, int64_t count);

/// A binary op over two runs of elements, or over a run and one element that is repeated.
struct BinarySpans {
  BinarySpan both = nullptr;
  BinarySpan repeat_first = nullptr;
  BinarySpan repeat_second = nullptr;
};

struct LossArgs {
  const void* labels;
  const void* predictions;
  void* losses;
  void* slopes;
  int64_t rows;
  int64_t classes;  ///< 1 for an element-wise loss.
  double delta;
};
using LossSpan = void (*)(const LossArgs& args);

struct UpdateArgs {
  const UpdateSettings* settings;
  double rate;
  double shrink;
  const void* gradient;
  void* targets[1 + kMaxSlots];  ///< The weights, then their slots.
  int64_t count;
};

/// The rows of a table that a sparse update moves, each of `UpdateArgs::count` elements. An id
/// outside the table is passed over.
struct UpdateRows {
  const int64_t* ids;
  int64_t count;
  int64_t table_rows;
};

struct UpdateSpan {
  void (*run)(const UpdateArgs& args) = nullptr;
  void (*run_rows)(const UpdateArgs& args, const UpdateRows& rows) = nullptr;
  int slots = 0;
};

/// Sums a `rows` by `columns` matrix along one axis and divides by `divisor`.
struct SumArgs {
  const void* x;
  void* out;
  int64_t rows;
  int64_t columns;
  double divisor;
};

/// A matrix whose element (i, j) is at `data[i * row_stride + j * column_stride]`. One of the
/// strides is 1.
struct MatrixView {
  const void* data;
  int64_t row_stride;
  int64_t column_stride;
};

/// `out = a * b`, then plus `bias`, then the ReLU or its gradient. `out` and `relu_output` have
/// rows `out_stride` apart.
struct GemmArgs {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  MatrixView a;
  MatrixView b;
  void* out;
  int64_t out_stride;
  const void* bias;
  bool relu;
  const void* relu_output;  ///< If set, elements where this is not positive become 0.
  bool accumulate = false;  ///< Whether the product is added to what `out` holds.
  bool is_packed = false;   ///< Whether `b.data` is what the table's `pack` wrote.
};

/// `pack` needs room for a matrix whose sides are rounded up to multiples of this.
constexpr int64_t kPackingGranule = 16;
using PackFunction = void (*)(const MatrixView& b, int64_t depth, int64_t columns, void* packed);

using RowsFunction = void (*)(const void* x, void* out, int64_t rows, int64_t columns);

/// The lookups take an op's name and give null for one that they don't know.
struct KernelTable {
  const char* name;
  UnarySpan (*unary)(const char* op);
  BinarySpans (*binary)(const char* op);
  LossSpan (*loss)(const char* op);
  UpdateSpan (*update)(const char* rule);
  void (*sum_each_row)(const SumArgs& args);
  void (*sum_each_column)(const SumArgs& args);
  RowsFunction softmax;
  RowsFunction log_softmax;
  void (*gemm)(const GemmArgs& args);
  /// Lays `b` out for several products. Null if this table's product would gain nothing.
  PackFunction pack;
  LayerLoops layers;
  bool uses_bfloat16 = false;
};

/// The float64 loops: one element at a time, on the C library's maths and Eigen's product.
const KernelTable& float64_kernels();
/// The float32 loops for any processor: four lanes, and Eigen's product.
const KernelTable& baseline_kernels();
/// The same, with a product that rounds its factors to bfloat16 as AVX512-BF16 does.
const KernelTable& emulated_bfloat16_kernels();
#if defined(__x86_64__)
const KernelTable& avx2_kernels();
const KernelTable& avx512_kernels();
#if __has_include(<avx512bf16intrin.h>)
#define TENTERHOOK_AVX512_BFLOAT16
const KernelTable& avx512_bfloat16_kernels();
#endif
#elif defined(__aarch64__)
const KernelTable& neon_kernels();
#endif

}  // namespace tenterhook
