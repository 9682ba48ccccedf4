#include <algorithm>

#include "core/error.h"
#include "features/feature_column.h"

namespace tenterhook {
namespace {

/// Sorts the columns by name, and gives the matrix of each.
Values sorted_matrices(Graph& graph, const Features& features, FeatureColumns& columns) {
  require(!columns.empty(), "A model needs at least one feature column.");
  std::stable_sort(columns.begin(), columns.end(),
                   [](const auto& a, const auto& b) { return a->name() < b->name(); });
  Values matrices;
  for (const auto& column : columns) matrices.push_back(column->dense(graph, features));
  return matrices;
}

}  // namespace

Value input_layer(Graph& graph, const Features& features, FeatureColumns columns) {
  return graph.concat(sorted_matrices(graph, features, columns), 1);
}

Value linear_model(Graph& graph, const Features& features, FeatureColumns columns, int64_t units) {
  const WeightOptions zeros{zeros_initializer()};
  const Values matrices = sorted_matrices(graph, features, columns);
  Values weights;
  for (size_t i = 0; i < columns.size(); ++i) {
    const TensorType type{DType::kFloat32, {matrices[i].shape()[1], units}};
    weights.push_back(add_weight(graph, columns[i]->name() + "/weights", type, zeros));
  }
  // One product for all the columns; their gradients are then views of one matrix.
  const Value product = graph.matmul(graph.concat(matrices, 1), graph.concat(weights, 0));
  return graph.add(product, add_weight(graph, "bias_weights", {DType::kFloat32, {units}}, zeros));
}

}  // namespace tenterhook
