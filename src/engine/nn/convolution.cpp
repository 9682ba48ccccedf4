#include "nn/convolution.h"

#include <array>

#include "core/error.h"
#include "ops/window.h"

namespace tenterhook {
namespace {

void check_positions(const Value& x, const Integers& sizes) {
  constexpr std::array<const char*, kWindowAxes> kPositions = {"steps", "height, width",
                                                               "depth, height, width"};
  require(!sizes.empty() && sizes.size() <= kWindowAxes, "A window has one to three dimensions.");
  check_layout(x, static_cast<int>(sizes.size()) + 2,
               text("(batch, ", kPositions[sizes.size() - 1], ", channels)"));
}

// A product of a few channels wastes most of each vector. So narrow groups are joined into bundles,
// whose kernels have zeros between the groups.
Value convolve_groups(Graph& graph, const Value& x, Value kernel,
                      const ConvolutionOptions& options) {
  constexpr int64_t kWidestBundle = 16;
  const int64_t channels = x.shape().back() / options.groups;
  const int64_t filters = options.filters / options.groups;
  int64_t joined = std::max<int64_t>(kWidestBundle / channels, 1);
  while (options.groups % joined != 0) --joined;
  if (joined > 1) {
    const Tensor is_own({DType::kBool, {joined * channels, options.filters}});
    for (int64_t i = 0; i < is_own.elements(); ++i) {
      is_own.data<uint8_t>()[i] =
          i / options.filters / channels == i % options.filters / filters % joined ? 1 : 0;
    }
    kernel = graph.where(graph.constant(is_own),
                         graph.op("Tile", {kernel}, {{"axis", -2}, {"times", joined}}), 0);
  }
  Values parts;
  for (int64_t first = 0; first < options.groups; first += joined) {
    parts.push_back(graph.op("Conv",
                             {graph.slice(x, -1, first * channels, joined * channels),
                              graph.slice(kernel, -1, first * filters, joined * filters)},
                             options.window));
  }
  return graph.concat(parts, -1);
}

/// Zeros in the shape of a transposed convolution's output.
Value transposed_output(Graph& graph, const Value& x, const ConvolutionOptions& options) {
  const auto size_of_axis = [&](int64_t axis) {
    return graph.op("Size", {x}, {{"axes", axis}, {"dtype", DType::kInt64}});
  };
  Values sizes{size_of_axis(0)};
  for (int axis = 0; axis + 2 < x.rank(); ++axis) {
    const int64_t stride = options.window.integers("strides").at(axis);
    const int64_t extent =
        (options.kernel_size[axis] - 1) * options.window.integers("dilations").at(axis) + 1;
    const int64_t overhang =
        options.window.string("padding") == "valid" ? std::max<int64_t>(extent - stride, 0) : 0;
    sizes.push_back(graph.add(graph.mul(size_of_axis(axis + 1), static_cast<double>(stride)),
                              static_cast<double>(overhang)));
  }
  sizes.push_back(graph.scalar(DType::kInt64, static_cast<double>(options.filters)));
  for (Value& size : sizes) size = graph.expand_dims(size, 0);
  return graph.op("ZerosOfShape", {graph.concat(sizes, 0)}, {{"dtype", x.dtype()}});
}

Value convolve(Graph& graph, const Value& x, const ConvolutionOptions& options) {
  const int64_t channels = x.shape().back();
  const auto kernel_of = [&](const Shape& last) {
    return shared_weight(graph, "kernel", {x.dtype(), Shape(options.kernel_size).followed_by(last)},
                         options.kernel);
  };
  if (options.is_transposed) {
    const Value output = transposed_output(graph, x, options);
    return graph.op("ConvInputGrad", {output, kernel_of({options.filters, channels}), x},
                    options.window);
  }
  // These checks come first, so that a mistake leaves no variable.
  require(channels % options.groups == 0, "Its ", channels, " channels can't be split into ",
          options.groups, " groups.");
  convolution_window(x.shape(), Shape(options.kernel_size).followed_by({channels, options.filters}),
                     options.window);
  const Value kernel = kernel_of({channels / options.groups, options.filters});
  return options.groups == 1 ? graph.op("Conv", {x, kernel}, options.window)
                             : convolve_groups(graph, x, kernel, options);
}

}  // namespace

Value convolution(Graph& graph, const Value& x, const std::string& scope,
                  const ConvolutionOptions& options) {
  return build_layer(graph, scope, [&] {
    check_positions(x, options.kernel_size);
    Value y = convolve(graph, x, options);
    if (options.bias) {
      y = graph.add(y, shared_weight(graph, "bias", {x.dtype(), {options.filters}}, *options.bias));
    }
    return Values{options.activation ? options.activation(graph, y) : y};
  })[0];
}

Value pooling(Graph& graph, const Value& x, const std::string& scope, const std::string& op_name,
              const Attrs& window) {
  return build_layer(graph, scope, [&] {
    const Integers& sizes = window.integers("sizes");
    check_positions(x, sizes);
    const Value y = graph.op(op_name, {x}, window);
    return Values{sizes[0] == kWholeExtent ? graph.reshape_rest(y, 1, {x.shape().back()}) : y};
  })[0];
}

}  // namespace tenterhook
