#pragma once

#include <functional>
#include <unordered_map>

#include "graph/builder.h"
#include "runtime/device.h"

// The plan compiler's passes. Each takes the values to compute and returns their equivalents in a
// new graph; whatever those don't depend on is thereby pruned. No pass changes a bit of a result.

namespace tenterhook {

using Substitutions = std::unordered_map<Value, Value, ValueHash>;

/// Gives the values that replace the outputs of `node`, or none to keep it. `inputs` are the
/// replacements of its inputs.
using RewriteRule = std::function<Values(const Node& node, const Values& inputs)>;

/// Rebuilds what `roots` depend on with `builder`, oldest node first.
Values rewrite(const Values& roots, Builder& builder, const RewriteRule& rule,
               Substitutions substitutions = {});

/// Puts `inputs`, whose shapes are known, in place of the values that they replace, and rebuilds
/// the graph with every shape known: ops are lowered, constants folded and duplicates merged.
Values specialize(const Values& roots, Substitutions inputs, const OpRegistry& registry,
                  Device& device);

/// Folds biases and element-wise ops into the product or convolution before them, and joins chains
/// of element-wise ops. Only the first `step_roots` roots decide what is fused; a value that the
/// others need and that was fused away is computed again beside it.
Values fuse(const Values& roots, size_t step_roots, const OpRegistry& registry);

/// Copies a variable wherever its value from before the updates is read after them. `is_variable`
/// marks the roots that are meant to show the value after.
Values snapshot_variables(const Values& roots, const std::vector<bool>& is_variable,
                          const OpRegistry& registry);

/// The value whose memory `value` shares, and where in it `value` starts.
struct Storage {
  Value owner;
  int64_t offset;
};
Storage storage_of(Value value);

}  // namespace tenterhook
