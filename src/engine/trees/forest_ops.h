#pragma once

#include <memory>

#include "graph/builder.h"
#include "trees/forest.h"

// A trained forest in a graph. `examples` is a float32 matrix with the rows of
// trees/examples.h. These ops run only on the CPU.

namespace tenterhook {

Value forest_logits(Builder& b, const Forest& forest, const Value& examples);

/// For each example, what trees/contributions.h gives: by its path, or as SHAP values.
Value forest_contributions(Builder& b, const Forest& forest, const Value& examples, bool is_shap);

/// The forest of one of those ops.
Forest forest_of(const Node& node);

}  // namespace tenterhook
