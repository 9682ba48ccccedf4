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
};

/// Its variables are `kernel`, of shape (kernel_size..., channels, filters), and `bias`.
Value convolution(Graph& graph, const Value& x, const std::string& scope,
                  const ConvolutionOptions& options);

/// `op_name` is MaxPool or AveragePool, and `window` also has its `sizes`. Windows that cover the
/// whole input leave no dimensions of positions.
Value pooling(Graph& graph, const Value& x, const std::string& scope, const std::string& op_name,
              const Attrs& window);

}  // namespace tenterhook
