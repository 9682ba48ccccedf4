#include "export/format_rules.h"
#include "ops/categorical.h"
#include "ops/rules.h"

// For operator set 17, and set 2 of ai.onnx.ml.

namespace tenterhook::onnx_rules {
namespace {

Setting axis_of(const Node& node) { return {"axis", int64_t{input_axis(node)}}; }

std::string as_int32(GraphWriter& w, const std::string& x) {
  return w.op("Cast", {x}, {{"to", DType::kInt32}});
}

/// `first`, then the axes from `from` up to `to`, then `last`.
std::string permuted(GraphWriter& w, const std::string& x, Integers first, int64_t from, int64_t to,
                     const Integers& last = {}) {
  for (int64_t axis = from; axis < to; ++axis) first.push_back(axis);
  first.insert(first.end(), last.begin(), last.end());
  return w.op("Transpose", {x}, {{"perm", first}});
}

// ONNX Runtime fuses a MatMul with a transpose or a scale beside it, into a kernel that it lacks
// for float64. It leaves an Einsum alone.
std::string product_equation(const Node& node) {
  const auto stack = [](int rank) { return std::string("abcdef").substr(Shape::kMaxRank - rank); };
  return text(stack(node.input(0).rank()), node.attrs.flag("transpose_a") ? "ki," : "ik,",
              stack(node.input(1).rank()), node.attrs.flag("transpose_b") ? "jk->" : "kj->",
              stack(node.types[0].shape.rank()), "ij");
}

}  // namespace

Strings arg_extremum(GraphWriter& w, const Node& node, const Strings& in) {
  return {as_int32(w, w.op(node.op.name, in, {axis_of(node), {"keepdims", false}}))};
}

Strings broadcast(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op("Expand",
               {in[0], in.size() > 1 ? w.op("Shape", {in[1]}) : w.indices(target_shape(node))})};
}

Strings cast(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op("Cast", in, {{"to", node.types[0].dtype}})};
}

Strings concat(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op("Concat", in, {axis_of(node)})};
}

Strings cumulative_sum(GraphWriter& w, const Node& node, const Strings& in) {
  return {
      w.op("CumSum", {in[0], w.index(input_axis(node))},
           {{"exclusive", node.attrs.flag("exclusive")}, {"reverse", node.attrs.flag("reverse")}})};
}

Strings gather(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op("Gather", in, {axis_of(node)})};
}

Strings look_up(GraphWriter& w, const Node& node, const Strings& in) {
  if (node.attrs.integer("hash_buckets") > 0) return refuse_hash(w, node, in);
  const bool is_text = node.input(0).dtype() == DType::kString;
  Strings words{is_text ? "" : "-1"};
  Integers ids{kAbsentId};
  int64_t id = 0;
  for (const std::string& word : *node.attrs.tensor("vocabulary").type().dictionary) {
    if (word != words[0]) {
      words.push_back(word);
      ids.push_back(id);
    }
    ++id;
  }
  const std::string keys = is_text ? in[0] : w.op("Cast", in, {{"to", DType::kString}});
  return {as_int32(w, w.op("LabelEncoder", {keys},
                           {{"keys_strings", words},
                            {"values_int64s", ids},
                            {"default_int64", node.attrs.integer("default_id")}}))};
}

Strings pad(GraphWriter& w, const Node& node, const Strings& in) {
  Integers margins = along_axis(node, node.attrs.integer("before"), 0);
  const Integers after = along_axis(node, node.attrs.integer("after"), 0);
  margins.insert(margins.end(), after.begin(), after.end());
  const Tensor filler = Tensor::scalar(node.input(0).dtype(), node.attrs.number("value"));
  return {w.op("Pad", {in[0], w.indices(margins), w.constant(filler)})};
}

Strings product(GraphWriter& w, const Node& node, const Strings& in) {
  if (node.types[0].dtype == DType::kFloat64)
    return {w.op("Einsum", in, {{"equation", product_equation(node)}})};
  Strings factors = in;
  for (const size_t i : {0, 1}) {
    const int64_t rank = node.input(i).rank();
    if (node.attrs.flag(i == 0 ? "transpose_a" : "transpose_b")) {
      factors[i] = permuted(w, in[i], {}, 0, rank - 2, {rank - 1, rank - 2});
    }
  }
  return {w.op("MatMul", factors)};
}

Rule reduction(const char* type) {
  return [type](GraphWriter& w, const Node& node, const Strings& in) {
    const Integers& axes = node.attrs.integers("axes");
    Strings inputs = in;
    Settings settings{{"keepdims", node.attrs.flag("keep_dims")}};
    if (node.op.name == "Sum") {
      inputs.push_back(w.indices(axes));
    } else {
      settings.push_back({"axes", axes});
    }
    return w.emit(type, inputs, settings, 1);
  };
}

Strings refuse_hash(GraphWriter& /*w*/, const Node& node, const Strings& /*in*/) {
  fail(ErrorCode::kUnavailable, "Can't export the op ", node.op.name, ", at `", node.name,
       "`, to ONNX, which has no hashes.");
}

Strings reshape(GraphWriter& w, const Node& node, const Strings& in) {
  if (!takes_shape_of_input(node)) return {w.op("Reshape", {in[0], w.indices(target_shape(node))})};
  return {w.op("Reshape", {in[0], w.op("Shape", {in[1]})}, {{"allowzero", true}})};
}

Strings slice(GraphWriter& w, const Node& node, const Strings& in) {
  const int64_t begin = node.attrs.integer("begin");
  return {w.op("Slice", {in[0], w.indices({begin}), w.indices({begin + node.attrs.integer("size")}),
                         w.indices({input_axis(node)})})};
}

Strings tile(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op("Tile", {in[0], w.indices(along_axis(node, node.attrs.integer("times"), 1))})};
}

Strings top_k(GraphWriter& w, const Node& node, const Strings& in) {
  Builder& b = w.builder();
  const Strings found = w.emit(
      "TopK", {in[0], w.write({b.expand_dims(ranked_count(b, node, DType::kInt64), 0)})[0]}, {}, 2);
  return {found[0], as_int32(w, found[1])};
}

Strings transpose(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op("Transpose", in, {{"perm", node.attrs.integers("order")}})};
}

Strings zeros_of_shape(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op("Expand", {w.constant(Tensor::scalar(node.types[0].dtype, 0)),
                          w.op("Cast", in, {{"to", DType::kInt64}})})};
}

// ONNX has the channels first, and a kernel's filters before those.
Strings window(GraphWriter& w, const Node& node, const Strings& in) {
  const int64_t rank = node.input(0).rank();
  Strings inputs{permuted(w, in[0], {0, rank - 1}, 1, rank - 1)};
  Settings settings{{"strides", node.attrs.integers("strides")}};
  if (in.size() > 1) {
    inputs.push_back(permuted(w, in[1], {rank - 1, rank - 2}, 0, rank - 2));
  } else {
    settings.push_back({"kernel_shape", node.attrs.integers("sizes")});
  }
  return {permuted(w, w.op(node.op.name, inputs, settings), {0}, 2, rank, {1})};
}

}  // namespace tenterhook::onnx_rules
