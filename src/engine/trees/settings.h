#pragma once

#include <cstdint>
#include <vector>

namespace tenterhook {

struct TreeSettings {
  int64_t trees = 100;
  int64_t max_depth = 6;
  int64_t batches_per_layer = 1;
  double learning_rate = 0.1;
  /// As in TensorFlow, these four are for each example: they meet means, not sums.
  double l1 = 0;
  double l2 = 0;
  double min_gain = 0;
  double min_hessian = 0;
  /// The shares of the examples and of the features that a tree sees.
  double row_sample = 1;
  double column_sample = 1;
  /// A limit of 0 is none. A tree that may have only `max_bins` of a number joins its bins.
  int64_t max_leaves = 0;
  int64_t max_bins = 0;
  /// Whether the nodes of a layer share a split.
  bool is_symmetric = false;
  /// Features compete with their gains multiplied by up to the exponential of this.
  double split_noise = 0;
  /// The number of rows that a category needs before it is told from the others.
  double category_smoothing = 0;
  /// If `limits_interactions`, a tree splits on one feature column, or on those of one group.
  bool limits_interactions = false;
  std::vector<std::vector<int64_t>> groups = {};
};

}  // namespace tenterhook
