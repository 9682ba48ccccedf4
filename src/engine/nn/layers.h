#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "nn/random.h"

namespace tenterhook {

/// A function of one tensor, such as an activation. Empty means the identity.
using Transform = std::function<Value(Graph& graph, const Value& x)>;

/// The transform that applies the unary op called `op_name`.
Transform op_transform(std::string op_name);

/// The penalty `l1 * sum(abs(w)) + l2 * sum(w^2)`.
struct Regularizer {
  double l1 = 0;
  double l2 = 0;

  /// Those of the two that are not 0.
  Values terms(Builder& b, const Value& weight) const;
};

struct WeightOptions {
  Recipe initializer;
  Regularizer regularizer = {};
  bool trainable = true;
  /// Applied to what the initializer gives.
  Transform adjust_initial = nullptr;
  /// If set, gives the constraint for a variable of some type. See Graph::set_constraint().
  std::function<SubgraphPtr(const TensorType& type)> constraint = nullptr;
};

/// Adds a variable in the current scope, and its penalty to the regularization losses.
Value add_weight(Graph& graph, const std::string& name, const TensorType& type,
                 const WeightOptions& options);

/// Like add_weight(), but gives the variable of that name if there is one.
Value shared_weight(Graph& graph, const std::string& name, const TensorType& type,
                    const WeightOptions& options);

/// Calls `build` within `scope`, which is a layer's whole name, and gives that name to the first
/// result. An error in its arguments comes out with the name of the layer.
Values build_layer(Graph& graph, const std::string& scope, const std::function<Values()>& build);

/// Throws unless `x` is floating-point, has the `rank` of `layout`, and has a known last dimension.
void check_layout(const Value& x, int rank, const std::string& layout);

struct DenseOptions {
  int64_t units = 0;
  Transform activation = nullptr;
  WeightOptions kernel{glorot_uniform_initializer()};
  std::optional<WeightOptions> bias = WeightOptions{zeros_initializer()};
  std::string kernel_name = "kernel";
  std::string bias_name = "bias";
};

/// `activation(x * kernel + bias)` over the last dimension of `x`. `scope` is the layer's whole
/// name; a second call with the same one uses the same weights.
Value dense(Graph& graph, const Value& x, const std::string& scope, const DenseOptions& options);

/// The rows that `ids` name in the variable `embeddings`, of `shape`.
Value embedding(Graph& graph, const Value& ids, const std::string& scope, const Shape& shape,
                const WeightOptions& options);

/// Zeroes each element with probability `rate`, and scales the rest to keep the mean.
Value dropout(Graph& graph, const Value& x, double rate, std::optional<int64_t> seed = {});

}  // namespace tenterhook
