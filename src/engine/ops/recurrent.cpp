#include "ops/recurrent.h"

#include "ops/ops.h"
#include "ops/rules.h"
#include "graph/subgraph.h"

namespace tenterhook {
namespace {

Types infer_recurrent(const Node& node) {
  const TensorType& products = checked_input(node, 0, Accepts::kFloat);
  const Cell cell = cell_named(node.attrs.string("cell"));
  const Shape& kernel = node.input(1).shape();
  require(products.shape.rank() == 3 && kernel.rank() == 2 && kernel.elements() > 0,
          "Recurrent needs sequences and a matrix, not shapes ", products.shape, " and ", kernel,
          ".");
  const int64_t batch = products.shape[0];
  const int64_t time = products.shape[1];
  const int64_t units = kernel[0];
  const int64_t width = cell.gates * units;
  const TensorType state = products.with_shape({batch, cell.states * units});
  check_input_type(node, 0, "products", products.with_shape({batch, time, width}));
  check_input_type(node, 1, "recurrent kernel", products.with_shape({units, width}));
  check_input_type(node, 2, "bias", products.with_shape({width}));
  size_t next = 3;
  if (node.attrs.flag("has_state")) check_input_type(node, next++, "initial state", state);
  if (node.attrs.flag("has_lengths")) {
    check_input_type(node, next++, "sequence lengths", {DType::kInt32, {batch}});
  }
  require(node.inputs.size() == next, "Recurrent has the wrong inputs.");
  const TensorType sequence = products.with_shape({batch, time, units});
  return {sequence, state, sequence, products.with_shape({batch, time, cell.saved * units})};
}

Types infer_recurrent_gradient(const Node& node) {
  const TensorType& previous = node.input(3).type();
  const TensorType products =
      previous.with_shape({previous.shape[0], previous.shape[1], node.input(0).shape()[1]});
  const bool differs = cell_named(node.attrs.string("cell")).gates_its_products;
  return {products, node.input(2).type(), differs ? products : products.with_shape({0})};
}

Values recurrent_gradient(Builder& b, const Node& node, const Values& grads,
                          const std::vector<bool>& /*is_wanted*/) {
  const auto or_zeros = [&](int i) { return grads[i] ? grads[i] : b.fill_like(node.output(i), 0); };
  Values inputs{node.input(1), or_zeros(0), or_zeros(1), node.output(2), node.output(3)};
  if (node.attrs.flag("has_lengths")) inputs.push_back(node.inputs.back());
  const Values parts = b.op("RecurrentGrad", inputs, node.attrs).node->outputs();
  const bool differs = cell_named(node.attrs.string("cell")).gates_its_products;
  const Value of_products = as_rows(b, parts[differs ? 2 : 0]);
  Values gradients{parts[0], b.matmul(as_rows(b, node.output(2)), of_products, true),
                   b.reduce("Sum", of_products, {0})};
  if (node.attrs.flag("has_state")) gradients.push_back(parts[1]);
  return gradients;
}

/// Takes (state, products, whether the step is within its sequence, kernel, bias), and gives the
/// next state and the output.
Values cell_step(Builder& b, const Values& x, bool is_gru) {
  const Value& state = x[0];
  const int64_t units = x[3].shape()[0];
  const auto block = [&](const Value& of, int64_t number) {
    return b.slice(of, 1, number * units, units);
  };
  const Value h = b.add(b.matmul(block(state, 0), x[3]), x[4]);
  const auto gate = [&](int64_t number, const char* activation) {
    return b.op(activation, {b.add(block(x[1], number), block(h, number))});
  };
  Value next;
  if (is_gru) {
    const Value candidate =
        b.op("Tanh", {b.add(block(x[1], 2), b.mul(gate(1, "Sigmoid"), block(h, 2)))});
    next = b.add(candidate, b.mul(gate(0, "Sigmoid"), b.sub(state, candidate)));
  } else {
    const Value carry = b.add(b.mul(gate(1, "Sigmoid"), block(state, 1)),
                              b.mul(gate(0, "Sigmoid"), gate(2, "Tanh")));
    next = b.concat({b.mul(gate(3, "Sigmoid"), b.op("Tanh", {carry})), carry}, 1);
  }
  return {b.where(x[2], next, state), b.where(x[2], block(next, 0), 0)};
}

Values recurrent_composite(Builder& b, const Values& x, const Attrs& settings) {
  const Cell cell = cell_named(settings.string("cell"));
  const Value products = b.transpose(x[0], {1, 0, 2});
  const Value steps = positions_along(b, b.slice(products, 2, 0, 1), 0);
  const Value is_within =
      settings.flag("has_lengths") ? b.less(steps, b.expand_dims(x.back(), 1)) : b.less(-1, steps);
  const Value state =
      settings.flag("has_state")
          ? x[3]
          : b.fill_like(b.reduce("Sum", b.slice(x[0], 2, 0, cell.states * x[1].shape()[0]), {1}),
                        0);
  const Values inputs{state, products, is_within, x[1], x[2]};
  Types parameters = types_of(inputs);
  for (const int i : {1, 2}) parameters[i].shape = parameters[i].shape.slice(1, 3);
  const SubgraphPtr body =
      make_subgraph(b.registry(), parameters, [&](Builder& inner, const Values& given) {
        return cell_step(inner, given, cell.gates_its_products);
      });
  const Value last = b.op(
      "Scan", inputs,
      {{"body", body}, {"carries", 1}, {"sequences", 2}, {"reverse", settings.flag("reverse")}});
  return {b.transpose(last.node->output(1), {1, 0, 2}), last};
}

}  // namespace

Cell cell_named(const std::string& name) {
  require(name == "gru" || name == "lstm", "There is no recurrent cell `", name, "`.");
  return name == "gru" ? Cell{3, 1, 4, true} : Cell{4, 2, 5, false};
}

void register_recurrent_ops(OpRegistry& registry) {
  registry.add("Recurrent", infer_recurrent)
      .composite(recurrent_composite)
      .joint_gradient(recurrent_gradient, 2);
  registry.add("RecurrentGrad", infer_recurrent_gradient);
}

}  // namespace tenterhook
