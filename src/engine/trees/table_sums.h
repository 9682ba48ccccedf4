#pragma once

#include <cstdint>
#include <vector>

#include "trees/binned_table.h"
#include "trees/splits.h"
#include "trees/tree_ranks.h"

namespace tenterhook {

/// A stretch of the table, or of a list of its rows.
struct RowSpan {
  int64_t first;
  int64_t count;
};

/// Adds up the derivatives of a table's rows for one tree after another. The derivatives are
/// rounded to a grid on which their sums are exact. What it is given must outlive it.
class TableSums {
 public:
  /// A list of rows must go on for this many more, which are only fetched into the cache.
  static constexpr int64_t kRowsAhead = 24;

  /// The working memory for the sparse features of one node.
  struct SparseScratch {
    std::vector<Derivatives> sums;
    std::vector<uint8_t> is_listed;
    std::vector<int32_t> features;
  };

  /// Only the `own` rows are ever added up here, and the other `ranks` have the rest.
  TableSums(const BinnedTable& table, const Splitter& splitter, RowSpan own, const TreeRanks& ranks,
            int64_t outputs, int threads);

  void start_tree(int64_t tree, TreeLoss& loss, const LabelledLogits& examples);
  /// Adds some rows, which count from the first of its own, to a histogram of the dense axes. Any
  /// thread may call these three.
  void add_dense(const int32_t* rows, int64_t count, Derivatives* histogram) const;
  void add_sparse(const int32_t* rows, int64_t count, SparseScratch& scratch) const;
  void clear(SparseScratch& scratch) const;

 private:
  /// These are half the size of Derivatives, because fetching them is much of the work.
  struct RowDerivatives {
    float gradient;
    float hessian;
  };

  void compute_derivatives(int64_t tree, TreeLoss& loss, const LabelledLogits& examples);
  void round_derivatives(const std::vector<Derivatives>& largest);
  void arrange_bins(int64_t tree);
  template <typename Bin>
  void add_rows(const Bin* bins, const int32_t* rows, int64_t count, Derivatives* histogram) const;

  const BinnedTable& table_;
  const Splitter& splitter_;
  RowSpan own_;
  const TreeRanks& ranks_;
  int64_t outputs_;
  int threads_;
  bool is_unweighted_;

  std::vector<RowDerivatives> derivatives_;
  /// The bins of the tree's segments, row after row, in one of these two.
  std::vector<uint8_t> narrow_bins_;
  std::vector<uint16_t> wide_bins_;
  /// For each of a row's bins, where in a histogram it counts from.
  std::vector<int64_t> starts_;
};

}  // namespace tenterhook
