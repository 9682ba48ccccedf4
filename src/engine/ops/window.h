#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "graph/attrs.h"

// The geometry that convolution and pooling share. Their input is (batch, spatial..., channels),
// with one to three spatial dimensions. Their settings are `strides` and perhaps `dilations`, with
// a number for each of those, and `padding`: "valid", "same" or "causal".

namespace tenterhook {

constexpr int kWindowAxes = 3;

/// A window size that stands for the whole of its dimension.
constexpr int64_t kWholeExtent = 0;

/// Tap `t` of output `o` reads the input at `o * stride - before + t * dilation`.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;

  constexpr int64_t extent() const { return (size - 1) * dilation + 1; }
  /// The padding that the last output reads past the end of the input.
  constexpr int64_t after() const {
    return std::max<int64_t>((output - 1) * stride + extent() - before - input, 0);
  }
};

struct Window {
  /// Throws if the window, of `sizes` taps along each spatial dimension, does not suit `input`.
  /// Where a dimension is unknown, so is the output's.
  Window(const Shape& input, const Integers& sizes, const Attrs& settings);

  Shape output_shape(int64_t output_channels) const;
  constexpr int64_t taps() const { return axes[0].size * axes[1].size * axes[2].size; }
  /// The positions in one example.
  constexpr int64_t input_pixels() const { return axes[0].input * axes[1].input * axes[2].input; }
  constexpr int64_t output_pixels() const {
    return axes[0].output * axes[1].output * axes[2].output;
  }

  int spatial_rank;
  int64_t batch = 0;
  int64_t channels = 0;
  /// The spatial dimensions come last, after dimensions of 1.
  std::array<WindowAxis, kWindowAxes> axes = {};
};

/// The window of a kernel of shape (spatial..., channels, filters).
Window convolution_window(const Shape& input, const Shape& kernel, const Attrs& settings);

}  // namespace tenterhook
