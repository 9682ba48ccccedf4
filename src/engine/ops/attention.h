#pragma once

#include "graph/builder.h"

// Attention weighs values by the softmax of `scale` times the products of queries and keys. Its
// inputs are:
//
//   - the queries, keys and values, each of shape (batch, time, heads, size), where a batch of 1
//     stretches
//   - as many `masks`, which broadcast to (batch, heads, queries, keys) and are 0 for a hidden pair
//   - if there is a dropout `rate`, the random state and a bool scalar that switches it on
//
// If it is `causal`, a query sees no later key. Dropout draws what DropoutMask would for the whole
// scores. The outputs are the weighted values, of shape (batch, queries, heads, size), and each
// query's largest product and sum of weights, of shape (batch, heads, 2, queries).
//
// AttentionGrad takes the same inputs, both outputs, and the gradient of the first. It gives those
// of the queries, keys and values, each for the whole batch.

namespace tenterhook {

constexpr size_t kFirstAttentionMask = 3;

/// The weights that Attention applies before dropout, of shape (batch, heads, queries, keys).
Value attention_scores(Builder& b, const Values& inputs, const Attrs& settings);

}  // namespace tenterhook
