#pragma once

#include <vector>

#include "estimator/head.h"
#include "features/feature_column.h"
#include "trees/drivers.h"

namespace tenterhook {

struct TreeColumn {
  /// A categorical column is one feature. Of any other, each element is one.
  FeatureColumnPtr column;
  bool is_categorical = false;
  /// Where numbers may be split. If there are none, the data's quantiles decide.
  std::vector<float> edges = {};
};

struct TreeSpec {
  ModelSpec spec;
  TreeGraph parts;
};

/// Given `trained` weights, the graph gets a copy of their trees, and in prediction it also has
/// "contributions": see forest_contributions(). Given null, the trees are still growing, and the
/// run needs a TreeTrainer or a TreeScorer to supply the logits.
TreeSpec build_tree_model(Graph& graph, const Head& head, const std::vector<TreeColumn>& columns,
                          Mode mode, const Features& features, const Targets& targets,
                          const VariableStore* trained);

}  // namespace tenterhook
