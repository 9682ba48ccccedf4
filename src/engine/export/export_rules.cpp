#include "export/export_rules.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "export/expansions.h"
#include "export/format_rules.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

using Expansion = Values (*)(Builder& b, const Node& node);
using Formula = Value (*)(Builder& b, const Value& x);

Rule by(Expansion expand) {
  return [expand](GraphWriter& w, const Node& node, const Strings& /*in*/) {
    return w.write(expand(w.builder(), node));
  };
}

Rule by(Formula formula) {
  return [formula](GraphWriter& w, const Node& node, const Strings& /*in*/) {
    return w.write({formula(w.builder(), node.input(0))});
  };
}

ExportRule both(const Rule& rule) { return {rule, rule}; }

/// Takes `first` for the nodes that it suits, and otherwise `rest`.
ExportRule either(bool (*suits)(const Node&), const ExportRule& first, const ExportRule& rest) {
  const auto choose = [suits](const Rule& one, const Rule& other) -> Rule {
    return [=](GraphWriter& w, const Node& node, const Strings& in) {
      return (suits(node) ? one : other)(w, node, in);
    };
  };
  return {choose(first.saved_model, rest.saved_model), choose(first.onnx, rest.onnx)};
}

Rule tf(const char* type) {
  return [type](GraphWriter& w, const Node& node, const Strings& in) {
    const DType dtype = node.inputs.back().dtype();
    const bool is_logical = node.op.name.rfind("Logical", 0) == 0;
    return w.emit(type, in, is_logical ? Settings() : Settings{{"T", dtype}}, 1);
  };
}

Rule onnx(const char* type) {
  return [type](GraphWriter& w, const Node& /*node*/, const Strings& in) {
    return w.emit(type, in, {}, 1);
  };
}

ExportRule same(const char* type) { return {tf(type), onnx(type)}; }

Strings pass_on(GraphWriter& /*w*/, const Node& /*node*/, const Strings& in) { return {in[0]}; }

bool takes_flags(const Node& node) { return node.inputs.back().dtype() == DType::kBool; }

/// Runtimes have few kernels for bools.
ExportRule on_numbers(const ExportRule& rule) {
  const auto as_integers = [](Builder& b, const Node& node) {
    Values inputs = node.inputs;
    for (size_t i = node.op.name == "Where" ? 1 : 0; i < inputs.size(); ++i) {
      inputs[i] = b.cast(inputs[i], DType::kInt32);
    }
    const std::string& name = node.op.name;
    const Value result = b.op(name == "Any"   ? "Max"
                              : name == "All" ? "Min"
                                              : name,
                              inputs, node.attrs);
    return Values{b.cast(result, node.types[0].dtype)};
  };
  return either(takes_flags, both(by(as_integers)), rule);
}

ExportRule reduction(const char* tf_type, const char* onnx_type) {
  return either([](const Node& node) { return node.attrs.integers("axes").empty(); }, both(pass_on),
                {tf_rules::reduction(tf_type), onnx_rules::reduction(onnx_type)});
}

ExportRule window(const Rule& saved_model) {
  return either(expansions::is_plain_window, {saved_model, onnx_rules::window},
                both(by(expansions::plain_window)));
}

Value as_float(Builder& b, const Value& x) {
  return is_float(x.dtype()) ? x : b.cast(x, DType::kFloat32);
}

std::map<std::string, ExportRule> make_rules() {
  using B = Builder&;
  using V = const Value&;
  using N = const Node&;
  namespace x = expansions;
  constexpr double kRootOfHalf = 0.7071067811865476;
  const ExportRule reshape{tf_rules::reshape, onnx_rules::reshape};
  const ExportRule broadcast{tf_rules::broadcast, onnx_rules::broadcast};
  const ExportRule product{tf_rules::product, onnx_rules::product};
  return {
      {"Abs", same("Abs")},
      {"Add", {tf("AddV2"), onnx("Add")}},
      {"All", on_numbers({})},
      {"Any", on_numbers({})},
      {"ArgMax", on_numbers({tf_rules::arg_extremum, onnx_rules::arg_extremum})},
      {"ArgMin", on_numbers({tf_rules::arg_extremum, onnx_rules::arg_extremum})},
      {"AveragePool", window(tf_rules::pool)},
      {"BatchMatMul", product},
      {"BatchNorm", both(by(x::normalization))},
      {"BroadcastLike", broadcast},
      {"BroadcastTo", broadcast},
      {"Bucketize", both(by(x::bucketize))},
      {"Cast", either([](N node) { return node.input(0).dtype() == node.types[0].dtype; },
                      both(pass_on), {tf_rules::cast, onnx_rules::cast})},
      {"Ceil", same("Ceil")},
      {"Concat", either([](N node) { return node.inputs.size() == 1; }, both(pass_on),
                        {tf_rules::concat, onnx_rules::concat})},
      {"Constant", both([](GraphWriter& w, N node, const Strings&) {
         return Strings{w.constant(node.attrs.tensor("value"))};
       })},
      {"Conv", window(tf_rules::convolution)},
      {"Cos", same("Cos")},
      {"CountIds", both(by(x::count_ids))},
      {"Cross", {tf_rules::cross, onnx_rules::refuse_hash}},
      {"CumSum", {tf_rules::cumulative_sum, onnx_rules::cumulative_sum}},
      {"Div", {tf("RealDiv"), onnx("Div")}},
      {"Elu", same("Elu")},
      {"Equal", same("Equal")},
      {"Erf", same("Erf")},
      {"Exp", same("Exp")},
      {"ExpandDims", reshape},
      {"Expm1", {tf("Expm1"), by([](B b, V v) { return b.sub(b.op("Exp", {v}), 1); })}},
      {"Floor", same("Floor")},
      {"FloorDiv", {tf("FloorDiv"), by(x::floor_div)}},
      {"FloorMod", {tf("FloorMod"), by([](B b, N node) {
                      const Value whole = b.mul(x::floor_div(b, node)[0], node.input(1));
                      return Values{b.sub(node.input(0), whole)};
                    })}},
      {"ForestLogits", both(by(x::forest_logits))},
      {"Gather", either([](N node) { return node.attrs.flag("skips_negative"); },
                        both(by(x::gather_or_zeros)), {tf_rules::gather, onnx_rules::gather})},
      {"Gelu", both(by([](B b, V v) {
         return b.mul(b.mul(v, 0.5), b.add(b.op("Erf", {b.mul(v, +kRootOfHalf)}), 1));
       }))},
      {"Identity", both(pass_on)},
      {"IsFinite", both(by([](B b, V v) {
         return b.less(b.op("Abs", {as_float(b, v)}), std::numeric_limits<double>::infinity());
       }))},
      {"IsNan", both(by([](B b, V v) { return b.binary("NotEqual", v, v); }))},
      {"LayerNorm", both(by(x::normalization))},
      {"Less", on_numbers(same("Less"))},
      {"LessEqual", on_numbers({tf("LessEqual"), onnx("LessOrEqual")})},
      {"Log", same("Log")},
      {"Log1p", {tf("Log1p"), by([](B b, V v) { return b.op("Log", {b.add(v, 1)}); })}},
      {"LogSoftmax", same("LogSoftmax")},
      {"LogicalAnd", {tf("LogicalAnd"), onnx("And")}},
      {"LogicalNot", {tf("LogicalNot"), onnx("Not")}},
      {"LogicalOr", {tf("LogicalOr"), onnx("Or")}},
      {"LookUp", {tf_rules::look_up, onnx_rules::look_up}},
      {"MaskedSoftmax", both(by(x::masked_softmax))},
      {"MatMul", product},
      {"Max", reduction("Max", "ReduceMax")},
      {"MaxPool", window(tf_rules::pool)},
      {"Maximum", {tf("Maximum"), onnx("Max")}},
      {"Mean", reduction("Mean", "ReduceMean")},
      {"MergeLeadingDims", reshape},
      {"Min", reduction("Min", "ReduceMin")},
      {"Minimum", {tf("Minimum"), onnx("Min")}},
      {"Mul", same("Mul")},
      {"Neg", same("Neg")},
      {"NotEqual", both(by([](B b, N node) {
         return Values{b.op("LogicalNot", {b.op("Equal", node.inputs)})};
       }))},
      {"OneHot", both(by(x::one_hot))},
      {"Pad", {tf_rules::pad, onnx_rules::pad}},
      {"Pow", same("Pow")},
      {"Prod", reduction("Prod", "ReduceProd")},
      // So that the refusal names the op that draws from it.
      {"RandomState", both([](GraphWriter&, N, const Strings&) { return Strings(1); })},
      {"Recurrent", both(by(x::recurrent))},
      {"Relu", same("Relu")},
      {"Relu6", both(by([](B b, V v) { return b.binary("Minimum", b.op("Relu", {v}), 6); }))},
      {"Reshape", reshape},
      {"ReshapeLike", reshape},
      {"ReshapeRest", reshape},
      {"Round", same("Round")},
      {"Rsqrt", {tf("Rsqrt"), by([](B b, V v) { return b.div(1, b.op("Sqrt", {v})); })}},
      {"Selu", same("Selu")},
      {"Sigmoid", same("Sigmoid")},
      {"Sign", same("Sign")},
      {"Sin", same("Sin")},
      {"Size", both(by([](B b, N node) {
         const Value ones = b.op("BroadcastLike", {b.scalar(DType::kInt32, 1), node.input(0)});
         const Value counts = b.reduce("Sum", ones, node.attrs.integers("axes"));
         return Values{b.cast(b.reduce_all("Max", counts), node.types[0].dtype)};
       }))},
      {"Slice", {tf_rules::slice, onnx_rules::slice}},
      {"Softmax", same("Softmax")},
      {"Softplus", same("Softplus")},
      {"Sqrt", same("Sqrt")},
      {"Square", both(by([](B b, V v) { return b.mul(v, v); }))},
      {"Squeeze", reshape},
      {"StopGradient", both(pass_on)},
      {"Sub", same("Sub")},
      {"Sum", reduction("Sum", "ReduceSum")},
      {"Summary", both(pass_on)},
      {"Swish", both(by([](B b, V v) { return b.mul(v, b.op("Sigmoid", {v})); }))},
      {"Tan", same("Tan")},
      {"Tanh", same("Tanh")},
      {"Tile", {tf_rules::tile, onnx_rules::tile}},
      {"TopK", {tf_rules::top_k, onnx_rules::top_k}},
      {"Transpose", {tf_rules::transpose, onnx_rules::transpose}},
      {"Where", on_numbers({tf("SelectV2"), onnx("Where")})},
  };
}

}  // namespace

ExportRule::ExportRule(Rule for_saved_model, Rule for_onnx)
    : saved_model(std::move(for_saved_model)), onnx(std::move(for_onnx)) {}

TENTERHOOK_DEFINE_COPIES(ExportRule);

const std::map<std::string, ExportRule>& export_rules() {
  static const std::map<std::string, ExportRule> rules = make_rules();
  return rules;
}

Integers target_shape(const Node& node) {
  const Shape& shape = node.types[0].shape;
  require(std::count(shape.begin(), shape.end(), kUnknown) <= 1, "Can't export the op ",
          node.op.name, ", at `", node.name, "`, whose result has the shape ", shape, ".");
  return shape.to_vector();
}

Integers along_axis(const Node& node, int64_t own, int64_t others) {
  Integers values(node.input(0).rank(), others);
  values[input_axis(node)] = own;
  return values;
}

}  // namespace tenterhook
