#include "nn/attention.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "ops/attention.h"

namespace tenterhook {
namespace {

void check_sequences(const AttentionInputs& inputs) {
  for (const Value& x : {inputs.query, inputs.key, inputs.value}) {
    check_layout(x, 3, "(batch, time, features)");
  }
  const Shape& query = inputs.query.shape();
  const Shape& key = inputs.key.shape();
  const Shape& value = inputs.value.shape();
  require(key.slice(0, 2).is_compatible_with(value.slice(0, 2)), "Keys of shape ", key,
          " don't pair up with values of shape ", value, ".");
  require(query.slice(0, 1).is_compatible_with(key.slice(0, 1)), "Queries of shape ", query,
          " and keys of shape ", key, " have different batches.");
}

/// Throws unless each dimension of `mask` is that of `wanted`, or 1.
void check_mask(const Value& mask, const char* name, const Shape& wanted) {
  bool fits = mask.rank() == wanted.rank();
  for (int axis = 0; fits && axis < wanted.rank(); ++axis) {
    const int64_t size = mask.shape()[axis];
    fits = size == 1 || Shape{size}.is_compatible_with({wanted[axis]});
  }
  require(fits, "Its ", name, " must have shape ", wanted, ", not ", mask.shape(), ".");
}

/// The masks that are given, each in a shape that broadcasts to `scores`.
Values masks_of(Graph& graph, const AttentionInputs& inputs, const Shape& scores) {
  Values masks;
  const auto include = [&](const Value& mask, const char* name, const Integers& axes) {
    if (!mask) return;
    Shape wanted;
    for (const int64_t axis : axes) wanted.push_back(scores[static_cast<int>(axis)]);
    check_mask(mask, name, wanted);
    Value part = graph.cast(graph.cast(mask, DType::kBool), inputs.query.dtype());
    for (int axis = 0; axis < scores.rank(); ++axis) {
      if (std::count(axes.begin(), axes.end(), axis) == 0) part = graph.expand_dims(part, axis);
    }
    masks.push_back(part);
  };
  include(inputs.query_mask, "query mask", {0, 2});
  include(inputs.key_mask, "key mask", {0, 3});
  const int rank = inputs.pair_mask ? inputs.pair_mask.rank() : 0;
  include(inputs.pair_mask, "attention mask",
          rank == 2 ? Integers{2, 3} : (rank == 4 ? Integers{0, 1, 2, 3} : Integers{0, 2, 3}));
  return masks;
}

}  // namespace

Values multi_head_attention(Graph& graph, const AttentionInputs& inputs, const std::string& scope,
                            const AttentionOptions& options) {
  const auto project = [&](const Value& x, const char* name, int64_t units) {
    return dense(graph, x, text(scope, "/", name), {units, nullptr, options.kernel, options.bias});
  };
  const auto to_heads = [&](const Value& x, const char* name, int64_t size) {
    return graph.reshape_rest(project(x, name, options.heads * size), 2, {options.heads, size});
  };
  return build_layer(graph, scope, [&] {
    check_sequences(inputs);
    const Shape& shape = inputs.query.shape();
    const Values masks =
        masks_of(graph, inputs, {shape[0], options.heads, shape[1], inputs.key.shape()[1]});
    Values operands{to_heads(inputs.query, "query", options.key_size),
                    to_heads(inputs.key, "key", options.key_size),
                    to_heads(inputs.value, "value", options.value_size)};
    operands.insert(operands.end(), masks.begin(), masks.end());
    Attrs settings{{"scale", 1 / std::sqrt(options.key_size)},
                   {"causal", options.is_causal},
                   {"masks", static_cast<int64_t>(masks.size())}};
    const Value scores =
        options.returns_scores ? attention_scores(graph, operands, settings) : Value();
    if (const std::string name = scope + "/attention_scores"; !graph.lookup(name)) {
      graph.alias_on_demand(name, [=](Builder& b) {
        return scores ? scores : attention_scores(b, operands, settings);
      });
    }
    if (options.dropout > 0) {
      const auto [state, key] = graph.random_source("dropout_mask", false);
      settings.set({"rate", options.dropout}).set({"key", static_cast<int64_t>(key)});
      operands.push_back(state);
      operands.push_back(inputs.training ? graph.reshape(inputs.training, {})
                                         : graph.scalar(DType::kBool, 1));
    }
    const Value joined = graph.reshape_rest(graph.op("Attention", operands, settings), 2,
                                            {options.heads * options.value_size});
    Values results{project(joined, "output", options.output_size.value_or(shape.back()))};
    if (scores) results.push_back(scores);
    return results;
  });
}

}  // namespace tenterhook
