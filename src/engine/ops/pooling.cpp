#include <algorithm>

#include "ops/ops.h"
#include "ops/rules.h"
#include "ops/window.h"

// Pooling over windows of the setting `sizes`; see window.h for the others. Padding is never part
// of a maximum or a mean. Of equal maxima, the first gets the gradient.

namespace tenterhook {
namespace {

Types infer_pool(const Node& node) {
  const TensorType& x = checked_input(node, 0, Accepts::kFloat);
  require(!node.attrs.has("dilations"), node.op.name, " has no dilation.");
  const Window window(x.shape, node.attrs.integers("sizes"), node.attrs);
  return {x.with_shape(window.output_shape(window.channels))};
}

Gradient pool_gradient(Builder& b, const Node& node, const Value& grad, size_t /*input*/) {
  return b.op(node.op.name + "Grad", {grad, node.input(0), node.output()}, node.attrs);
}

Gradient pool_second_gradient(Builder& b, const Node& node, const Value& grad, size_t input) {
  if (input != 0) return {};
  if (node.op.name == "AveragePoolGrad") return b.op("AveragePool", {grad}, node.attrs);
  return b.op("AtPoolMaxima", {grad, node.input(1), node.input(2)}, node.attrs);
}

/// For each output pixel, the input pixel of each tap. A tap in the padding repeats the nearest
/// one.
Tensor window_pixels(const Window& window) {
  Tensor pixels({DType::kInt32, {window.output_pixels(), window.taps()}});
  for (int64_t i = 0; i < pixels.elements(); ++i) {
    int64_t output = i / window.taps();
    int64_t tap = i % window.taps();
    int64_t pixel = 0;
    int64_t stride = 1;
    for (auto axis = window.axes.rbegin(); axis != window.axes.rend(); ++axis) {
      const int64_t at = output % axis->output * axis->stride - axis->before + tap % axis->size;
      pixel += std::clamp<int64_t>(at, 0, axis->input - 1) * stride;
      stride *= axis->input;
      output /= axis->output;
      tap /= axis->size;
    }
    pixels.data<int32_t>()[i] = static_cast<int32_t>(pixel);
  }
  return pixels;
}

// Takes (values, x, the max pooling of x), and gives the values where each window has its maximum.
Value lower_at_pool_maxima(Builder& b, const Node& node) {
  const Window window(node.input(1).shape(), node.attrs.integers("sizes"), node.attrs);
  const Value pixels = b.constant(window_pixels(window));
  const auto taps_of = [&](const Value& x) {
    const Value flat = b.reshape(x, {window.batch, window.input_pixels(), window.channels});
    return b.transpose(b.gather(flat, pixels, 1), {0, 1, 3, 2});
  };
  const Value winners = b.op("ArgMax", {taps_of(node.input(1))}, {{"axis", -1}});
  return b.reshape(take_from_rows(b, taps_of(node.input(0)), b.expand_dims(winners, -1)),
                   node.types[0].shape);
}

}  // namespace

void register_pooling_ops(OpRegistry& registry) {
  for (const std::string name : {"MaxPool", "AveragePool"}) {
    registry.add(name, infer_pool).gradient(pool_gradient);
    registry.add(name + "Grad", type_of_input(1)).gradient(pool_second_gradient);
  }
  registry.add("AtPoolMaxima", like_last_input)
      .lowering(lower_at_pool_maxima)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t input) {
        return input == 0 ? b.op("MaxPoolGrad", {grad, node.input(1), node.input(2)}, node.attrs)
                          : Value();
      });
}

}  // namespace tenterhook
