#pragma once

#include <cstdint>
#include <vector>

#include "responses/response.h"
#include "trees/forest.h"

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
};

struct Split {
  /// A leaf if nothing is worth splitting. It has no child or set yet.
  TreeNode node;
  std::vector<uint32_t> set;
  /// For each output.
  std::vector<Derivatives> total;
  std::vector<Derivatives> left;
};

/// Turns a layer's histograms into nodes of the forest's next tree. A node's histogram has the sums
/// of its examples for each feature, bin and output, in that order.
class Splitter {
 public:
  /// The forest and the response must outlive it.
  Splitter(Forest& forest, const Response& response, const TreeSettings& settings, uint64_t seed);

  /// The sums in a histogram, and where each feature's start.
  int64_t histogram_size() const { return starts_.back(); }
  const std::vector<int64_t>& starts() const { return starts_; }
  /// The features that the next tree may use. Only their sums are read.
  const std::vector<int32_t>& sampled_features() const { return sampled_; }
  /// An example's weight, or 0 if the sample that is numbered `draw` leaves it out.
  double sampled_weight(float weight, int64_t draw, int64_t example) const;

  /// `rows` are those of the whole layer. Any thread may call this.
  Split find_split(const Derivatives* histogram, int64_t rows) const;
  /// Takes a split for each open node. Returns whether the tree is finished.
  bool add_layer(const std::vector<Split>& splits, int64_t rows, double learning_rate);
  void finish_tree();

 private:
  void sample_features();
  void add_node(const std::vector<Derivatives>& sums, int64_t rows, double learning_rate);

  Forest& forest_;
  const Response& response_;
  TreeSettings settings_;
  uint64_t seed_;
  std::vector<int64_t> starts_{0};
  std::vector<int32_t> sampled_;
};

}  // namespace tenterhook
