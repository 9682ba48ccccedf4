#pragma once

#include <memory>
#include <vector>

#include "runtime/variable_store.h"
#include "trees/table_sums.h"

// The two ways to grow a forest. Whatever a grower is given by reference must outlive it.

namespace tenterhook {

struct GrowerContext {
  Forest& forest;
  Splitter& splitter;
  TreeLoss& loss;
  int threads;
};

/// Grows each layer on a whole table. It keeps the table's logits and the rows of the tree's
/// leaves. Each rank has a part of the rows, and each thread a shard of that. Sums are exact, so
/// the trees depend neither on the ranks and threads nor on whether a run was resumed.
class TableGrower {
 public:
  /// `logits` are those of the forest's trees before `first_tree`. The later trees were grown on
  /// this table's statistics, by which its rows go through them again.
  TableGrower(const GrowerContext& context, const BinnedTable& table, std::vector<float> logits,
              int64_t first_tree, const TreeRanks& ranks = TreeRanks());

  int64_t rows() const { return table_.rows(); }
  const std::vector<float>& logits() const { return logits_; }
  LabelledLogits examples() const {
    return {rows(), logits_.data(), table_.labels.data(), table_.weights.data()};
  }
  void grow_layer(double learning_rate);

 private:
  using Histogram = std::vector<Derivatives>;

  struct Leaf {
    int64_t node;
    /// The leaf's stretch of `order_` in each shard, and its rows on all the ranks.
    std::vector<RowSpan> spans;
    int64_t count = 0;
    /// In the first of two open siblings this is their parent's histogram, if that was kept.
    Histogram histogram = {};
  };

  int64_t shard_count() const { return static_cast<int64_t>(shards_.size()); }
  void start_at_root(int64_t tree, int64_t root);
  Histogram take_histogram();
  void give_back(Histogram& histogram);
  void add_up(const std::vector<Leaf*>& leaves);
  /// Gives each open leaf from `first` up to `end` that may be split its histogram.
  void make_histograms(int64_t first, int64_t end);
  std::vector<Split> find_splits();
  /// Calls `use` with a function that is 1 for a row that goes right at the node, and otherwise 0.
  template <typename Use>
  void with_sides(const TreeNode& node, const Use& use) const;
  /// Replaces each open leaf that the forest has split by its children, and closes the others.
  void descend();
  void add_leaf_values();

  GrowerContext context_;
  const BinnedTable& table_;
  TreeRanks ranks_;
  RowSpan own_;
  TableSums sums_;
  std::vector<RowSpan> shards_;
  std::vector<float> logits_;

  int64_t tree_ = 0;
  /// The rows here count from the first of this rank's own.
  std::vector<int32_t> order_;
  std::vector<int32_t> spare_;
  std::vector<Leaf> open_;
  /// The nodes of the unfinished tree that stay leaves.
  std::vector<Leaf> closed_;
  std::vector<Histogram> spare_histograms_;
  std::vector<TableSums::SparseScratch> sparse_scratch_;
};

/// Adds batch after batch to the histograms of a layer, which it keeps in the store.
class BatchGrower {
 public:
  BatchGrower(const GrowerContext& context, VariableStore& store);

  /// `draw` numbers the batch.
  void add_batch(const Examples& batch, const float* logits, int64_t draw);
  void grow_layer(double learning_rate);

 private:
  int64_t histogram_size() const;
  Derivatives* histograms();

  GrowerContext context_;
  VariableStore& store_;
  RowLayout row_layout_;
  std::vector<int32_t> sparse_features_;
};

/// Drops what any BatchGrower has added up.
void forget_histograms(VariableStore& store);

}  // namespace tenterhook
