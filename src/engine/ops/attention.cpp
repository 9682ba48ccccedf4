#include "ops/attention.h"

#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

size_t end_of_masks(const Attrs& settings) {
  return kFirstAttentionMask + static_cast<size_t>(settings.integer("masks"));
}

Types infer_attention(const Node& node) {
  const TensorType& query = checked_input(node, 0, Accepts::kFloat);
  Shape batch{1};
  for (size_t i = 0; i < kFirstAttentionMask; ++i) {
    check_same_dtype(node, 0, i);
    const Shape& shape = node.input(i).shape();
    require(shape.rank() == 4 && shape[2] == query.shape[2],
            "Attention needs shapes (batch, time, heads, size), not ", shape, ".");
    batch = broadcast_shapes(node, batch, {shape[0]});
  }
  const Shape& key = node.input(1).shape();
  const Shape& value = node.input(2).shape();
  require(key[3] == query.shape[3] && Shape{key[1]}.is_compatible_with({value[1]}),
          "Keys of shape ", key, " don't fit queries of shape ", query.shape,
          " and values of shape ", value, ".");
  const Shape scores{batch[0], key[2], query.shape[1], key[1]};
  for (size_t i = kFirstAttentionMask; i < end_of_masks(node.attrs); ++i) {
    check_same_dtype(node, 0, i);
    const Shape& mask = node.input(i).shape();
    require(broadcast_shapes(node, scores, mask).is_compatible_with(scores), "A mask of shape ",
            mask, " does not fit scores of shape ", scores, ".");
  }
  if (node.attrs.has("rate")) {
    check_input_type(node, end_of_masks(node.attrs) + 1, "`training`", {DType::kBool, {}});
  }
  return {query.with_shape({batch[0], scores[2], key[2], value[3]}),
          query.with_shape({batch[0], key[2], 2, scores[2]})};
}

Types infer_attention_gradient(const Node& node) {
  Types types;
  for (size_t i = 0; i < kFirstAttentionMask; ++i) {
    const TensorType& type = node.input(i).type();
    types.push_back(type.with_shape(
        {node.inputs.back().shape()[0], type.shape[1], type.shape[2], type.shape[3]}));
  }
  return types;
}

Values attention_gradient(Builder& b, const Node& node, const Values& grads,
                          const std::vector<bool>& /*is_wanted*/) {
  Values inputs = node.inputs;
  inputs.insert(inputs.end(), {node.output(0), node.output(1), grads[0]});
  Values gradients = b.op("AttentionGrad", inputs, node.attrs).node->outputs();
  for (size_t i = 0; i < kFirstAttentionMask; ++i) {
    gradients[i] = unbroadcast(b, gradients[i], node.input(i));
  }
  gradients.resize(node.inputs.size());
  return gradients;
}

Value swap_time_and_heads(Builder& b, const Value& x) { return b.transpose(x, {0, 2, 1, 3}); }

/// `x` times the factors that dropout draws for `scores`.
Value with_dropout(Builder& b, const Value& x, const Value& scores, const Values& inputs,
                   const Attrs& settings) {
  if (!settings.has("rate")) return x;
  const size_t state = end_of_masks(settings);
  const Value kept =
      b.op("DropoutMask", {inputs[state], scores}, Attrs(settings).set({"dtype", x.dtype()}));
  return b.mul(x, b.where(inputs[state + 1], kept, 1));
}

Values attention_composite(Builder& b, const Values& x, const Attrs& settings) {
  const Value scores = attention_scores(b, x, settings);
  const Value weights = with_dropout(b, scores, scores, x, settings);
  return {swap_time_and_heads(b, b.batch_matmul(weights, swap_time_and_heads(b, x[2])))};
}

Values attention_gradient_composite(Builder& b, const Values& x, const Attrs& settings) {
  const Value scores = attention_scores(b, x, settings);
  const Value weights = with_dropout(b, scores, scores, x, settings);
  const Value grad = swap_time_and_heads(b, x.back());
  const Value of_weights = b.batch_matmul(grad, swap_time_and_heads(b, x[2]), false, true);
  const Value of_scores = with_dropout(b, of_weights, scores, x, settings);
  const Value of_products =
      b.op("SoftmaxGrad", {of_scores, b.op("BroadcastLike", {scores, of_scores})}, settings);
  return {swap_time_and_heads(b, b.batch_matmul(of_products, swap_time_and_heads(b, x[1]))),
          swap_time_and_heads(b, b.batch_matmul(of_products, swap_time_and_heads(b, x[0]), true)),
          swap_time_and_heads(b, b.batch_matmul(weights, grad, true))};
}

}  // namespace

Value attention_scores(Builder& b, const Values& inputs, const Attrs& settings) {
  Values operands{b.batch_matmul(swap_time_and_heads(b, inputs[0]),
                                 swap_time_and_heads(b, inputs[1]), false, true)};
  for (size_t i = kFirstAttentionMask; i < end_of_masks(settings); ++i) {
    if (operands.size() == 1) {
      operands.push_back(inputs[i]);
    } else {
      operands[1] = b.mul(operands[1], inputs[i]);
    }
  }
  return b.op("MaskedSoftmax", operands,
              {{"scale", settings.number("scale")}, {"causal", settings.flag("causal")}});
}

void register_attention_ops(OpRegistry& registry) {
  registry.add("Attention", infer_attention)
      .composite(attention_composite)
      .joint_gradient(attention_gradient);
  registry.add("AttentionGrad", infer_attention_gradient).composite(attention_gradient_composite);
}

}  // namespace tenterhook
