#include "nn/layers.h"

#include <utility>

#include "core/error.h"
#include "nn/bags.h"

namespace tenterhook {

Value shared_weight(Graph& graph, const std::string& name, const TensorType& type,
                    const WeightOptions& options) {
  const std::optional<Value> existing = graph.lookup(graph.scope() + name);
  if (!existing || !existing->is("Variable")) return add_weight(graph, name, type, options);
  require(existing->type() == type, "`", existing->name(), "` was made as ", existing->type(),
          ", but this input needs ", type, ".");
  return *existing;
}

Transform op_transform(std::string op_name) {
  return [name = std::move(op_name)](Graph& graph, const Value& x) { return graph.op(name, {x}); };
}

Values Regularizer::terms(Builder& b, const Value& weight) const {
  Values result;
  if (l1 != 0) result.push_back(b.mul(b.sum(b.op("Abs", {weight})), l1));
  if (l2 != 0) result.push_back(b.mul(b.sum(b.op("Square", {weight})), l2));
  return result;
}

Value add_weight(Graph& graph, const std::string& name, const TensorType& type,
                 const WeightOptions& options) {
  Value initial = initial_value(graph, options.initializer, type, name);
  if (options.adjust_initial) initial = options.adjust_initial(graph, initial);
  const SubgraphPtr constraint = options.constraint ? options.constraint(type) : nullptr;
  Value weight = graph.variable(
      name, initial, options.trainable ? VariableRole::kTrainable : VariableRole::kState);
  if (constraint) graph.set_constraint(weight, constraint);
  graph.add_penalty(weight, [strengths = options.regularizer](Builder& b, const Value& w) {
    return strengths.terms(b, w);
  });
  return weight;
}

Values build_layer(Graph& graph, const std::string& scope, const std::function<Values()>& build) {
  const NameScope within(graph, scope);
  try {
    Values results = build();
    graph.add_layer(scope, results[0]);
    return results;
  } catch (const Error& error) {
    fail(error.code(), "The layer `", scope, "` can't take this input.\n", error.what());
  }
}

void check_layout(const Value& x, int rank, const std::string& layout) {
  require(is_float(x.dtype()) && x.rank() == rank && x.shape().back() > 0,
          "It needs floating-point numbers of shape ", layout,
          ", with a known last dimension, not ", x.type(), ".");
}

Value dense(Graph& graph, const Value& x, const std::string& scope, const DenseOptions& options) {
  require(is_float(x.dtype()) && x.rank() >= 2 && x.shape().back() != kUnknown, "The layer `",
          scope,
          "` needs floating-point input of shape (batch, ..., features), with a known number of "
          "features, not ",
          x.type(), ".");
  const NameScope within(graph, scope);
  const TensorType kernel{x.dtype(), {x.shape().back(), options.units}};
  Value y = multiply_sparsely(graph, x,
                              shared_weight(graph, options.kernel_name, kernel, options.kernel));
  if (options.bias) {
    y = graph.add(
        y, shared_weight(graph, options.bias_name, {x.dtype(), {options.units}}, *options.bias));
  }
  if (options.activation) y = options.activation(graph, y);
  graph.add_layer(scope, y);
  return y;
}

Value embedding(Graph& graph, const Value& ids, const std::string& scope, const Shape& shape,
                const WeightOptions& options) {
  return build_layer(graph, scope, [&] {
    return Values{
        graph.gather(shared_weight(graph, "embeddings", {DType::kFloat32, shape}, options), ids)};
  })[0];
}

Value dropout(Graph& graph, const Value& x, double rate, std::optional<int64_t> seed) {
  require(rate >= 0 && rate < 1, "A dropout rate must be at least 0 and below 1, not ", rate, ".");
  if (rate == 0) return x;
  Attrs settings{{"dtype", x.dtype()}, {"rate", rate}};
  if (seed) settings.set({"seed", *seed});
  return graph.mul(x, draw(graph, "DropoutMask", "dropout_mask", std::move(settings), x));
}

}  // namespace tenterhook
