#include "export/expansions.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "ops/categorical.h"
#include "ops/rules.h"
#include "ops/window.h"
#include "trees/examples.h"
#include "trees/forest_ops.h"
#include "graph/subgraph.h"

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
  return !node.attrs.has("sizes") ? convolution_window(input, node.input(1).shape(), node.attrs)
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
  NodeTables(const Forest& forest, const RowLayout& layout) {
    for (int64_t i = 0; i < forest.end_of(forest.growth.trees - 1); ++i) {
      const TreeNode& node = forest.nodes[i];
      const bool is_leaf = node.feature == TreeNode::kLeaf;
      const int64_t categories = is_leaf ? 0 : forest.features[node.feature].categories;
      const bool is_number = !is_leaf && categories == 0;
      const bool is_sparse = !is_leaf && layout.places[node.feature] < 0;
      feature.push_back(is_leaf || is_sparse ? 0 : layout.places[node.feature]);
      slot.push_back(is_sparse ? node.feature + 1 : -1);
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

  Numbers feature, slot, left, threshold, missing_side, category_count, first_half;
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

Values composite(Builder& b, const Node& node) {
  return node.op.compose(b, node.inputs, node.attrs);
}

// Round by round, since a sequence's length is part of its type.
Values scan(Builder& b, const Node& node) {
  const int64_t carries = node.attrs.integer("carries");
  const int64_t changing = carries + node.attrs.integer("sequences");
  const int64_t length = node.input(carries).shape()[0];
  require(length > 0, "Can't export the op Scan",
          node.name.empty() ? "" : text(", at `", node.name, "`"),
          ", whose sequences have no fixed length.");
  Values arguments = node.inputs;
  std::vector<Values> rows(node.types.size() - carries, Values(length));
  for (int64_t round = 0; round < length; ++round) {
    const int64_t row = node.attrs.flag("reverse") ? length - 1 - round : round;
    for (int64_t i = carries; i < changing; ++i) {
      arguments[i] = b.gather(node.input(i), b.scalar(DType::kInt32, static_cast<double>(row)));
    }
    const Values results = node.attrs.subgraph("body").call(b, arguments);
    std::copy_n(results.begin(), carries, arguments.begin());
    for (size_t i = 0; i < rows.size(); ++i) rows[i][row] = b.expand_dims(results[carries + i], 0);
  }
  arguments.resize(carries);
  for (const Values& output : rows) arguments.push_back(b.concat(output, 0));
  return arguments;
}

// Both branches are computed.
Values cond(Builder& b, const Node& node) {
  const Values arguments(node.inputs.begin() + 1, node.inputs.end());
  Values chosen = node.attrs.subgraph("yes").call(b, arguments);
  const Values other = node.attrs.subgraph("no").call(b, arguments);
  for (size_t i = 0; i < chosen.size(); ++i)
    chosen[i] = b.where(node.input(0), chosen[i], other[i]);
  return chosen;
}

// The transpose is itself a convolution: of the gradient, spread out between zeros, with the kernel
// turned over.
Values conv_input_gradient(Builder& b, const Node& node) {
  const Window window = window_of(node);
  const int rank = window.spatial_rank;
  Value x = node.input(2);
  Value kernel = node.input(1);
  Integers order;
  for (int i = 0; i < rank; ++i) {
    const WindowAxis& axis = window.axes[kWindowAxes - rank + i];
    Numbers sources;
    for (int64_t at = axis.before - axis.extent() + 1; at < axis.before + axis.input; ++at) {
      const int64_t source = at >= 0 && at % axis.stride == 0 && at / axis.stride < axis.output
                                 ? at / axis.stride
                                 : -1;
      sources.push_back(static_cast<double>(source));
    }
    x = b.op("Gather", {x, vector_of(b, DType::kInt32, sources)},
             {{"axis", i + 1}, {"skips_negative", true}});
    kernel = b.gather(
        kernel, b.sub(static_cast<double>(axis.size - 1), range(b, DType::kInt32, axis.size)), i);
    order.push_back(i);
  }
  order.insert(order.end(), {rank + 1, rank});
  Attrs settings = node.attrs;
  settings.set({"strides", Integers(rank, 1)}).set({"padding", std::string("valid")});
  return {b.op("Conv", {x, b.transpose(kernel, order)}, settings)};
}

// Near zero, the rounding of `u` cancels out of the quotient of `u - 1` and its logarithm.
Values precise_near_zero(Builder& b, const Node& node) {
  const Value& x = node.input(0);
  const bool is_log = node.op.name == "Log1p";
  const Value u = is_log ? b.add(x, 1) : b.op("Exp", {x});
  const Value plain = is_log ? b.op("Log", {u}) : b.sub(u, 1);
  const Value rounded_x = is_log ? b.sub(u, 1) : b.op("Log", {u});
  const Value corrected = b.where(b.binary("Equal", u, 1), x, b.mul(plain, b.div(x, rounded_x)));
  return {b.where(b.less(b.op("Abs", {x}), 0.5), corrected, plain)};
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

  const RowLayout layout(forest.features);
  const NodeTables tables(forest, layout);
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
  const int64_t slots = (examples.shape()[1] - layout.dense_count()) / 2;
  const Value slot = floats(tables.slot);
  const auto slots_from = [&](int64_t first) {
    return b.expand_dims(b.slice(examples, 1, layout.dense_count() + first, slots), 1);
  };
  for (int64_t layer = 0; layer < tables.depth; ++layer) {
    Value x = b.gather(flat, b.add(row_starts, b.gather(feature, nodes)));
    if (slots > 0) {
      const Value wanted = b.gather(slot, nodes);
      const Value matches = b.binary("Equal", b.expand_dims(wanted, 2), slots_from(0));
      x = b.where(b.less(wanted, 0), x,
                  b.reduce("Sum", b.where(matches, slots_from(slots), 0), {2}));
    }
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
