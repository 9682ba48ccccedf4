#include <algorithm>
#include <iterator>

#include "core/error.h"
#include "features/categorical_column.h"

namespace tenterhook {
namespace {

void sort_by_name(FeatureColumns& columns) {
  require(!columns.empty(), "A model needs at least one feature column.");
  std::stable_sort(columns.begin(), columns.end(),
                   [](const auto& a, const auto& b) { return a->name() < b->name(); });
}

}  // namespace

const Value& find_feature(const Features& features, const std::string& key) {
  const auto entry = features.find(key);
  if (entry == features.end())
    fail(ErrorCode::kNotFound, "The features have no column `", key, "`.");
  return entry->second;
}

Value input_layer(Graph& graph, const Features& features, FeatureColumns columns) {
  sort_by_name(columns);
  return graph.concat(dense_matrices(graph, features, columns), 1);
}

Value linear_model(Graph& graph, const Features& features, FeatureColumns columns, int64_t units) {
  sort_by_name(columns);
  const auto zeros = [&](const std::string& name, const Shape& shape) {
    return add_weight(graph, name, {DType::kFloat32, shape}, {zeros_initializer()});
  };
  FeatureColumns dense;
  std::copy_if(columns.begin(), columns.end(), std::back_inserter(dense),
               [](const auto& column) { return column->categorical() == nullptr; });
  Integers widths;
  const Values matrices = dense_matrices(graph, features, dense, &widths);
  Values weights;
  Values terms;
  for (const auto& column : columns) {
    const std::string name = column->name() + "/weights";
    if (const CategoricalColumn* categorical = column->categorical()) {
      const Value table = zeros(name, {categorical->buckets(), units});
      terms.push_back(embed(graph, table, categorical->bag(graph, features)));
    } else {
      weights.push_back(zeros(name, {widths[weights.size()], units}));
    }
  }
  // One product for all the dense columns; their gradients are then views of one matrix.
  if (!matrices.empty()) {
    terms.insert(terms.begin(), graph.matmul(graph.concat(matrices, 1), graph.concat(weights, 0)));
  }
  Value total = graph.add(terms.front(), zeros("bias_weights", {units}));
  for (size_t i = 1; i < terms.size(); ++i) total = graph.add(total, terms[i]);
  return total;
}

}  // namespace tenterhook
