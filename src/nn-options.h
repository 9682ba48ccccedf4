#pragma once

#include <Rcpp/Lightest>

#include "features/feature_column.h"
#include "handles.h"
#include "nn/optimizer.h"

// R's descriptions of layers' parts, as the engine's options.

namespace tenterhook {

/// From `list(initializer, regularizer, trainable)`.
WeightOptions as_weight_options(SEXP options);
Optimizer as_optimizer(SEXP optimizer);
/// The columns call their R normalizers, so `columns` must outlive them.
FeatureColumns as_feature_columns(const GraphPtr& graph, SEXP columns);
Features as_features(Graph& graph, SEXP named_tensors);

}  // namespace tenterhook
