#pragma once

#include <vector>

#include "graph/builder.h"

namespace tenterhook {

/// Builds the gradient of the sum of `y`'s elements with respect to each of `xs`, out of ordinary
/// ops. An entry is empty where `y` does not depend on that value.
std::vector<Gradient> gradients(Builder& b, const Value& y, const Values& xs);

/// The gradient as one tensor with the shape of `x`.
Value to_dense(Builder& b, const Gradient& gradient, const Value& x);

}  // namespace tenterhook
