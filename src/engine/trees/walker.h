#pragma once

#include <cstdint>
#include <vector>

#include "trees/examples.h"

namespace tenterhook {

/// A forest's finished trees, in the form that predicts fastest: many examples go down a tree side
/// by side, and no step branches.
class Walker {
 public:
  explicit Walker(const Forest& forest);

  /// Takes in the trees that the same forest has finished since.
  void add_new_trees(const Forest& forest);

  /// Sets `logits` to the bias plus each tree's value, added in that order. With a `first_tree`,
  /// they must hold that sum for the trees before it already.
  void predict(const float* examples, int64_t rows, int64_t width, float* logits, int threads,
               int64_t first_tree = 0) const;

 private:
  /// An example goes right if its key is within `span` of `low`, wrapping round, or is in the set.
  /// A leaf is its own left child.
  struct Step {
    uint32_t key;
    uint32_t low;
    uint32_t span;
    uint32_t left;
    uint32_t set;
    uint32_t word_mask;
  };

  struct Tree {
    uint32_t root;
    int depth;
  };

  uint32_t key_index_of(int32_t feature);
  void predict_rows(const float* examples, int64_t rows, int64_t width, float* logits,
                    int64_t first_tree) const;
  void walk(const uint32_t* keys, int64_t rows, float* logits, int64_t first_tree) const;

  RowLayout layout_;
  /// The dense features. An example has a key for each, and then one for each sparse feature that
  /// some tree splits on.
  std::vector<TreeFeature> dense_features_;
  std::vector<int32_t> key_indices_;
  int64_t key_count_;
  std::vector<float> bias_;
  std::vector<Step> steps_;
  std::vector<float> values_;
  std::vector<Tree> trees_;
  /// An empty set, for the steps that have none, and then the forest's sets.
  std::vector<uint32_t> sets_{0};
};

}  // namespace tenterhook
