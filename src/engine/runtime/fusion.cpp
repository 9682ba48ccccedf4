#include <algorithm>
#include <unordered_map>

#include "runtime/passes.h"

namespace tenterhook {
namespace {

constexpr size_t kMaxChainLength = 16;

/// Knows which values of a step have exactly one reader.
class Readers {
 public:
  explicit Readers(const Values& step_roots) {
    for (const Value& root : step_roots) reader_[root] = nullptr;
    for (const Node* node : dependencies(step_roots)) {
      for (const Value& input : node->inputs) {
        const auto [entry, first] = reader_.emplace(input, node);
        if (!first) entry->second = nullptr;
      }
    }
  }

  bool is_only_reader(const Node& node, size_t input) const {
    const auto entry = reader_.find(node.input(input));
    return entry != reader_.end() && entry->second == &node;
  }

 private:
  std::unordered_map<Value, const Node*, ValueHash> reader_;
};

/// Tries to absorb the element-wise `node` into the producer of its input number `side`.
using Absorber = Value (*)(Builder& b, const Node& node, const Values& inputs, size_t side);

/// The op that is `value`'s with a bias or an epilogue, or null.
const char* fused_form(const Value& value) {
  if (value.is("MatMul") || value.is("FusedMatMul")) return "FusedMatMul";
  return value.is("Conv") || value.is("FusedConv") ? "FusedConv" : nullptr;
}

// Only a window's maximum gets a gradient, so the ReLU's can be applied to the pooled values.
Value absorb_into_pooling(Builder& b, const Node& node, const Values& inputs, size_t side) {
  if (node.op.name != "ReluGrad" || side != 0 || !inputs[0].is("MaxPoolGrad")) return {};
  const Node& pooling = *inputs[0].node;
  if (pooling.input(1) != inputs[1]) return {};
  const Value gated = b.op("ReluGrad", {pooling.input(0), pooling.input(2)});
  return b.op("MaxPoolGrad", {gated, pooling.input(1), pooling.input(2)}, pooling.attrs);
}

Value absorb_into_product(Builder& b, const Node& node, const Values& inputs, size_t side) {
  const Node& product = *inputs[side].node;
  const char* fused = fused_form(inputs[side]);
  if (fused == nullptr) return absorb_into_pooling(b, node, inputs, side);
  if (product.attrs.has("epilogue")) return {};
  Values operands = product.inputs;
  Attrs attrs = product.attrs;
  if (inputs.size() == 1) return b.op(fused, operands, attrs.set({"epilogue", node.op.name}));

  const Shape& shape = node.types[0].shape;
  const Shape& other = inputs[1 - side].shape();
  operands.push_back(inputs[1 - side]);
  const bool is_row =
      other.elements() == shape.back() && other.rank() > 0 && other.back() == shape.back();
  if (node.op.name == "Add" && is_row && !attrs.flag("bias")) {
    return b.op(fused, operands, attrs.set({"bias", 1}));
  }
  if (side != 0 || other != shape) return {};
  return b.op(fused, operands, attrs.set({"epilogue", node.op.name}));
}

bool needs_no_stretching(const Node& node) {
  return std::all_of(node.inputs.begin(), node.inputs.end(), [&node](const Value& input) {
    return input.shape() == node.types[0].shape || input.shape().elements() == 1;
  });
}

Value absorb_into_chain(Builder& b, const Node& node, const Values& inputs, size_t side) {
  const Node& previous = *inputs[side].node;
  if (!needs_no_stretching(node)) return {};
  Strings ops;
  Integers sides;
  if (previous.op.name == "ElementwiseChain") {
    ops = previous.attrs.strings("ops");
    sides = previous.attrs.integers("sides");
  } else if (previous.op.kind == OpKind::kElementwise && needs_no_stretching(previous)) {
    ops = {previous.op.name};
    sides = {previous.inputs.size() == 1 ? 0 : 1};
  }
  if (ops.empty() || ops.size() == kMaxChainLength) return {};

  Values operands = previous.inputs;
  if (inputs.size() == 2) operands.push_back(inputs[1 - side]);
  ops.push_back(node.op.name);
  sides.push_back(inputs.size() == 1 ? 0 : static_cast<int64_t>(side) + 1);
  return b.op("ElementwiseChain", operands, {{"ops", ops}, {"sides", sides}});
}

Values absorb_all(const Values& roots, size_t step_roots, const OpRegistry& registry,
                  Absorber absorb) {
  const Readers readers({roots.begin(), roots.begin() + static_cast<ptrdiff_t>(step_roots)});
  Builder builder(registry);
  return rewrite(roots, builder, [&](const Node& node, const Values& inputs) -> Values {
    if (node.op.kind != OpKind::kElementwise || !is_float(node.types[0].dtype)) return {};
    for (size_t side = 0; side < inputs.size(); ++side) {
      if (!readers.is_only_reader(node, side) || !(inputs[side].type() == node.types[0])) continue;
      if (Value fused = absorb(builder, node, inputs, side)) return {fused};
    }
    return {};
  });
}

}  // namespace

Values fuse(const Values& roots, size_t step_roots, const OpRegistry& registry) {
  const Values products = absorb_all(roots, step_roots, registry, absorb_into_product);
  return absorb_all(products, step_roots, registry, absorb_into_chain);
}

}  // namespace tenterhook
