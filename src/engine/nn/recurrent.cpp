#include "nn/recurrent.h"

#include "core/error.h"
#include "ops/recurrent.h"

namespace tenterhook {
namespace {

Value with_open_forget_gate(Graph& graph, const Value& bias) {
  const int64_t units = bias.shape()[0] / 4;
  return graph.concat({graph.slice(bias, 0, 0, units), graph.fill({bias.dtype(), {units}}, 1),
                       graph.slice(bias, 0, 2 * units, 2 * units)},
                      0);
}

void check_companions(const Value& x, const Value& lengths, const Values& initial_state,
                      const Cell& cell, int64_t units) {
  const Shape batch{x.shape()[0]};
  require(!lengths || lengths.shape().is_compatible_with(batch), "Sequences of shape ", x.shape(),
          " need lengths of shape ", batch, ", not ", lengths ? lengths.shape() : batch, ".");
  require(initial_state.empty() || initial_state.size() == static_cast<size_t>(cell.states),
          "Its state has ", cell.states, " part(s), not ", initial_state.size(), ".");
  const Shape state = batch.followed_by({units});
  for (const Value& part : initial_state) {
    require(part.shape().is_compatible_with(state), "Its initial state must have shape ", state,
            ", not ", part.shape(), ".");
  }
}

/// The first three inputs of the op.
Values weighted_inputs(Graph& graph, const Value& x, const Cell& cell,
                       const RecurrentOptions& options) {
  const int64_t width = cell.gates * options.units;
  const auto weight = [&](const char* name, const Shape& shape, const WeightOptions& how) {
    return shared_weight(graph, name, {x.dtype(), shape}, how);
  };
  const Value products =
      graph.matmul(x, weight("kernel", {x.shape().back(), width}, options.kernel));
  const Value kernel = weight("recurrent_kernel", {options.units, width}, options.recurrent_kernel);
  if (!options.bias) return {products, kernel, graph.fill({x.dtype(), {width}}, 0)};
  if (cell.gates_its_products) {
    const Value bias = weight("bias", {2, width}, *options.bias);
    return {graph.add(products, graph.slice(bias, 0, 0, 1)), kernel,
            graph.reshape(graph.slice(bias, 0, 1, 1), {width})};
  }
  WeightOptions bias = *options.bias;
  if (options.unit_forget_bias) bias.adjust_initial = with_open_forget_gate;
  return {products, kernel, weight("bias", {width}, bias)};
}

}  // namespace

Values recurrent(Graph& graph, const Value& x, const Value& lengths, const Values& initial_state,
                 const std::string& scope, const RecurrentOptions& options) {
  return build_layer(graph, scope, [&] {
    const Cell cell = cell_named(options.cell);
    check_layout(x, 3, "(batch, time, features)");
    check_companions(x, lengths, initial_state, cell, options.units);
    Values inputs = weighted_inputs(graph, x, cell, options);
    if (!initial_state.empty()) inputs.push_back(graph.concat(initial_state, 1));
    if (lengths) inputs.push_back(lengths);
    const Value sequence = graph.op("Recurrent", inputs,
                                    {{"cell", options.cell},
                                     {"reverse", options.is_reversed},
                                     {"has_state", !initial_state.empty()},
                                     {"has_lengths", bool(lengths)}});
    Values results{sequence};
    for (int part = 0; part < cell.states; ++part) {
      results.push_back(
          graph.slice(sequence.node->output(1), 1, part * options.units, options.units));
    }
    if (!options.returns_sequences) results[0] = results[1];
    return results;
  });
}

}  // namespace tenterhook
