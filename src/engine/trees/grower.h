#pragma once

#include <memory>
#include <vector>

#include "runtime/variable_store.h"
#include "trees/splits.h"

// The two ways to grow a forest. Each keeps to the Splitter, the forest and the store that it is
// given, which must outlive it.

namespace tenterhook {

/// Each has a row for each example.
struct Examples {
  int64_t rows() const { return static_cast<int64_t>(weights.size()); }

  std::vector<float> features;
  std::vector<float> labels;
  std::vector<float> weights;
};

struct Garden {
  Forest& forest;
  Splitter& splitter;
  Objective objective;
  int threads;
};

/// Grows each layer on a whole table, which it bins once. It keeps the table's logits, the rows of
/// each open node, and its parent's histogram. Sums are exact, so the trees depend neither on the
/// threads nor on whether a run was resumed.
class TableGrower {
 public:
  TableGrower(const Garden& garden, Examples table);

  int64_t rows() const { return rows_; }
  const std::vector<float>& logits() const { return logits_; }
  void grow_layer(double learning_rate);

 private:
  using Histogram = std::vector<Derivatives>;

  /// Half the size of Derivatives, because fetching these is most of the work.
  struct RowDerivatives {
    float gradient;
    float hessian;
  };

  /// An open node's stretch of `order_`.
  struct Span {
    int64_t first;
    int64_t count;
  };

  void start_tree();
  Histogram histogram_of(const Span& span, int threads) const;
  void add_up(const Span& span, Histogram& histogram) const;
  bool is_worth_keeping(const Span& span) const;
  /// For each bin of the node's feature, 1 if it goes right.
  std::vector<uint8_t> sides_of(const TreeNode& node) const;
  int64_t partition(const TreeNode& node, const Span& span);
  void add_values(int64_t node, const Span& span);
  /// Passes the rows of the open nodes, which start at `first_node`, on to their children.
  void descend(int64_t first_node);

  Garden garden_;
  int64_t rows_;
  int64_t width_;
  /// Twice: by row for histograms, and by feature for partitions.
  std::vector<uint16_t> row_bins_;
  std::vector<uint16_t> feature_bins_;
  std::vector<float> labels_;
  std::vector<float> weights_;
  std::vector<float> logits_;

  std::vector<RowDerivatives> derivatives_;
  std::vector<int32_t> order_;
  std::vector<int32_t> spare_;
  std::vector<Span> spans_;
  /// One for each two open nodes. Empty where it was not kept.
  std::vector<Histogram> parents_;
  /// The nodes of the unfinished tree that stay leaves.
  std::vector<std::pair<int64_t, Span>> leaves_;
};

/// Adds batch after batch to the histograms of a layer, which it keeps in the store.
class BatchGrower {
 public:
  BatchGrower(const Garden& garden, VariableStore& store) : garden_(garden), store_(store) {}

  /// `draw` numbers the batch.
  void add_batch(const Examples& batch, const float* logits, int64_t draw);
  void grow_layer(double learning_rate);

 private:
  Derivatives* histograms();

  Garden garden_;
  VariableStore& store_;
};

/// Drops what any BatchGrower has added up.
void forget_histograms(VariableStore& store);

}  // namespace tenterhook
