#pragma once

#include <cstdint>

// The part of a KernelTable that serves layers. Strides and offsets count elements.

namespace tenterhook {

/// Adds `runs` runs of `length` elements, in order, to runs that may overlap each other.
struct AddRunsArgs {
  const void* from;
  int64_t from_stride;
  void* to;
  int64_t to_stride;
  int64_t runs;
  int64_t length;
};

/// Row `r` of `out` is the sum of `weights[t]` times the row at `b + offsets[t]`, over the terms
/// `t` from `ends[r - 1]` up to `ends[r]`.
struct SparseRowsArgs {
  const void* weights;
  const int64_t* offsets;
  const int64_t* ends;
  int64_t rows;
  const void* b;
  int64_t columns;
  void* out;
  int64_t out_stride;
  bool accumulate;
};

/// Adjacent pixels of a pooling's output. Pixel `i` has its taps at `x + i * stride + offsets[t]`.
struct PoolArgs {
  const void* x;
  void* y;
  int64_t pixels;
  int64_t stride;
  int64_t channels;
  const int64_t* offsets;
  int64_t taps;
  /// A gradient loop reads `y`, and adds to `x_gradient`.
  const void* y_gradient;
  void* x_gradient;
};

/// With `u = a - a_center` and `v = b - b_center`, sums `u` and `u * v` down each column.
struct DeviationArgs {
  const void* a;
  const void* a_center;
  const void* b;
  const void* b_center;
  void* sums;
  void* products;
  int64_t rows;
  int64_t columns;
};

/// `out = (x - center) * scale + offset`, plus `other * other_scale` if `other` is set. All but
/// `x`, `other` and `out` have one element for each column.
struct ColumnArgs {
  const void* x;
  const void* center;
  const void* scale;
  const void* offset;
  const void* other;
  const void* other_scale;
  void* out;
  int64_t rows;
  int64_t columns;
};

struct LayerNormArgs {
  const void* x;
  const void* gamma;
  const void* beta_or_gradient;
  void* out;
  int64_t rows;
  int64_t columns;
  double epsilon;
  /// The gradient loop adds these rows' share to both.
  void* gamma_gradient;
  void* beta_gradient;
};

/// Rows of MaskedSoftmax. The first sees its first `visible` columns, and each further one
/// `widening` more. `mask` may be null.
struct MaskedRowsArgs {
  const void* x;
  const void* mask;
  int64_t mask_stride;
  void* out;
  int64_t rows;
  int64_t columns;
  int64_t visible;
  int64_t widening;
  double scale;
};

/// A tile of Attention's products, with a row for each key and a column for each query. Its rows
/// are `stride` apart and have room for whole vectors, as have the arrays with an element for each
/// query. A hidden product is minus infinity.
struct ScoreTileArgs {
  void* products;
  /// Null, or a tile of the factors that dropout applies to the weights.
  const void* kept;
  int64_t keys;
  int64_t queries;
  int64_t stride;
  double scale;
  /// For each query, the largest product so far, and the sum of the weights relative to it.
  void* peaks;
  void* sums;
  /// The forward loop writes what each query's earlier weights must be multiplied by. The gradient
  /// loop reads the weighted mean of each query's slopes.
  void* adjustments;
  /// For the gradient loop, a tile with the gradient of the weights, which becomes that of the
  /// products.
  void* slopes;
};

/// Rows that are `stride` apart, and one element for each of them.
struct StridedRowsArgs {
  void* rows;
  const void* other_rows;
  int64_t count;
  int64_t columns;
  int64_t stride;
  void* each;
};

/// One step of one sequence, in the terms of ops/recurrent.h. In the backward loop, `saved` and
/// `previous` are read, and the others are the gradients of what they are in the forward one.
struct CellArgs {
  int64_t units;
  void* input_products;
  void* state_products;
  void* state;
  void* output;
  void* previous;
  void* saved;
  /// 1, -1 or 0: the neighbouring step whose memory to ask for, since it is seldom in the cache.
  int64_t onward;
};

struct CellLoops {
  void (*forward)(const CellArgs& args) = nullptr;
  void (*backward)(const CellArgs& args) = nullptr;
};

struct LayerLoops {
  void (*add_runs)(const AddRunsArgs& args);
  void (*combine_sparse_rows)(const SparseRowsArgs& args);
  void (*max_pool)(const PoolArgs& args);
  void (*max_pool_gradient)(const PoolArgs& args);
  void (*average_pool)(const PoolArgs& args);
  void (*average_pool_gradient)(const PoolArgs& args);
  void (*sum_deviations)(const DeviationArgs& args);
  void (*combine_columns)(const ColumnArgs& args);
  void (*layer_norm)(const LayerNormArgs& args);
  void (*layer_norm_gradient)(const LayerNormArgs& args);
  void (*masked_softmax)(const MaskedRowsArgs& args);
  void (*softmax_gradient)(const void* gradient, const void* y, void* out, int64_t rows,
                           int64_t columns, double scale);
  /// Both turn the products into weights. Only the second divides them by the final `sums`.
  void (*weigh_scores)(const ScoreTileArgs& args);
  void (*weigh_scores_gradient)(const ScoreTileArgs& args);
  /// Multiplies each row by its element.
  void (*scale_rows)(const StridedRowsArgs& args);
  /// Sets each row's element to its dot product with the other row.
  void (*dot_rows)(const StridedRowsArgs& args);
  CellLoops (*cell)(const char* name);
};

}  // namespace tenterhook
