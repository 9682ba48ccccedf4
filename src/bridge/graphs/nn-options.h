#pragma once

#include "bridge/graphs/handles.h"
#include "nn/optimizer.h"

// R's descriptions of layers' parts, as the engine's options.

namespace tenterhook {

Regularizer as_regularizer(SEXP settings);
/// From `list(initializer, regularizer, trainable)`.
/// From an R function of one tensor, which is called once, in a graph of its own.
SubgraphPtr as_constraint(SEXP function, const TensorType& type);

WeightOptions as_weight_options(SEXP options);
std::optional<WeightOptions> as_optional_weight(SEXP options);
Optimizer as_optimizer(SEXP optimizer);

}  // namespace tenterhook
