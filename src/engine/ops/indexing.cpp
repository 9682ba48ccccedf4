#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

/// `table` with its dimension `axis` replaced by the dimensions of `ids`.
Shape gathered_shape(const Shape& table, const Shape& ids, int axis) {
  return table.slice(0, axis).followed_by(ids).followed_by(table.slice(axis + 1, table.rank()));
}

// With `skips_negative`, a negative id gives zeros.
Types infer_gather(const Node& node) {
  const TensorType& table = node.input(0).type();
  const Shape& ids = checked_input(node, 1, Accepts::kInteger).shape;
  return {table.with_shape(gathered_shape(table.shape, ids, input_axis(node)))};
}

Gradient gather_gradient(Builder& b, const Node& node, const Value& grad, size_t /*input*/) {
  const Value& table = node.input(0);
  const Value& ids = node.input(1);
  const int axis = input_axis(node);
  const Shape row = table.shape().slice(1, table.rank());
  if (axis != 0 || !row.is_known()) {
    return b.op("ScatterAddLike", {grad, ids, table}, {{"axis", axis}});
  }
  return {b.reshape(grad, Shape{kUnknown}.followed_by(row)), b.reshape(ids, {kUnknown})};
}

// The reverse of a gather: adds the slices of the first input into zeros of shape `shape`,
// passing over negative ids.
Types infer_scatter_add(const Node& node) {
  const TensorType& slices = checked_input(node, 0, Accepts::kFloat);
  const Shape& ids = checked_input(node, 1, Accepts::kInteger).shape;
  const Shape shape = node.attrs.shape("shape");
  const int axis = checked_axis(node, node.attrs.integer("axis"), shape.rank());
  merge_shapes(node, slices.shape, gathered_shape(shape, ids, axis));
  return {slices.with_shape(shape)};
}

Gradient scatter_add_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  if (input != 0) return {};
  return b.op("Gather", {grad, node.input(1)},
              {{"axis", node.attrs.integer("axis")}, {"skips_negative", true}});
}

Value lower_scatter_add_like(Builder& b, const Node& node) {
  return b.op("ScatterAdd", {node.input(0), node.input(1)},
              {{"axis", node.attrs.integer("axis")}, {"shape", node.types[0].shape}});
}

// Takes (rows, ids) and gives (sums, distinct ids) of the same lengths, in order of first
// appearance and without negative ids. The places left over hold zeros and the id -1.
Types infer_sum_repeated_rows(const Node& node) {
  const TensorType& rows = checked_input(node, 0, Accepts::kFloat);
  const TensorType& ids = checked_input(node, 1, Accepts::kInteger);
  checked_axis(node, 0, rows.shape.rank());
  return {rows, {DType::kInt64, merge_shapes(node, ids.shape, {rows.shape[0]})}};
}

// An id outside the depth gives a row of zeros.
Types infer_one_hot(const Node& node) {
  const Shape& ids = checked_input(node, 0, Accepts::kInteger).shape;
  const int64_t depth = node.attrs.integer("depth");
  const DType dtype = node.attrs.dtype("dtype");
  require(depth > 0 && dtype != DType::kString, "OneHot needs a positive depth and a number type.");
  return {{dtype, ids.followed_by({depth})}};
}

}  // namespace

void register_indexing_ops(OpRegistry& registry) {
  registry.add("Gather", infer_gather).gradient(gather_gradient);
  registry.add("ScatterAdd", infer_scatter_add);
  registry.add("ScatterAddLike", like_last_input)
      .lowering(lower_scatter_add_like)
      .gradient(scatter_add_gradient);
  registry.add("SumRepeatedRows", infer_sum_repeated_rows);
  registry.add("OneHot", infer_one_hot);
}

}  // namespace tenterhook
