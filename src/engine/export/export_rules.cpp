#include "export/export_rules.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "export/expansions.h"
#include "export/format_rules.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

using ExpansionRule = Values (*)(Builder& b, const Node& node);
using Formula = Value (*)(Builder& b, const Value& x);

Rule by(ExpansionRule expand) {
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

Registry<ExportRule> make_rules() {
  using B = Builder&;
  using V = const Value&;
  using N = const Node&;
  namespace x = expansions;
  constexpr double kRootOfHalf = 0.7071067811865476;
  const ExportRule reshape{tf_rules::reshape, onnx_rules::reshape};
  const ExportRule broadcast{tf_rules::broadcast, onnx_rules::broadcast};
  const ExportRule product{tf_rules::product, onnx_rules::product};
  Registry<ExportRule> rules;
  rules["Abs"] = same("Abs");
  rules["Add"] = {tf("AddV2"), onnx("Add")};
  rules["All"] = on_numbers({});
  rules["Any"] = on_numbers({});
  rules["ArgMax"] = on_numbers({tf_rules::arg_extremum, onnx_rules::arg_extremum});
  rules["ArgMin"] = on_numbers({tf_rules::arg_extremum, onnx_rules::arg_extremum});
  rules["Attention"] = both(by(x::composite));
  rules["AveragePool"] = window(tf_rules::pool);
  rules["BatchMatMul"] = product;
  rules["BatchNorm"] = both(by(x::composite));
  rules["BroadcastLike"] = broadcast;
  rules["BroadcastTo"] = broadcast;
  rules["Bucketize"] = both(by(x::bucketize));
  rules["Cast"] = either([](N node) { return node.input(0).dtype() == node.types[0].dtype; },
                         both(pass_on), {tf_rules::cast, onnx_rules::cast});
  rules["Ceil"] = same("Ceil");
  rules["Concat"] = either([](N node) { return node.inputs.size() == 1; }, both(pass_on),
                           {tf_rules::concat, onnx_rules::concat});
  rules["Cond"] = both(by(x::cond));
  rules["Constant"] = both([](GraphWriter& w, N node, const Strings&) {
    const Tensor& value = node.attrs.tensor("value");
    return Strings{node.attrs.flag("is_weight") ? w.weight(node.name, value) : w.constant(value)};
  });
  rules["Conv"] = window(tf_rules::convolution);
  rules["ConvInputGrad"] = both(by(x::conv_input_gradient));
  rules["Cos"] = same("Cos");
  rules["CountIds"] = both(by(x::count_ids));
  rules["Cross"] = {tf_rules::cross, onnx_rules::refuse_hash};
  rules["CumSum"] = {tf_rules::cumulative_sum, onnx_rules::cumulative_sum};
  rules["CustomGradient"] = both(pass_on);
  rules["Derivative"] = both(pass_on);
  rules["Div"] = {tf("RealDiv"), onnx("Div")};
  rules["Elu"] = same("Elu");
  rules["Equal"] = same("Equal");
  rules["Erf"] = same("Erf");
  rules["Exp"] = same("Exp");
  rules["ExpandDims"] = reshape;
  rules["Expm1"] = {tf("Expm1"), by(x::precise_near_zero)};
  rules["Floor"] = same("Floor");
  rules["FloorDiv"] = {tf("FloorDiv"), by(x::floor_div)};
  rules["FloorMod"] = {tf("FloorMod"), by([](B b, N node) {
                         const Value whole = b.mul(x::floor_div(b, node)[0], node.input(1));
                         return Values{b.sub(node.input(0), whole)};
                       })};
  rules["ForestLogits"] = both(by(x::forest_logits));
  rules["Gather"] = either([](N node) { return node.attrs.flag("skips_negative"); },
                           both(by(x::gather_or_zeros)), {tf_rules::gather, onnx_rules::gather});
  rules["Gelu"] = both(by([](B b, V v) {
    return b.mul(b.mul(v, 0.5), b.add(b.op("Erf", {b.mul(v, +kRootOfHalf)}), 1));
  }));
  rules["Identity"] = both(pass_on);
  rules["IsFinite"] = both(by([](B b, V v) {
    return b.less(b.op("Abs", {as_float(b, v)}), std::numeric_limits<double>::infinity());
  }));
  rules["IsNan"] = both(by([](B b, V v) { return b.binary("NotEqual", v, v); }));
  rules["LayerNorm"] = both(by(x::composite));
  rules["Less"] = on_numbers(same("Less"));
  rules["LessEqual"] = on_numbers({tf("LessEqual"), onnx("LessOrEqual")});
  rules["Log"] = same("Log");
  rules["Log1p"] = {tf("Log1p"), by(x::precise_near_zero)};
  rules["LogSoftmax"] = same("LogSoftmax");
  rules["LogicalAnd"] = {tf("LogicalAnd"), onnx("And")};
  // TensorFlow's optimizer turns the LogicalNot of a Less into a GreaterEqual, which differs for
  // NaN.
  rules["LogicalNot"] = {by([](B b, V v) { return b.binary("Equal", v, 0); }), onnx("Not")};
  rules["LogicalOr"] = {tf("LogicalOr"), onnx("Or")};
  rules["LookUp"] = {tf_rules::look_up, onnx_rules::look_up};
  rules["MaskedSoftmax"] = both(by(x::masked_softmax));
  rules["MatMul"] = product;
  rules["Max"] = reduction("Max", "ReduceMax");
  rules["MaxPool"] = window(tf_rules::pool);
  rules["Maximum"] = {tf("Maximum"), onnx("Max")};
  rules["Mean"] = reduction("Mean", "ReduceMean");
  rules["MergeLeadingDims"] = reshape;
  rules["Min"] = reduction("Min", "ReduceMin");
  rules["Minimum"] = {tf("Minimum"), onnx("Min")};
  rules["Mul"] = same("Mul");
  rules["Neg"] = same("Neg");
  rules["NotEqual"] = both(
      by([](B b, N node) { return Values{b.op("LogicalNot", {b.op("Equal", node.inputs)})}; }));
  rules["OneHot"] = both(by(x::one_hot));
  rules["Pad"] = {tf_rules::pad, onnx_rules::pad};
  rules["Pow"] = same("Pow");
  rules["Prod"] = reduction("Prod", "ReduceProd");
  // So that the refusal names the op that draws from it.
  rules["RandomState"] = both([](GraphWriter&, N, const Strings&) { return Strings(1); });
  rules["Recurrent"] = both(by(x::composite));
  rules["Relu"] = same("Relu");
  rules["Relu6"] = both(by([](B b, V v) { return b.binary("Minimum", b.op("Relu", {v}), 6); }));
  rules["Reshape"] = reshape;
  rules["ReshapeLike"] = reshape;
  rules["ReshapeRest"] = reshape;
  rules["Round"] = same("Round");
  rules["Rsqrt"] = {tf("Rsqrt"), by([](B b, V v) { return b.div(1, b.op("Sqrt", {v})); })};
  rules["Scan"] = both(by(x::scan));
  rules["Selu"] = same("Selu");
  // ONNX Runtime fuses a sigmoid times its input into a kernel that it lacks for float64.
  rules["Sigmoid"] =
      either([](N node) { return node.types[0].dtype == DType::kFloat64; },
             {tf("Sigmoid"),
              by([](B b, V v) { return b.div(1, b.add(b.op("Exp", {b.op("Neg", {v})}), 1)); })},
             same("Sigmoid"));
  rules["Sign"] = same("Sign");
  rules["Sin"] = same("Sin");
  rules["Size"] = both(by([](B b, N node) {
    const Value ones = b.op("BroadcastLike", {b.scalar(DType::kInt32, 1), node.input(0)});
    const Value counts = b.reduce("Sum", ones, node.attrs.integers("axes"));
    return Values{b.cast(b.reduce_all("Max", counts), node.types[0].dtype)};
  }));
  rules["Slice"] = {tf_rules::slice, onnx_rules::slice};
  rules["Softmax"] = same("Softmax");
  rules["Softplus"] = same("Softplus");
  rules["Sqrt"] = same("Sqrt");
  rules["Square"] = both(by([](B b, V v) { return b.mul(v, v); }));
  rules["Squeeze"] = reshape;
  rules["StopGradient"] = both(pass_on);
  rules["Sub"] = same("Sub");
  rules["Sum"] = reduction("Sum", "ReduceSum");
  rules["Summary"] = both(pass_on);
  rules["Swish"] = both(by([](B b, V v) { return b.mul(v, b.op("Sigmoid", {v})); }));
  rules["Tan"] = same("Tan");
  rules["Tanh"] = same("Tanh");
  rules["Tile"] = {tf_rules::tile, onnx_rules::tile};
  rules["TopK"] = {tf_rules::top_k, onnx_rules::top_k};
  rules["Transpose"] = {tf_rules::transpose, onnx_rules::transpose};
  rules["Where"] = on_numbers({tf("SelectV2"), onnx("Where")});
  rules["ZerosOfShape"] = {tf_rules::zeros_of_shape, onnx_rules::zeros_of_shape};
  return rules;
}

}  // namespace

ExportRule::ExportRule(Rule for_saved_model, Rule for_onnx)
    : saved_model(std::move(for_saved_model)), onnx(std::move(for_onnx)) {}

TENTERHOOK_DEFINE_COPIES(ExportRule);

const Registry<ExportRule>& export_rules() {
  static const Registry<ExportRule> rules = make_rules();
  return rules;
}

Integers target_shape(const Node& node) {
  const Shape& shape = node.types[0].shape;
  require(std::count(shape.begin(), shape.end(), kUnknown) <= 1, "Can't export the op ",
          node.op.name, ", at `", node.name, "`, whose result has the shape ", shape, ".");
  return shape.to_vector();
}

bool takes_shape_of_input(const Node& node) {
  const Shape& shape = node.types[0].shape;
  return node.op.name == "ReshapeLike" && std::count(shape.begin(), shape.end(), kUnknown) > 1;
}

Value ranked_count(Builder& b, const Node& node, DType dtype) {
  const int64_t count = node.types[0].shape.back();
  if (count != kUnknown) return b.scalar(dtype, static_cast<double>(count));
  return b.op("Size", {node.input(0)}, {{"axes", -1}, {"dtype", dtype}});
}

Integers along_axis(const Node& node, int64_t own, int64_t others) {
  Integers values(node.input(0).rank(), others);
  values[input_axis(node)] = own;
  return values;
}

}  // namespace tenterhook
