#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nn/bags.h"
#include "nn/layers.h"

namespace tenterhook {

/// A batch's columns by name, each with the batch as its first dimension.
using Features = std::map<std::string, Value>;

/// Throws a not-found error if there is none.
const Value& find_feature(const Features& features, const std::string& key);

class CategoricalColumn;

/// Says how a model sees part of its input.
class FeatureColumn {
 public:
  explicit FeatureColumn(std::string name) : name_(std::move(name)) {}
  virtual ~FeatureColumn() = default;

  const std::string& name() const { return name_; }
  /// The column as a matrix with one row for each example, in float32 unless it is precise.
  virtual Value dense(Graph& graph, const Features& features) const = 0;
  /// The ids that the matrix counts, if that is all it does; otherwise null.
  virtual const CategoricalColumn* categorical() const { return nullptr; }

 private:
  std::string name_;
};

using FeatureColumnPtr = std::shared_ptr<const FeatureColumn>;
using FeatureColumns = std::vector<FeatureColumnPtr>;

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
  /// Subtracted and divided by, after the normalizer. Each is like `default_value`.
  std::vector<double> center = {};
  std::vector<double> scale = {};
  /// If there are any, a number that is not between these counts as missing. Each is like
  /// `default_value`.
  std::vector<double> lowest = {};
  std::vector<double> highest = {};
  /// Whether the result keeps the `dtype`, and does not become float32.
  bool is_precise = false;
};

FeatureColumnPtr numeric_column(NumericColumnOptions options);

/// Is 1 where the numeric column with these options would take its default, and 0 elsewhere.
FeatureColumnPtr missing_column(std::string name, NumericColumnOptions options);

struct NumericEmbeddingOptions {
  FeatureColumns columns;
  /// Those of each of the columns' values, which may have none.
  std::vector<std::vector<double>> boundaries;
  /// The length of the learned vector. With 0, the result is the progress through each interval.
  int64_t dimension = 0;
  WeightOptions weights = {};
  /// Whether the values are standardised. They are then squashed into a fixed range, which the
  /// boundaries refer to, and the result also has them.
  bool is_standardized = false;
};

/// Says how far each value has come through each interval between its boundaries, from 0 to 1.
FeatureColumnPtr numeric_embedding_column(std::string name, NumericEmbeddingOptions options);

/// Returns matrices that hold the columns' dense values side by side, and appends each column's
/// width to `widths`. Neighbours that are standardised share one, so that their ops run only once.
Values dense_matrices(Graph& graph, const Features& features, const FeatureColumns& columns,
                      Integers* widths = nullptr);

/// The columns' matrices side by side, in the byte order of their names.
Value input_layer(Graph& graph, const Features& features, FeatureColumns columns);

/// One column's part of a linear model. A categorical one has a `bag`. The values of any other are
/// in the dense matrix, from `first_column` on.
struct LinearTerm {
  Value variable;
  Bag bag = {};
  int64_t first_column = 0;
};

struct LinearParts {
  Value logits;
  Value bias;
  /// It is empty if every column is categorical.
  Value dense;
  /// They are in the order in which the columns were given.
  std::vector<LinearTerm> terms;
};

/// The logits are the sum of each column times its own weights, plus a bias: a matrix of `units`
/// columns. The variables, `<column>/weights` and `bias_weights` in the current scope, start at
/// zero.
LinearParts linear_model(Graph& graph, const Features& features, const FeatureColumns& columns,
                         int64_t units, DType dtype = DType::kFloat32);

}  // namespace tenterhook
