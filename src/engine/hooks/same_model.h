#pragma once

#include <string>

#include "graph/graph.h"
#include "io/tensor_bundle.h"

// Checks that throw a checkpoint-mismatch error, which names the variable and both its types, if
// stored variables are another model's. An optimizer's slots may come and go, and so may a hook's
// copies of the weights. `subject` starts the message: "The checkpoint `path` belongs".

namespace tenterhook {

/// With no graph to say what is trained, layers are known by their names: `kernel` and `*weights`.
void check_same_model(const NamedTypes& ours, const NamedTypes& stored, const std::string& subject);

void check_same_model(const Graph& graph, const NamedTypes& stored, const std::string& subject);

constexpr const char* kTrainedWeightsBelong = "The trained weights belong";
std::string checkpoint_belongs(const std::string& prefix);

}  // namespace tenterhook
