#pragma once

#include <cstdint>
#include <vector>

#include "estimator/head.h"
#include "features/feature_column.h"
#include "nn/optimizer.h"

// The model functions of the canned estimators, with TensorFlow 1's variable names.

namespace tenterhook {

struct CannedModel {
  FeatureColumns columns;
  Head head;
  Optimizer optimizer;
};

struct Network {
  std::vector<int64_t> hidden_units;
  Transform activation = op_transform("Relu");
  double dropout = 0;
};

ModelSpec build_linear_model(Graph& graph, const CannedModel& model, Mode mode,
                             const Features& features, const Targets& targets);

ModelSpec build_dnn_model(Graph& graph, const CannedModel& model, const Network& network, Mode mode,
                          const Features& features, const Targets& targets);

}  // namespace tenterhook
