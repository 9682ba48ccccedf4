#pragma once

#include "nn/layers.h"

namespace tenterhook {

struct NormalizationOptions {
  /// The dimension that has a `gamma` and a `beta` for each position.
  int64_t axis = -1;
  double epsilon = 1e-3;
  std::optional<WeightOptions> gamma = WeightOptions{ones_initializer()};
  std::optional<WeightOptions> beta = WeightOptions{zeros_initializer()};
};

struct MovingStatistics {
  /// Whether to use the batch's statistics, and to move the stored ones towards them.
  bool is_training = false;
  /// If set, a bool scalar that decides that in each step.
  Value training_switch = {};
  double momentum = 0.99;
  Recipe first_mean = zeros_initializer();
  Recipe first_variance = ones_initializer();
};

/// Standardizes over all dimensions but `axis`. It keeps `moving_mean` and `moving_variance`,
/// whose updates go into the collection of update ops; in eager mode they happen at once.
Value batch_normalization(Graph& graph, const Value& x, const std::string& scope,
                          const NormalizationOptions& options, const MovingStatistics& moving);

/// The updates of those batch normalizations that `values` depend on.
Values moving_statistic_updates(const Graph& graph, const Values& values);

/// Standardizes along `axis`.
Value layer_normalization(Graph& graph, const Value& x, const std::string& scope,
                          const NormalizationOptions& options);

}  // namespace tenterhook
