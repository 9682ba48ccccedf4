#pragma once

#include <string>
#include <string_view>

#include "graph/graph.h"
#include "nn/recipe.h"

namespace tenterhook {

/// Draws from the random op `op_name`, with the settings that ops/random.cpp describes. The stream
/// is keyed by a name reserved from `name`, so it doesn't depend on what else the graph holds; with
/// a `seed` setting, by that alone. If `like` is given, the draws take its shape.
Value draw(Graph& graph, std::string_view op_name, const std::string& name, Attrs settings,
           const Value& like = {});

/// The initial value of the variable `name`. Kinds, each random one with an optional `seed`:
///   constant          value
///   values            the tensor values
///   uniform           minval, maxval
///   normal            mean, stddev
///   truncated_normal  mean, stddev
///   orthogonal        gain
///   variance_scaling  scale, mode (fan_in, fan_out, fan_avg),
///                     distribution (uniform, truncated_normal, untruncated_normal)
Value initial_value(Graph& graph, const Recipe& initializer, const TensorType& type,
                    const std::string& name);

Recipe zeros_initializer();
Recipe ones_initializer();
Recipe glorot_uniform_initializer();

}  // namespace tenterhook
