#pragma once

#include <vector>

#include "graph/builder.h"

namespace tenterhook {

/// Builds the gradient of the sum of `y`'s elements with respect to each of `xs`, out of ordinary
/// ops. An entry is empty where `y` does not depend on that value.
std::vector<Gradient> gradients(Builder& b, const Value& y, const Values& xs);

/// Builds the dense gradients of `xs` from `seeds`, the gradients of `ys`. An empty seed or `x` is
/// passed over, and a result is empty where nothing depends on that `x`.
Values pull_back(Builder& b, const Values& ys, const Values& seeds, const Values& xs);

/// The gradient rule of the op Derivative, with which gradients() marks each fused gradient of an
/// op that has a composite. Its inputs are that gradient, the op's inputs, and the gradients of the
/// op's `outputs`.
Values differentiate_derivative(Builder& b, const Node& node, const Values& grads,
                                const std::vector<bool>& is_wanted);

/// The gradient as one tensor with the shape of `x`.
Value to_dense(Builder& b, const Gradient& gradient, const Value& x);

}  // namespace tenterhook
