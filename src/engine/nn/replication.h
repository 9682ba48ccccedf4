#pragma once

#include <vector>

#include "graph/graph.h"

// Builds a step that several replicas run, each on its part of a batch, to the same effect as one
// would on the whole. In a graph that is not replicated, these change nothing.

namespace tenterhook {

/// Call before the graph has gradients.
void replicate(Graph& graph, int64_t replicas);

/// This replica's term of what `loss` would be on the whole batch. A sum over the batch counts in
/// full, also where it is scaled or added to something. Anything else is taken for a mean.
Value own_part(Graph& graph, const Value& loss);

/// What a loss or a mean would be on the whole batch.
Value over_replicas(Graph& graph, const Value& loss);

/// Like gradients(), for a loss and variables, on the whole batch.
std::vector<Gradient> gradients_over_replicas(Graph& graph, const Value& loss,
                                              const Values& variables);

/// Averages those of the gradients that differ between replicas.
std::vector<Gradient> averaged_over_replicas(Graph& graph, std::vector<Gradient> gradients,
                                             const Values& variables);

}  // namespace tenterhook
