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

LinearParts linear_model(Graph& graph, const Features& features, const FeatureColumns& columns,
                         int64_t units, DType dtype) {
  FeatureColumns sorted = columns;
  sort_by_name(sorted);
  const auto zeros = [&](const std::string& name, const Shape& shape) {
    return add_weight(graph, name, {dtype, shape}, {zeros_initializer()});
  };
  FeatureColumns dense;
  std::copy_if(sorted.begin(), sorted.end(), std::back_inserter(dense),
               [](const auto& column) { return column->categorical() == nullptr; });
  Integers widths;
  Values matrices = dense_matrices(graph, features, dense, &widths);
  for (Value& matrix : matrices) matrix = graph.cast(matrix, dtype);
  std::map<const FeatureColumn*, LinearTerm> terms;
  Values weights;
  Values products;
  int64_t width = 0;
  for (const auto& column : sorted) {
    const std::string name = column->name() + "/weights";
    LinearTerm& term = terms[column.get()];
    if (const CategoricalColumn* categorical = column->categorical()) {
      term = {zeros(name, {categorical->buckets(), units}), categorical->bag(graph, features)};
      products.push_back(embed(graph, term.variable, term.bag));
    } else {
      term = {zeros(name, {widths[weights.size()], units}), {}, width};
      width += widths[weights.size()];
      weights.push_back(term.variable);
    }
  }
  LinearParts parts;
  // One product for all the dense columns; their gradients are then views of one matrix.
  if (!matrices.empty()) {
    parts.dense = graph.concat(matrices, 1);
    products.insert(products.begin(), graph.matmul(parts.dense, graph.concat(weights, 0)));
  }
  parts.bias = zeros("bias_weights", {units});
  parts.logits = graph.add(products.front(), parts.bias);
  for (size_t i = 1; i < products.size(); ++i) parts.logits = graph.add(parts.logits, products[i]);
  for (const auto& column : columns) parts.terms.push_back(terms.at(column.get()));
  return parts;
}

}  // namespace tenterhook
