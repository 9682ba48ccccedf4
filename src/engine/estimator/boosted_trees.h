#pragma once

#include <string>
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
  /// See TreeFeature.
  int direction = 0;
  /// Names any constraints on the column, so that trees which were grown without them are refused.
  std::string constraints = {};
};

struct TreeSpec {
  ModelSpec spec;
  TreeGraph parts;
};

/// Given `trained` weights, the graph gets a copy of their trees. In prediction it also has
/// "contributions", which are SHAP values if it `explains_by_shap`: see forest_contributions().
/// Given null, the trees are still growing, and the run needs a TreeTrainer or a TreeScorer to
/// supply the logits.
TreeSpec build_tree_model(Graph& graph, const Head& head, const std::vector<TreeColumn>& columns,
                          Mode mode, const Features& features, const Targets& targets,
                          const VariableStore* trained, bool explains_by_shap);

/// The logits of each trained forest whose variables' names start with one of the `prefixes`.
Values member_forest_logits(Graph& graph, const Head& head, const std::vector<TreeColumn>& columns,
                            const Features& features, const VariableStore& weights,
                            const Strings& prefixes);

}  // namespace tenterhook
