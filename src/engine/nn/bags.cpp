#include "nn/bags.h"

#include <algorithm>
#include <vector>

#include "ops/categorical.h"

namespace tenterhook {
namespace {

/// Up to this width a dense product costs little, and optimizers treat the kernel as TensorFlow's
/// do.
constexpr int64_t kWidestDenseIndicator = 256;

bool is_wide_indicator(const Value& x) {
  return x.is("CountIds") && x.shape()[1] > kWidestDenseIndicator;
}

Value shortened(Builder& b, const Value& rows, double max_norm) {
  const Value squares = b.reduce("Sum", b.op("Square", {rows}), {2}, true);
  return b.mul(rows,
               b.div(max_norm, b.op("Sqrt", {b.binary("Maximum", squares, max_norm * max_norm)})));
}

/// The weights of a mean, or of a sum over the root of the summed squares.
Value normalized_weights(Builder& b, const Bag& bag, Combiner combiner) {
  Value weights = b.cast(b.binary("LessEqual", 0, bag.ids), DType::kFloat32);
  if (bag.weights) weights = b.mul(weights, b.binary("Maximum", bag.weights, 0));
  const Value total = combiner == Combiner::kMean
                          ? b.reduce("Sum", weights, {1}, true)
                          : b.op("Sqrt", {b.reduce("Sum", b.op("Square", {weights}), {1}, true)});
  return b.div(weights, b.where(b.less(0, total), total, 1));
}

/// The bag of an indicator whose columns are the rows of a table from `first_row` on.
Bag bag_of(Builder& b, const Node& indicator, int64_t first_row) {
  const Value& ids = indicator.input(0);
  const auto depth = static_cast<double>(indicator.types[0].shape[1]);
  const Value is_counted = b.op("LogicalAnd", {b.binary("LessEqual", 0, ids), b.less(ids, depth)});
  return {b.where(is_counted, b.add(ids, static_cast<double>(first_row)), kAbsentId),
          indicator.inputs.size() > 1 ? indicator.input(1) : Value()};
}

}  // namespace

Value embed(Builder& b, const Value& table, const Bag& bag, Combiner combiner,
            std::optional<double> max_norm) {
  Value rows = b.op("Gather", {table, bag.ids}, {{"axis", 0}, {"skips_negative", true}});
  if (max_norm) rows = shortened(b, rows, *max_norm);
  const bool is_plain_sum = combiner == Combiner::kSum || (!bag.weights && bag.ids.shape()[1] == 1);
  const Value weights = is_plain_sum ? bag.weights : normalized_weights(b, bag, combiner);
  if (weights) rows = b.mul(rows, b.expand_dims(b.cast(weights, rows.dtype()), 2));
  return b.reduce("Sum", rows, {1});
}

Value multiply_sparsely(Builder& b, const Value& x, const Value& kernel) {
  const bool is_joined = x.is("Concat") && x.rank() == 2 && x.node->attrs.integer("axis") == 1;
  const Values parts = is_joined ? x.node->inputs : Values{x};
  if (std::none_of(parts.begin(), parts.end(), is_wide_indicator)) return b.matmul(x, kernel);

  Value product;
  const auto add = [&](const Value& term) { product = product ? b.add(product, term) : term; };
  Values dense_parts;
  std::vector<double> dense_rows;
  int64_t row = 0;
  for (const Value& part : parts) {
    if (is_wide_indicator(part)) {
      add(embed(b, kernel, bag_of(b, *part.node, row)));
    } else {
      dense_parts.push_back(part);
      for (int64_t i = 0; i < part.shape()[1]; ++i)
        dense_rows.push_back(static_cast<double>(row + i));
    }
    row += part.shape()[1];
  }
  if (dense_parts.empty()) return product;
  // Gathered, not sliced, so that the whole kernel's gradient stays sparse.
  const Shape count{static_cast<int64_t>(dense_rows.size())};
  const Value ids = b.constant(Tensor::from_values(DType::kInt32, count, dense_rows));
  add(b.matmul(b.concat(dense_parts, 1), b.gather(kernel, ids)));
  return product;
}

}  // namespace tenterhook
