#include <numeric>

#include "export/expansions.h"
#include "export/format_rules.h"
#include "ops/categorical.h"
#include "ops/rules.h"

namespace tenterhook::tf_rules {
namespace {

constexpr DType kInt64 = DType::kInt64;

Setting type_of(const Node& node) { return {"T", node.input(0).dtype()}; }

std::string cast_to(GraphWriter& w, const std::string& x, DType from, DType to) {
  return w.op("Cast", {x}, {{"SrcT", from}, {"DstT", to}});
}

/// For the batch, the positions and the channels.
Integers with_ones(Integers values) {
  values.insert(values.begin(), 1);
  values.push_back(1);
  return values;
}

Settings window_settings(const Node& node) {
  return {type_of(node),
          {"strides", with_ones(node.attrs.integers("strides"))},
          {"padding", std::string("VALID")}};
}

/// A value of ours for a tensor that has been written.
Value standing_for(GraphWriter& w, const std::string& name, DType dtype, const Shape& shape) {
  Value value = w.builder().source("Placeholder", {dtype, shape}, name);
  w.give(value, name);
  return value;
}

/// The position of each of the strings `keys` among `words`, or else -1.
std::string find_in_table(GraphWriter& w, const std::string& keys, const Strings& words) {
  const Settings types{{"Tin", DType::kString}, {"Tout", kInt64}};
  const std::string table = w.op("HashTableV2", {},
                                 {{"key_dtype", DType::kString},
                                  {"value_dtype", kInt64},
                                  {"shared_name", text("vocabulary_", w.initializers.size())}});
  const Tensor ids({kInt64, {static_cast<int64_t>(words.size())}});
  std::iota(ids.data<int64_t>(), ids.data<int64_t>() + ids.elements(), 0);
  const Strings inputs{table, w.constant(Tensor::from_strings(words)), w.constant(ids)};
  w.initializers.push_back("^" + w.emit("LookupTableImportV2", inputs, types, 0).front());
  return w.op("LookupTableFindV2", {table, keys, w.constant(Tensor::scalar(kInt64, -1))}, types);
}

}  // namespace

Strings arg_extremum(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op(node.op.name, {in[0], w.index(input_axis(node))},
               {type_of(node), {"output_type", DType::kInt32}})};
}

Strings broadcast(GraphWriter& w, const Node& node, const Strings& in) {
  std::string shape;
  if (in.size() > 1) {
    shape = w.op("Shape", {in[1]}, {{"T", node.input(1).dtype()}});
  } else {
    shape = w.indices(target_shape(node));
  }
  return {w.op("BroadcastTo", {in[0], shape}, {type_of(node)})};
}

Strings cast(GraphWriter& w, const Node& node, const Strings& in) {
  return {cast_to(w, in[0], node.input(0).dtype(), node.types[0].dtype)};
}

Strings concat(GraphWriter& w, const Node& node, const Strings& in) {
  Strings inputs = in;
  inputs.push_back(w.index(input_axis(node)));
  return {w.op("ConcatV2", inputs, {type_of(node), {"N", static_cast<int64_t>(in.size())}})};
}

Strings convolution(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op(node.input(0).rank() == 4 ? "Conv2D" : "Conv3D", in, window_settings(node))};
}

// Given dense inputs, SparseCross makes every combination, in our order.
Strings cross(GraphWriter& w, const Node& node, const Strings& in) {
  Strings inputs = in;
  std::vector<DType> types;
  for (size_t i = 0; i < in.size(); ++i) {
    const DType dtype = node.input(i).dtype();
    types.push_back(dtype == DType::kString ? dtype : kInt64);
    if (types.back() != dtype) inputs[i] = cast_to(w, in[i], dtype, kInt64);
  }
  const Settings settings{{"N", int64_t{0}},
                          {"hashed_output", true},
                          {"num_buckets", node.attrs.integer("hash_buckets")},
                          {"hash_key", node.attrs.integer("hash_key")},
                          {"sparse_types", std::vector<DType>()},
                          {"dense_types", types},
                          {"out_type", kInt64},
                          {"internal_type", kInt64}};
  Builder& b = w.builder();
  const Value all =
      standing_for(w, w.emit("SparseCross", inputs, settings, 3)[1], kInt64, {kUnknown});
  const Value ids = b.reshape(b.cast(all, DType::kInt32), node.types[0].shape);
  return w.write({b.where(expansions::cross_is_present(b, node), ids, kAbsentId)});
}

Strings cumulative_sum(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op("Cumsum", {in[0], w.index(input_axis(node))},
               {type_of(node),
                {"exclusive", node.attrs.flag("exclusive")},
                {"reverse", node.attrs.flag("reverse")}})};
}

Strings gather(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op("GatherV2", {in[0], in[1], w.index(input_axis(node))},
               {{"Tparams", node.input(0).dtype()},
                {"Tindices", node.input(1).dtype()},
                {"Taxis", DType::kInt32}})};
}

Strings look_up(GraphWriter& w, const Node& node, const Strings& in) {
  Builder& b = w.builder();
  const Shape& shape = node.types[0].shape;
  const bool is_text = node.input(0).dtype() == DType::kString;
  const std::string keys = is_text ? in[0] : w.op("AsString", in, {type_of(node)});
  const Strings& words = *node.attrs.tensor("vocabulary").type().dictionary;
  const int64_t buckets = node.attrs.integer("hash_buckets");
  const Value unlisted =
      buckets == 0
          ? b.scalar(kInt64, static_cast<double>(node.attrs.integer("default_id")))
          : b.add(
                standing_for(w, w.op("StringToHashBucketFast", {keys}, {{"num_buckets", buckets}}),
                             kInt64, shape),
                static_cast<double>(words.size()));
  Value ids = unlisted;
  if (!words.empty()) {
    const Value listed = standing_for(w, find_in_table(w, keys, words), kInt64, shape);
    ids = b.where(b.less(listed, 0), unlisted, listed);
  }
  const std::string absent = w.constant(Tensor::from_strings({is_text ? "" : "-1"}));
  const Value is_absent =
      standing_for(w, w.op("Equal", {keys, absent}, {{"T", DType::kString}}), DType::kBool, shape);
  return w.write({b.cast(b.where(is_absent, kAbsentId, ids), DType::kInt32)});
}

Strings pad(GraphWriter& w, const Node& node, const Strings& in) {
  const int64_t rank = node.input(0).rank();
  const int64_t axis = input_axis(node);
  Integers margins(2 * rank);
  margins[2 * axis] = node.attrs.integer("before");
  margins[2 * axis + 1] = node.attrs.integer("after");
  const Tensor filler = Tensor::scalar(node.input(0).dtype(), node.attrs.number("value"));
  return {
      w.op("PadV2", {in[0], w.indices(margins, {rank, 2}), w.constant(filler)}, {type_of(node)})};
}

Strings pool(GraphWriter& w, const Node& node, const Strings& in) {
  Settings settings = window_settings(node);
  settings.push_back({"ksize", with_ones(node.attrs.integers("sizes"))});
  return {w.op(text(node.op.name == "MaxPool" ? "MaxPool" : "AvgPool",
                    node.input(0).rank() == 5 ? "3D" : ""),
               in, settings)};
}

Strings product(GraphWriter& w, const Node& node, const Strings& in) {
  const bool is_plain = node.types[0].shape.rank() == 2;
  return {w.op(is_plain ? "MatMul" : "BatchMatMulV2", in,
               {type_of(node),
                {is_plain ? "transpose_a" : "adj_x", node.attrs.flag("transpose_a")},
                {is_plain ? "transpose_b" : "adj_y", node.attrs.flag("transpose_b")}})};
}

Rule reduction(const char* type) {
  return [type](GraphWriter& w, const Node& node, const Strings& in) {
    return w.emit(type, {in[0], w.indices(node.attrs.integers("axes"))},
                  {type_of(node), {"keep_dims", node.attrs.flag("keep_dims")}}, 1);
  };
}

Strings reshape(GraphWriter& w, const Node& node, const Strings& in) {
  const std::string shape = takes_shape_of_input(node)
                                ? w.op("Shape", {in[1]}, {{"T", node.input(1).dtype()}})
                                : w.indices(target_shape(node));
  return {w.op("Reshape", {in[0], shape}, {type_of(node)})};
}

Strings slice(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op("Slice",
               {in[0], w.indices(along_axis(node, node.attrs.integer("begin"), 0)),
                w.indices(along_axis(node, node.attrs.integer("size"), -1))},
               {type_of(node), {"Index", DType::kInt32}})};
}

Strings tile(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op("Tile", {in[0], w.indices(along_axis(node, node.attrs.integer("times"), 1))},
               {type_of(node)})};
}

Strings top_k(GraphWriter& w, const Node& node, const Strings& in) {
  return w.emit("TopKV2", {in[0], w.write({ranked_count(w.builder(), node, DType::kInt32)})[0]},
                {type_of(node)}, 2);
}

Strings zeros_of_shape(GraphWriter& w, const Node& node, const Strings& in) {
  const DType dtype = node.types[0].dtype;
  return {w.op("Fill",
               {cast_to(w, in[0], node.input(0).dtype(), DType::kInt32),
                w.constant(Tensor::scalar(dtype, 0))},
               {{"T", dtype}})};
}

Strings transpose(GraphWriter& w, const Node& node, const Strings& in) {
  return {w.op("Transpose", {in[0], w.indices(node.attrs.integers("order"))}, {type_of(node)})};
}

}  // namespace tenterhook::tf_rules
