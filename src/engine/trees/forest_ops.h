#pragma once

#include <memory>

#include "graph/builder.h"
#include "trees/forest.h"

// A trained forest in a graph. `examples` is a float32 matrix of its features. These ops run only
// on the CPU.

namespace tenterhook {

Value forest_logits(Builder& b, const Forest& forest, const Value& examples);

/// For each example, feature column and output, how much the splits on that column moved the logit.
/// One more column, the last, has what it was before any split.
Value forest_contributions(Builder& b, const Forest& forest, const Value& examples);

/// The forest of one of those ops.
Forest forest_of(const Node& node);

}  // namespace tenterhook
