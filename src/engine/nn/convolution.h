#pragma once

#include "nn/layers.h"

// Layers over windows of an input of shape (batch, positions..., channels). `window` has the
// settings that ops/window.h describes.

namespace tenterhook {

struct ConvolutionOptions {
  int64_t filters = 0;
  /// One size for each dimension of positions.
  Integers kernel_size;
  Attrs window;
  Transform activation = nullptr;
  WeightOptions kernel{glorot_uniform_initializer()};
  std::optional<WeightOptions> bias = WeightOptions{zeros_initializer()};
  /// The channels and the filters fall into this many groups, each of which sees only its own.
  int64_t groups = 1;
  /// Whether the layer is the transpose of a convolution from its output to its input.
  bool is_transposed = false;
};

/// Its variables are `kernel`, of shape (kernel_size..., channels / groups, filters), and `bias`.
/// A transposed layer's kernel has the shape (kernel_size..., filters, channels).
Value convolution(Graph& graph, const Value& x, const std::string& scope,
                  const ConvolutionOptions& options);

/// `op_name` is MaxPool or AveragePool, and `window` also has its `sizes`. Windows that cover the
/// whole input leave no dimensions of positions.
Value pooling(Graph& graph, const Value& x, const std::string& scope, const std::string& op_name,
              const Attrs& window);

}  // namespace tenterhook
