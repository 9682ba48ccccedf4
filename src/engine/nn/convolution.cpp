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

}  // namespace

Value convolution(Graph& graph, const Value& x, const std::string& scope,
                  const ConvolutionOptions& options) {
  return build_layer(graph, scope, [&] {
    check_positions(x, options.kernel_size);
    const Shape shape = Shape(options.kernel_size).followed_by({x.shape().back(), options.filters});
    convolution_window(x.shape(), shape, options.window);  // So that a mistake leaves no variable.
    const Value kernel = shared_weight(graph, "kernel", {x.dtype(), shape}, options.kernel);
    Value y = graph.op("Conv", {x, kernel}, options.window);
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
