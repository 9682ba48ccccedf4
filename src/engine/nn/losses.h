#pragma once

#include <string>

#include "graph/graph.h"
#include "nn/recipe.h"

// Labels and predictions must have the same shape, except that (n) and (n, 1) count as the same.
// They are never broadcast against each other, which would silently compare every pair of rows.

namespace tenterhook {

/// `x` in the shape of `like`, which may have a last dimension of 1 more or fewer. `what` names `x`
/// in the error.
Value match_shape(Builder& b, const Value& x, const Value& like, const std::string& what);

/// Class ids as int32 in the shape of `scores` without its last dimension.
Value class_ids_for(Builder& b, const Value& labels, const Value& scores);

/// `values` times `weights`, which are absent, a scalar, or have the leading dimensions of
/// `values`.
Value weighted(Builder& b, const Value& values, const Value& weights);

/// The loss of each element or, for the categorical kinds, of each row. Kinds:
///   squared_error, absolute_error
///   huber                            delta
///   binary_crossentropy              from_logits
///   categorical_crossentropy         from_logits; labels are rows of probabilities
///   sparse_categorical_crossentropy  from_logits; labels are class ids
/// Probabilities that come straight from a sigmoid or softmax are traced back to their logits.
Value unreduced_loss(Builder& b, const Recipe& loss, const Value& labels, const Value& predictions);

}  // namespace tenterhook
