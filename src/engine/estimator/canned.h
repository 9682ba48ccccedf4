#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "estimator/head.h"
#include "features/feature_column.h"
#include "linear/design.h"
#include "nn/optimizer.h"

// The model function of the canned estimators, with TensorFlow 1's variable names.

namespace tenterhook {

struct LinearPart {
  FeatureColumns columns;
  Optimizer optimizer;
  /// Only a model with no network can have float64.
  DType dtype = DType::kFloat32;
};

struct NetworkPart {
  FeatureColumns columns;
  Optimizer optimizer;
  std::vector<int64_t> hidden_units;
  Transform activation = op_transform("Relu");
  double dropout = 0;
  /// If set, each hidden layer ends in a batch normalization with this momentum.
  std::optional<double> batch_norm_momentum = std::nullopt;
  /// Whether each input has a learned scale, and the last layer starts at 0.
  bool learns_scales = false;
};

/// Its logits are the sum of those of its parts, of which it needs at least one.
struct CannedModel {
  Head head;
  std::optional<LinearPart> linear;
  std::optional<NetworkPart> network;
  /// Whether it is a combined estimator, even with one part. That changes the names of its slots.
  bool is_combined = false;
  /// Of every matrix of weights, and so of no bias. It is minimized, but is not in the spec's loss.
  Regularizer regularizer = {};
};

ModelSpec build_canned_model(Graph& graph, const CannedModel& model, Mode mode,
                             const Features& features, const Targets& targets);

/// The logits of a trained model with one part, whose variables' names all start with `prefix`.
Value member_logits(Graph& graph, const CannedModel& model, const Features& features,
                    const std::string& prefix);

struct SolvedSpec {
  ModelSpec spec;
  LinearGraph parts;
};

/// Builds a model that is linear, in float64, for a LinearSolver to train.
SolvedSpec build_solved_model(Graph& graph, const CannedModel& model, const Features& features,
                              const Targets& targets);

}  // namespace tenterhook
