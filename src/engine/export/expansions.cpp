#include "export/expansions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "ops/categorical.h"
#include "ops/rules.h"
#include "ops/window.h"
#include "trees/forest_ops.h"

namespace tenterhook::expansions {
namespace {

using Numbers = std::vector<double>;

Value vector_of(Builder& b, DType dtype, const Numbers& numbers) {
  return b.constant(Tensor::from_values(dtype, {static_cast<int64_t>(numbers.size())}, numbers));
}

Value range(Builder& b, DType dtype, int64_t count, int64_t step = 1) {
  Numbers numbers;
  for (int64_t i = 0; i < count; ++i) numbers.push_back(static_cast<double>(i * step));
  return vector_of(b, dtype, numbers);
}

Value one_hot_of(Builder& b, const Value& ids, int64_t depth, DType dtype) {
  return b.cast(b.binary("Equal", b.expand_dims(ids, -1), range(b, ids.dtype(), depth)), dtype);
}

Window window_of(const Node& node) {
  const Shape& input = node.input(0).shape();
  require(input.slice(1, input.rank()).is_known(), "Can't export `", node.name,
          "`, whose input has an unknown size.");
  return node.op.name == "Conv" ? convolution_window(input, node.input(1).shape(), node.attrs)
                                : Window(input, node.attrs.integers("sizes"), node.attrs);
}

/// With zeros between its taps along one axis.
Value dilated(Builder& b, const Value& kernel, int axis, const WindowAxis& window) {
  if (window.dilation == 1) return kernel;
  Numbers taps(window.extent(), -1);
  for (int64_t tap = 0; tap < window.size; ++tap)
    taps[tap * window.dilation] = static_cast<double>(tap);
  return b.op("Gather", {kernel, vector_of(b, DType::kInt32, taps)},
              {{"axis", axis}, {"skips_negative", true}});
}

/// Turns the means of padded windows along one axis into those of what is not padding.
Value without_padding(Builder& b, const Value& means, int axis, const WindowAxis& window) {
  Numbers factors;
  for (int64_t i = 0; i < window.output; ++i) {
    const int64_t start = i * window.stride - window.before;
    const int64_t count = std::min(start + window.size, window.input) - std::max<int64_t>(start, 0);
    factors.push_back(static_cast<double>(window.size) / static_cast<double>(count));
  }
  Shape shape{window.output};
  while (shape.rank() < means.rank() - axis) shape.push_back(1);
  return b.mul(means, b.constant(Tensor::from_values(means.dtype(), shape, factors)));
}

/// A forest's nodes as tables. A leaf leads back to itself.
struct NodeTables {
  explicit NodeTables(const Forest& forest) {
    for (int64_t i = 0; i < forest.end_of(forest.growth.trees - 1); ++i) {
      const TreeNode& node = forest.nodes[i];
      const bool is_leaf = node.feature == TreeNode::kLeaf;
      const int64_t categories = is_leaf ? 0 : forest.features[node.feature].categories;
      const bool is_number = !is_leaf && categories == 0;
      feature.push_back(is_leaf ? 0 : node.feature);
      left.push_back(static_cast<double>(is_leaf ? i : node.left));
      threshold.push_back(is_number ? node.threshold : kBeyondNumbers);
      missing_side.push_back(is_number && node.detail != 0 ? 1 : 0);
      category_count.push_back(static_cast<double>(categories));
      first_half.push_back(categories == 0 ? 0 : 1 + 2.0 * node.detail);
    }
    for (const uint32_t word : forest.sets) {
      halves.insert(halves.end(),
                    {static_cast<double>(word & 0xffff), static_cast<double>(word >> 16)});
    }
    for (int64_t tree = 0; tree < forest.growth.trees; ++tree) {
      int64_t own_depth = 0;
      // The last node is among the deepest, and a parent comes before its children.
      for (int64_t node = forest.end_of(tree) - 1, i = node; i >= forest.roots[tree]; --i) {
        const TreeNode& other = forest.nodes[i];
        if (other.feature == TreeNode::kLeaf || (node != other.left && node != other.left + 1))
          continue;
        node = i;
        depth = std::max(depth, ++own_depth);
      }
    }
  }

  Numbers feature, left, threshold, missing_side, category_count, first_half;
  /// The sets of categories in pieces of 16 bits, which a float32 holds, after an empty one.
  Numbers halves{0};
  int64_t depth = 0;
};

}  // namespace

Values bucketize(Builder& b, const Node& node) {
  const Value x = b.cast(node.input(0), DType::kFloat32);
  const Numbers boundaries = node.attrs.tensor("boundaries").values();
  const Value is_below = b.less(b.expand_dims(x, 2), vector_of(b, DType::kFloat32, boundaries));
  const Value passed = b.cast(b.op("LogicalNot", {is_below}), DType::kInt32);
  const auto buckets = static_cast<int64_t>(boundaries.size()) + 1;
  return {b.add(b.reduce("Sum", passed, {2}), range(b, DType::kInt32, x.shape()[1], buckets))};
}

Values one_hot(Builder& b, const Node& node) {
  return {one_hot_of(b, node.input(0), node.attrs.integer("depth"), node.types[0].dtype)};
}

Values count_ids(Builder& b, const Node& node) {
  Value counts = one_hot_of(b, node.input(0), node.attrs.integer("depth"), DType::kFloat32);
  if (node.inputs.size() > 1) counts = b.mul(counts, b.expand_dims(node.input(1), 2));
  return {b.reduce("Sum", counts, {1})};
}

Values floor_div(Builder& b, const Node& node) {
  const DType dtype = node.types[0].dtype;
  const DType wide = is_float(dtype) ? dtype : DType::kFloat64;
  const Value ratio = b.div(b.cast(node.input(0), wide), b.cast(node.input(1), wide));
  return {b.cast(b.op("Floor", {ratio}), dtype)};
}

Values gather_or_zeros(Builder& b, const Node& node) {
  const Value& table = node.input(0);
  const Value& ids = node.input(1);
  const int axis = input_axis(node);
  Value is_skipped = b.less(ids, 0);
  for (int i = axis + 1; i < table.rank(); ++i) is_skipped = b.expand_dims(is_skipped, -1);
  return {b.where(is_skipped, 0, b.gather(table, b.binary("Maximum", ids, 0), axis))};
}

Values masked_softmax(Builder& b, const Node& node) {
  const Value scores = b.mul(node.input(0), node.attrs.number("scale", 1));
  Value is_seen = node.inputs.size() > 1 ? b.binary("NotEqual", node.input(1), 0) : Value();
  if (node.attrs.flag("causal")) {
    const Shape& shape = scores.shape();
    const Value queries = b.expand_dims(range(b, DType::kInt32, shape[shape.rank() - 2]), 1);
    const Value is_past = b.binary("LessEqual", range(b, DType::kInt32, shape.back()), queries);
    is_seen = is_seen ? b.op("LogicalAnd", {is_seen, is_past}) : is_past;
  }
  if (!is_seen) return {b.op("Softmax", {scores})};
  constexpr double kUnseenScore = -1e30;
  return {b.where(is_seen, b.op("Softmax", {b.where(is_seen, scores, kUnseenScore)}), 0)};
}

Values normalization(Builder& b, const Node& node) {
  const Value& x = node.input(0);
  const bool is_of_layer = node.op.name == "LayerNorm";
  Integers axes(x.rank() - 1);
  std::iota(axes.begin(), axes.end(), 0);
  if (is_of_layer) axes = {x.rank() - 1};
  const Value mean = b.reduce("Mean", x, axes, is_of_layer);
  const Value centered = b.sub(x, mean);
  const Value variance = b.reduce("Mean", b.op("Square", {centered}), axes, is_of_layer);
  const Value scaled =
      b.div(centered, b.op("Sqrt", {b.add(variance, node.attrs.number("epsilon"))}));
  const Value result = b.add(b.mul(scaled, node.input(1)), node.input(2));
  return is_of_layer ? Values{result} : Values{result, mean, variance};
}

// Step by step, since a sequence's length is part of its type.
Values recurrent(Builder& b, const Node& node) {
  const Value& products = node.input(0);
  const int64_t time = products.shape()[1];
  const int64_t units = node.input(1).shape()[0];
  require(time > 0, "Can't export `", node.name, "`, whose sequences have no fixed length.");
  const bool is_gru = node.attrs.string("cell") == "gru";
  const auto block = [&](const Value& x, int64_t number) {
    return b.slice(x, 1, number * units, units);
  };
  const auto at = [&](int64_t step) {
    return b.reshape_rest(b.slice(products, 1, step, 1), 1, {kUnknown});
  };
  Value state = node.attrs.flag("has_state")
                    ? node.input(3)
                    : b.fill_like(b.slice(at(0), 1, 0, node.types[1].shape[1]), 0);
  Values outputs(time);
  for (int64_t i = 0; i < time; ++i) {
    const int64_t step = node.attrs.flag("reverse") ? time - 1 - i : i;
    const Value x = at(step);
    const Value h = b.add(b.matmul(block(state, 0), node.input(1)), node.input(2));
    const auto gate = [&](int64_t number, const char* activation) {
      return b.op(activation, {b.add(block(x, number), block(h, number))});
    };
    Value next;
    if (is_gru) {
      const Value candidate =
          b.op("Tanh", {b.add(block(x, 2), b.mul(gate(1, "Sigmoid"), block(h, 2)))});
      next = b.add(candidate, b.mul(gate(0, "Sigmoid"), b.sub(state, candidate)));
    } else {
      const Value carry = b.add(b.mul(gate(1, "Sigmoid"), block(state, 1)),
                                b.mul(gate(0, "Sigmoid"), gate(2, "Tanh")));
      next = b.concat({b.mul(gate(3, "Sigmoid"), b.op("Tanh", {carry})), carry}, 1);
    }
    Value output = block(next, 0);
    if (node.attrs.flag("has_lengths")) {
      const Value is_within =
          b.expand_dims(b.less(static_cast<double>(step), node.inputs.back()), 1);
      output = b.where(is_within, output, 0);
      next = b.where(is_within, next, state);
    }
    outputs[step] = b.expand_dims(output, 1);
    state = next;
  }
  return {b.concat(outputs, 1), state};
}

bool is_plain_window(const Node& node) {
  const auto has = [&node](const char* name, const auto& is_odd) {
    if (!node.attrs.has(name)) return false;
    const Integers& values = node.attrs.integers(name);
    return std::any_of(values.begin(), values.end(), is_odd);
  };
  return node.input(0).rank() > 3 && node.attrs.string("padding") == "valid" &&
         !has("dilations", [](int64_t dilation) { return dilation != 1; }) &&
         !has("sizes", [](int64_t size) { return size == kWholeExtent; });
}

Values plain_window(Builder& b, const Node& node) {
  const Window window = window_of(node);
  const int rank = window.spatial_rank;
  const auto axis_of = [&window, rank](int i) { return window.axes[kWindowAxes - rank + i]; };
  const double filler = node.op.name == "MaxPool" ? std::numeric_limits<float>::lowest() : 0;
  Values inputs = node.inputs;
  Integers sizes;
  Integers strides;
  for (int i = 0; i < rank; ++i) {
    const WindowAxis axis = axis_of(i);
    const int64_t after = axis.after();
    if (axis.before + after > 0) {
      inputs[0] =
          b.op("Pad", {inputs[0]},
               {{"axis", i + 1}, {"before", axis.before}, {"after", after}, {"value", filler}});
    }
    if (inputs.size() > 1) inputs[1] = dilated(b, inputs[1], i, axis);
    sizes.push_back(axis.size);
    strides.push_back(axis.stride);
  }
  if (rank == 1) {
    inputs[0] = b.expand_dims(inputs[0], 1);
    if (inputs.size() > 1) inputs[1] = b.expand_dims(inputs[1], 0);
    sizes.insert(sizes.begin(), 1);
    strides.insert(strides.begin(), 1);
  }
  Attrs settings{{"strides", strides}, {"padding", std::string("valid")}};
  if (inputs.size() == 1) settings.set({"sizes", sizes});
  Value result = b.reshape(b.op(node.op.name, inputs, settings), node.types[0].shape);
  for (int i = 0; node.op.name == "AveragePool" && i < rank; ++i) {
    result = without_padding(b, result, i + 1, axis_of(i));
  }
  return {result};
}

Value cross_is_present(Builder& b, const Node& node) {
  Value all;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Value& key = node.input(i);
    const bool holds_ids = node.attrs.strings("kinds")[i] == "ids";
    // The padding of raw values can't be told from an empty string or -1, so it counts only in
    // lists.
    const Value ids = holds_ids ? key
                                : b.op("LookUp", {key},
                                       {{"vocabulary", Tensor::from_strings({})},
                                        {"hash_buckets", 0},
                                        {"default_id", kUnlistedId}});
    const double absent = holds_ids || key.shape()[1] > 1 ? kAbsentId : kAbsentId - 1;
    const Value own = b.binary("NotEqual", ids, absent);
    all = !all ? own
               : b.reshape(b.op("LogicalAnd", {b.expand_dims(all, 2), b.expand_dims(own, 1)}),
                           {kUnknown, all.shape()[1] * own.shape()[1]});
  }
  return all;
}

// Every example goes down every tree at once, one layer at a time.
Values forest_logits(Builder& b, const Node& node) {
  const Forest forest = forest_of(node);
  const Value& examples = node.input(0);
  const Value bias = vector_of(b, DType::kFloat32, {forest.bias.begin(), forest.bias.end()});
  const Value ones = b.fill_like(b.cast(b.slice(examples, 1, 0, 1), DType::kInt32), 1);
  if (forest.growth.trees == 0) return {b.mul(b.cast(ones, DType::kFloat32), bias)};

  const NodeTables tables(forest);
  const auto integers = [&b](const Numbers& numbers) {
    return vector_of(b, DType::kInt32, numbers);
  };
  const auto floats = [&b](const Numbers& numbers) {
    return vector_of(b, DType::kFloat32, numbers);
  };
  const Value feature = integers(tables.feature);
  const Value left = integers(tables.left);
  const Value threshold = floats(tables.threshold);
  const Value missing_side = integers(tables.missing_side);
  const Value category_count = floats(tables.category_count);
  const Value first_half = integers(tables.first_half);
  const Value halves = floats(tables.halves);
  Numbers powers;
  for (int bit = 0; bit < 16; ++bit) powers.push_back(std::ldexp(1.0, -bit));
  const Value shifts = floats(powers);

  const Value flat = b.reshape(examples, {kUnknown});
  const Value row_starts = b.mul(b.op("CumSum", {ones}, {{"axis", 0}, {"exclusive", true}}),
                                 static_cast<double>(examples.shape()[1]));
  Value nodes =
      b.mul(ones, integers({forest.roots.begin(), forest.roots.begin() + forest.growth.trees}));
  const auto floor = [&b](const Value& x) { return b.op("Floor", {x}); };
  const auto as_integer = [&b](const Value& x) { return b.cast(x, DType::kInt32); };
  for (int64_t layer = 0; layer < tables.depth; ++layer) {
    const Value x = b.gather(flat, b.add(row_starts, b.gather(feature, nodes)));
    Value side = b.where(b.less(b.op("Abs", {x}), kBeyondNumbers),
                         as_integer(b.binary("LessEqual", b.gather(threshold, nodes), x)),
                         b.gather(missing_side, nodes));
    if (!forest.sets.empty()) {
      const Value is_id = b.op(
          "LogicalAnd", {b.binary("LessEqual", 0, x), b.less(x, b.gather(category_count, nodes))});
      const Value bin = b.where(is_id, b.add(x, 1), 0);
      const Value half = floor(b.div(bin, 16));
      const Value bits =
          floor(b.mul(b.gather(halves, b.add(b.gather(first_half, nodes), as_integer(half))),
                      b.gather(shifts, as_integer(b.sub(bin, b.mul(half, 16))))));
      side = b.add(side, as_integer(b.sub(bits, b.mul(floor(b.div(bits, 2)), 2))));
    }
    nodes = b.add(b.gather(left, nodes), side);
  }
  const Value values =
      b.constant(Tensor::from_values(DType::kFloat32, {forest.node_count(), forest.outputs()},
                                     {forest.values.begin(), forest.values.end()}));
  return {b.add(b.reduce("Sum", b.gather(values, nodes), {1}), bias)};
}

}  // namespace tenterhook::expansions
