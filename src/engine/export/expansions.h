#pragma once

#include "graph/builder.h"

// Ops in terms of simpler ones, for formats that lack them. Each gives the outputs that a
// prediction can use. Unlike a lowering, it works with the batch size unknown, and may round
// otherwise.

namespace tenterhook::expansions {

Values bucketize(Builder& b, const Node& node);
Values composite(Builder& b, const Node& node);
Values cond(Builder& b, const Node& node);
Values conv_input_gradient(Builder& b, const Node& node);
Values count_ids(Builder& b, const Node& node);
Values floor_div(Builder& b, const Node& node);
Values forest_logits(Builder& b, const Node& node);
Values gather_or_zeros(Builder& b, const Node& node);
Values masked_softmax(Builder& b, const Node& node);
Values one_hot(Builder& b, const Node& node);
/// For Log1p and Expm1.
Values precise_near_zero(Builder& b, const Node& node);
Values scan(Builder& b, const Node& node);

/// Whether a convolution or a pooling has two or three dimensions, stated sizes, and neither
/// padding nor dilation. If not, plain_window() makes it so.
bool is_plain_window(const Node& node);
Values plain_window(Builder& b, const Node& node);

/// For each combination of a cross, whether none of its values is absent.
Value cross_is_present(Builder& b, const Node& node);

}  // namespace tenterhook::expansions
