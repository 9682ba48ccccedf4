#pragma once

#include <cstdint>
#include <vector>

#include "trees/examples.h"

// Two ways to share out an example's logits among the feature columns. Each fills `parts`, which
// has a row of the outputs for each column, and then one for the baseline.

namespace tenterhook {

/// Each split on the example's way down a tree gives its change in the value to its column.
void path_contributions(const Forest& forest, const FeatureReader& example, float* parts);

/// The Shapley values of the columns. Where a column is left out, its splits send the example both
/// ways in proportion to the nodes' covers. The forest must outlive this.
class TreeShap {
 public:
  /// Throws if some tree has no covers.
  explicit TreeShap(const Forest& forest);

  /// Any thread may call this.
  void explain(const FeatureReader& example, float* parts) const;

 private:
  struct Walk;

  void visit(int32_t node, int64_t depth, Walk& walk) const;

  const Forest& forest_;
  /// Each node's share of its own and its sibling's covers.
  std::vector<double> shares_;
  std::vector<double> baseline_;
  /// A rule of quadrature on [0, 1], which is exact for the polynomials of the deepest tree.
  std::vector<double> points_;
  std::vector<double> weights_;
};

}  // namespace tenterhook
