// Dimensions that are computed in the graph. A plan's shapes are static, so they may depend only on
// constants and on the sizes of other tensors.

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "ops/ops.h"
#include "ops/rules.h"

namespace tenterhook {
namespace {

using Extents = std::vector<double>;
constexpr double kNotYetKnown = std::numeric_limits<double>::quiet_NaN();

[[noreturn]] void refuse_dimension(const Value& x) {
  fail(ErrorCode::kInvalidArgument, "A dimension can't depend on `", x.name(), "`, of the op ",
       x.node->op.name,
       ".\nCompute it from numbers and from op_shape(), with arithmetic and indexing.");
}

double combined_extent(const Value& x, double a, double b) {
  if (x.is("Add")) return a + b;
  if (x.is("Sub")) return a - b;
  if (x.is("Mul")) return a * b;
  if (x.is("Div")) return a / b;
  if (x.is("FloorDiv")) return std::floor(a / b);
  if (x.is("FloorMod")) return a - std::floor(a / b) * b;
  if (!x.is("Maximum") && !x.is("Minimum")) refuse_dimension(x);
  if (std::isnan(a + b)) return kNotYetKnown;
  return x.is("Maximum") ? std::max(a, b) : std::min(a, b);
}

/// The elements of a scalar or a vector, with NaN for those that only a plan can know.
Extents extents_of(const Value& x) {
  const Node& node = *x.node;
  if (x.rank() > 1 || !x.shape().is_known()) refuse_dimension(x);
  if (x.is("Constant")) return node.attrs.tensor("value").values();
  if (x.is("Size")) {
    double count = 1;
    for (const int64_t axis : node.attrs.integers("axes")) {
      const int64_t size = node.input(0).shape()[checked_axis(node, axis, node.input(0).rank())];
      count *= size == kUnknown ? kNotYetKnown : static_cast<double>(size);
    }
    return {count};
  }
  if (node.inputs.empty()) refuse_dimension(x);
  const Extents first = extents_of(node.input(0));
  Extents second;
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    for (const double extent : extents_of(node.input(i))) second.push_back(extent);
  }
  const auto element = [&](size_t i) {
    if (x.is("Concat")) return i < first.size() ? first[i] : second[i - first.size()];
    if (x.is("Slice")) return first[node.attrs.integer("begin") + i];
    if (x.is("Gather") && second[i] >= 0 && second[i] < static_cast<double>(first.size())) {
      return first[static_cast<size_t>(second[i])];
    }
    if (x.is("Prod") && x.rank() == 0) {
      double product = 1;
      for (const double extent : first) product *= extent;
      return product;
    }
    if (!second.empty() && !first.empty())
      return combined_extent(x, first[i % first.size()], second[i % second.size()]);
    if (x.is("Cast")) return is_float(x.dtype()) ? first[i] : std::trunc(first[i]);
    if (x.is("Floor")) return std::floor(first[i]);
    if (x.is("Ceil")) return std::ceil(first[i]);
    if (!x.is("Identity") && !x.is("Reshape") && !x.is("ExpandDims") && !x.is("Squeeze"))
      refuse_dimension(x);
    return first[i];
  };
  Extents result(x.shape().elements());
  for (size_t i = 0; i < result.size(); ++i) result[i] = element(i);
  return result;
}

// Gives zeros of `dtype` whose shape is the input's value, as the last input of the `...Like` ops.
Types infer_zeros_of_shape(const Node& node) {
  Shape shape;
  for (const double extent : extents_of(node.input(0))) {
    const bool is_valid = extent >= 0 && extent == std::floor(extent) &&
                          extent <= std::numeric_limits<int32_t>::max();
    require(is_valid || std::isnan(extent),
            "A dimension must be a whole number of at least 0, not ", extent, ".");
    shape.push_back(is_valid ? static_cast<int64_t>(extent) : kUnknown);
  }
  return {{node.attrs.dtype("dtype"), shape}};
}

}  // namespace

void register_dimension_ops(OpRegistry& registry) {
  registry.add("ZerosOfShape", infer_zeros_of_shape)
      .lowering([](Builder& b, const Node& node) { return b.fill(node.types[0], 0); })
      .no_gradient();
}

}  // namespace tenterhook
