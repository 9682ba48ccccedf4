#include "ops/window.h"

#include <algorithm>

#include "core/error.h"

namespace tenterhook {
namespace {

void place_outputs(WindowAxis& axis, const std::string& padding) {
  if (axis.input == kUnknown) {
    axis.output = kUnknown;
  } else if (padding == "valid") {
    axis.output = (axis.input - axis.extent()) / axis.stride + 1;
  } else {
    axis.output = (axis.input + axis.stride - 1) / axis.stride;
    const int64_t missing = (axis.output - 1) * axis.stride + axis.extent() - axis.input;
    axis.before = padding == "causal" ? axis.extent() - 1 : std::max<int64_t>(missing, 0) / 2;
  }
}

}  // namespace

Window::Window(const Shape& input, const Integers& sizes, const Attrs& settings)
    : spatial_rank(static_cast<int>(sizes.size())) {
  require(spatial_rank >= 1 && spatial_rank <= kWindowAxes && input.rank() == spatial_rank + 2,
          "A window of shape ", Shape(sizes), " needs an input with ", spatial_rank + 2,
          " dimensions (batch, positions, channels), not shape ", input, ".");
  const Integers& strides = settings.integers("strides");
  const Integers dilations =
      settings.has("dilations") ? settings.integers("dilations") : Integers(sizes.size(), 1);
  const std::string& padding = settings.string("padding");
  require(strides.size() == sizes.size() && dilations.size() == sizes.size(),
          "A window needs a stride and a dilation for each of its dimensions.");
  require(padding == "valid" || padding == "same" || padding == "causal", "There is no padding `",
          padding, "`.");
  batch = input[0];
  channels = input.back();
  Shape extents;
  bool fits = true;
  for (int i = 0; i < spatial_rank; ++i) {
    require(sizes[i] >= 0 && strides[i] > 0 && dilations[i] > 0,
            "A window needs positive sizes, strides and dilations.");
    WindowAxis& axis = axes[kWindowAxes - spatial_rank + i];
    const int64_t size = sizes[i] == kWholeExtent ? std::max<int64_t>(input[i + 1], 1) : sizes[i];
    axis = {input[i + 1], 0, size, strides[i], dilations[i], 0};
    place_outputs(axis, padding);
    if (sizes[i] == kWholeExtent) axis.output = 1;
    extents.push_back(axis.extent());
    fits = fits && (axis.input == kUnknown || axis.extent() <= axis.input);
  }
  require(fits || padding != "valid", "A window that spans ", extents,
          " is larger than its input of shape ", input,
          ".\nUse a smaller window, or \"same\" padding.");
}

Shape Window::output_shape(int64_t output_channels) const {
  Shape shape{batch};
  for (int i = kWindowAxes - spatial_rank; i < kWindowAxes; ++i) shape.push_back(axes[i].output);
  return shape.followed_by({output_channels});
}

Window convolution_window(const Shape& input, const Shape& kernel, const Attrs& settings) {
  const int rank = kernel.rank();
  require(rank >= 3 && kernel.elements() > 0,
          "A convolution needs a kernel of known shape (positions, channels, filters), not ",
          kernel, ".");
  const Window window(input, kernel.slice(0, rank - 2).to_vector(), settings);
  require(window.channels == kUnknown || window.channels == kernel[rank - 2], "A kernel of shape ",
          kernel, " does not have the channels of its input of shape ", input, ".");
  return window;
}

}  // namespace tenterhook
