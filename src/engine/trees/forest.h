#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace tenterhook {

constexpr int64_t kMaxTreeDepth = 20;
/// A feature's bins, with the one for a missing value, are counted in 16 bits.
constexpr int64_t kMaxTreeBins = 65536;

/// One number of each example, on which trees can split. Bin 0 is for a missing value.
struct TreeFeature {
  /// The position of its feature column.
  int32_t column = 0;
  /// For a category, whose number is its id, how many there are. Otherwise 0.
  int32_t categories = 0;
  /// Tells it from the features of another model.
  int32_t fingerprint = 0;
  /// For a number, ascending: where its bins from 2 on start.
  std::vector<float> edges = {};
  /// The model gives these two, which are not stored. A sparse number is 0 in nearly every row.
  bool is_sparse = false;
  /// 1 if the output may only rise with the number, and -1 if it may only fall.
  int direction = 0;

  int64_t bins() const {
    return categories > 0 ? categories + 1 : static_cast<int64_t>(edges.size()) + 2;
  }
  /// Of a category's set, which has a bit for each bin.
  int64_t set_words() const { return (bins() + 31) / 32; }
  int64_t bin_of(float value) const;
};

/// The threshold that parts the numbers from the missing values, among which it counts itself.
constexpr float kBeyondNumbers = 3.40282347e38F;

inline bool is_missing_number(float value) {
  return !(value < kBeyondNumbers && value > -kBeyondNumbers);
}

struct TreeNode {
  static constexpr int32_t kLeaf = -1;

  int32_t feature = kLeaf;
  /// The right child follows it.
  int32_t left = 0;
  /// For a number, 1 if a missing one goes right. For a category, where its set starts.
  int32_t detail = 0;
  /// A number goes left if it is below this. A category has 0, or the code of the statistic by
  /// which the table's rows were split: see Axis.
  float threshold = 0;
  float gain = 0;
};

/// How far training has come.
struct Growth {
  /// Those that are finished. Only they count in a prediction.
  int64_t trees = 0;
  /// Those of the next tree, which has no nodes until it has a layer.
  int64_t layers = 0;
  /// Its last nodes, which the next layer may split.
  int64_t open_nodes = 1;
  /// What the next layer has seen.
  int64_t batches = 0;
  int64_t rows = 0;
};

/// The table on whose statistics the latest trees were grown, and the first of those trees.
struct StatisticsOrigin {
  int64_t fingerprint = 0;
  int64_t first_tree = 0;
};

/// Trees whose leaves have a value for each output. A tree's nodes are together, layer after layer.
struct Forest {
  int64_t outputs() const { return static_cast<int64_t>(bias.size()); }
  int64_t node_count() const { return static_cast<int64_t>(nodes.size()); }
  /// Where a tree's nodes end.
  int64_t end_of(int64_t tree) const {
    return tree + 1 < static_cast<int64_t>(roots.size()) ? roots[tree + 1] : node_count();
  }
  bool is_in_set(const TreeNode& node, int64_t bin) const {
    return (sets[node.detail + bin / 32] >> bin % 32 & 1) != 0;
  }
  bool goes_right(const TreeNode& node, float value) const;
  /// The child for an example's features, or the node itself if it is a leaf.
  template <typename Example>
  int32_t next(int32_t node, const Example& example) const {
    const TreeNode& here = nodes[node];
    if (here.feature == TreeNode::kLeaf) return node;
    return here.left + (goes_right(here, example[here.feature]) ? 1 : 0);
  }
  /// Drops all but the first `count` of the finished trees.
  void keep_trees(int64_t count);

  std::vector<TreeFeature> features;
  std::vector<float> bias;
  std::vector<TreeNode> nodes = {};
  /// What each node would add to the outputs as a leaf.
  std::vector<float> values = {};
  /// The mean Hessian that reached each node. It is 0 in trees from format version 1.
  std::vector<float> covers = {};
  std::vector<int32_t> roots = {};
  /// The bins of the categories that go right.
  std::vector<uint32_t> sets = {};
  Growth growth = {};
  StatisticsOrigin statistics = {};
};

/// The edges that cut the numbers into at most `bins` bins, which are as equal as they can be.
std::vector<float> quantile_edges(std::vector<float> numbers, size_t bins = 256);

/// Edges for a sparse feature, given its numbers other than 0. They give 0 a bin of its own.
std::vector<float> sparse_edges(const std::vector<float>& numbers);

/// Maps numbers to integers in the same order, none of which is 0.
inline uint32_t ordered_key(float number) {
  constexpr uint32_t kSign = 0x80000000;
  uint32_t bits = 0;
  std::memcpy(&bits, &number, sizeof bits);
  return bits > kSign ? ~bits : bits | kSign;
}

}  // namespace tenterhook
