#pragma once

#include <optional>
#include <vector>

#include "estimator/head.h"
#include "features/feature_column.h"
#include "trees/growing_hook.h"

namespace tenterhook {

struct TreeColumn {
  /// A categorical column is one feature. Of any other, each element is one.
  FeatureColumnPtr column;
  bool is_categorical = false;
  /// Where numbers may be split. If there are none, the data's quantiles decide.
  std::vector<float> edges = {};
};

struct TreeModel {
  Head head;
  std::vector<TreeColumn> columns;
  TreeSettings settings;
};

struct TreeSpec {
  ModelSpec spec;
  /// In training, for the GrowingHook that the run needs.
  std::optional<TreeTraining> training;
};

/// Outside training, the graph gets a copy of the trees in `weights`, if there are any yet. In
/// prediction it then also has "contributions": see forest_contributions().
TreeSpec build_tree_model(Graph& graph, const TreeModel& model, Mode mode, const Features& features,
                          const Targets& targets, const VariableStore& weights);

}  // namespace tenterhook
