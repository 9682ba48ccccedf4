#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nn/layers.h"

namespace tenterhook {

/// A batch's columns by name, each with the batch as its first dimension.
using Features = std::map<std::string, Value>;

/// Says how a model sees part of its input.
class FeatureColumn {
 public:
  virtual ~FeatureColumn() = default;

  virtual std::string name() const = 0;
  /// The column as a float32 matrix with one row for each example.
  virtual Value dense(Graph& graph, const Features& features) const = 0;
};

using FeatureColumns = std::vector<std::shared_ptr<const FeatureColumn>>;

struct NumericColumnOptions {
  std::string key;
  /// The shape of one example's value.
  Shape shape{1};
  /// The floating-point type in which the normalizer sees the values.
  DType dtype = DType::kFloat32;
  /// What replaces a missing or infinite number: one value, or one for each element in row-major
  /// order. Empty for none.
  std::vector<double> default_value = {};
  Transform normalizer = nullptr;
};

std::shared_ptr<const FeatureColumn> numeric_column(NumericColumnOptions options);

/// The columns' matrices side by side, in the byte order of their names.
Value input_layer(Graph& graph, const Features& features, FeatureColumns columns);

/// The sum of each column times its own weights, plus a bias: a matrix of `units` columns. The
/// variables, `<column>/weights` and `bias_weights` in the current scope, start at zero.
Value linear_model(Graph& graph, const Features& features, FeatureColumns columns, int64_t units);

}  // namespace tenterhook
