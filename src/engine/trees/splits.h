#pragma once

#include <cstdint>
#include <vector>

#include "core/random.h"
#include "responses/response.h"
#include "trees/constraints.h"
#include "trees/cut_search.h"

namespace tenterhook {

struct Split {
  /// A leaf if nothing is worth splitting. It has no child or set yet.
  TreeNode node;
  /// A split on a statistic has that axis, and no `set` yet.
  const Axis* statistic = nullptr;
  std::vector<uint32_t> set = {};
  /// For each output.
  std::vector<Derivatives> total = {};
  std::vector<Derivatives> left = {};
};

/// A node's sums for the sparse features, in which each bin of 0 is left empty.
struct SparseSums {
  const Derivatives* sums = nullptr;
  /// These may come in any order, and any other feature has no sums.
  const std::vector<int32_t>* features = nullptr;
};

/// Turns a layer's histograms into nodes of the forest's next tree. For each layer, call
/// start_layer(), find a split for each open node, and call add_layer().
class Splitter {
 public:
  /// The forest and the response must outlive it. See HistogramLayout for `is_plain`.
  Splitter(Forest& forest, const Response& response, TreeSettings settings, uint64_t seed,
           std::vector<Axis> axes, bool is_plain);

  const TreeSettings& settings() const { return settings_; }
  const HistogramLayout& layout() const { return layout_; }
  /// Returns whether an example is in the sample that is numbered `draw`.
  auto row_sampler(int64_t draw) const {
    return [random = RandomStream(seed_, random_key("tree rows"), draw),
            share = settings_.row_sample](int64_t example) {
      return share == 1 || random.uniform(example) < share;
    };
  }

  /// `rows` are those of the whole layer.
  void start_layer(int64_t rows, double learning_rate);
  /// Whether `max_leaves` leaves an open node any chance of being split.
  bool may_split(int64_t open_node) const { return may_split_[open_node] != 0; }
  /// Any thread may call this, with the index of an open node that may be split.
  Split find_split(int64_t index, const Derivatives* histogram, const SparseSums& sparse) const;
  /// Gives the nodes of a symmetric tree the split that is best for all together. A node that it
  /// does not suit takes the next best. A node that may not be split has no histogram.
  std::vector<Split> find_shared_splits(const std::vector<const Derivatives*>& histograms) const;
  /// Returns whether the tree is complete. Its nodes then stay as they are until finish_tree(), and
  /// one that is to be pruned has the values of the leaf that takes its place.
  bool add_layer(const std::vector<Split>& splits);
  void finish_tree();

 private:
  OpenNode open_node(int64_t index, const Derivatives* histogram) const;
  const Cut* cut_of(CutSearch& search, const Segment& segment, double least_hessian) const;
  double least_category_hessian(const OpenNode& node) const;
  double noise_factor(int64_t open_node, int32_t axis) const;
  Split split_at(const OpenNode& node, const Segment& segment, const Cut& cut) const;
  void try_sparse(int64_t index, OpenNode node, const SparseSums& sparse, double best_merit,
                  Split& best) const;
  void add_node(const std::vector<Derivatives>& sums, const ValueBounds& bounds);
  int32_t store_set(const std::vector<Split>& splits, size_t index, int64_t first_open);

  Forest& forest_;
  const Response& response_;
  TreeSettings settings_;
  uint64_t seed_;
  HistogramLayout layout_;
  bool is_monotone_ = false;

  int64_t rows_ = 0;
  double learning_rate_ = 0;
  Penalties penalties_;
  /// These two have an entry for each open node.
  std::vector<ValueBounds> bounds_;
  std::vector<uint8_t> may_split_;
  std::vector<uint8_t> allowed_columns_;
};

}  // namespace tenterhook
