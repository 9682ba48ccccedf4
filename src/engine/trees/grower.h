#pragma once

#include <memory>
#include <vector>

#include "runtime/variable_store.h"
#include "trees/splits.h"
#include "trees/tree_loss.h"

// The two ways to grow a forest. Whatever a grower is given by reference must outlive it.

namespace tenterhook {

/// Each vector has a row for each example.
struct Examples {
  int64_t rows() const { return static_cast<int64_t>(weights.size()); }

  std::vector<float> features;
  std::vector<float> labels;
  std::vector<float> weights;
};

struct GrowerContext {
  Forest& forest;
  Splitter& splitter;
  TreeLoss& loss;
  int threads;
};

/// Grows each layer on a whole table, which it bins once. It keeps the table's logits and a
/// queue of the tree's open leaves. Sums are exact, so the trees depend neither on the
/// threads nor on whether a run was resumed.
class TableGrower {
 public:
  TableGrower(const GrowerContext& context, Examples table);

  int64_t rows() const { return rows_; }
  const std::vector<float>& logits() const { return logits_; }
  LabelledLogits examples() const {
    return {rows_, logits_.data(), labels_.data(), weights_.data()};
  }
  void grow_layer(double learning_rate);

 private:
  using Histogram = std::vector<Derivatives>;

  /// These are half the size of Derivatives, because fetching them is most of the work.
  struct RowDerivatives {
    float gradient;
    float hessian;
  };

  /// A node's rows, as a stretch of `order_`.
  struct Span {
    int64_t first;
    int64_t count;
  };

  struct Leaf {
    int64_t node;
    Span rows;
    /// In the first of two open siblings this is their parent's histogram, if that was kept.
    Histogram histogram = {};
  };

  void start_tree(int64_t root);
  void compute_derivatives();
  Histogram histogram_of(const Span& span, int threads) const;
  void add_up(const Span& span, Histogram& histogram) const;
  bool is_worth_keeping(const Span& span) const;
  /// For each bin of the node's feature, 1 if it goes right.
  std::vector<uint8_t> sides_of(const TreeNode& node) const;
  int64_t partition(const TreeNode& node, const Span& span);
  void add_values(const Leaf& leaf);
  /// Replaces each open leaf that the forest has split by its children, and closes the others.
  void descend();

  GrowerContext context_;
  int64_t rows_;
  int64_t width_;
  /// The bins are kept twice: by row for histograms, and by feature for partitions.
  std::vector<uint16_t> row_bins_;
  std::vector<uint16_t> feature_bins_;
  std::vector<float> labels_;
  std::vector<float> weights_;
  std::vector<float> logits_;

  std::vector<RowDerivatives> derivatives_;
  std::vector<int32_t> order_;
  std::vector<int32_t> spare_;
  std::vector<Leaf> open_;
  /// The nodes of the unfinished tree that stay leaves.
  std::vector<Leaf> closed_;
};

/// Adds batch after batch to the histograms of a layer, which it keeps in the store.
class BatchGrower {
 public:
  BatchGrower(const GrowerContext& context, VariableStore& store)
      : context_(context), store_(store) {}

  /// `draw` numbers the batch.
  void add_batch(const Examples& batch, const float* logits, int64_t draw);
  void grow_layer(double learning_rate);

 private:
  Derivatives* histograms();

  GrowerContext context_;
  VariableStore& store_;
};

/// Drops what any BatchGrower has added up.
void forget_histograms(VariableStore& store);

}  // namespace tenterhook
