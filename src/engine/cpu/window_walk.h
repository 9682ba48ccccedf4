#pragma once

#include <algorithm>

#include "cpu/kernels.h"
#include "ops/window.h"

namespace tenterhook {

/// The taps from `first` up to `end`, along one axis, that fall on the input and not on padding.
struct TapRange {
  int64_t first;
  int64_t end;
};

/// Output pixels that are adjacent along the last axis and whose windows meet the same padding.
struct Stretch {
  int64_t pixel;  ///< The first, counted through the whole batch.
  int64_t count;
  /// The input element under the first pixel's tap 0. It may lie in the padding.
  int64_t origin;
  std::array<TapRange, kWindowAxes> taps;
  bool is_padded;
};

/// Walks a window's output pixels in order. All offsets count elements of the input.
class WindowWalk {
 public:
  explicit WindowWalk(const Window& geometry) : window(geometry) {
    int64_t step = window.channels;
    for (int axis = kWindowAxes - 1; axis >= 0; --axis) {
      position_steps_[axis] = step;
      tap_steps[axis] = step * window.axes[axis].dilation;
      step *= window.axes[axis].input;
    }
    example_elements = step;
    pixel_step = window.channels * window.axes[2].stride;
  }

  /// Calls `body(stretch)` for the stretches that make up `count` pixels from `first` on.
  template <typename Body>
  void for_each(int64_t first, int64_t count, const Body& body) const {
    const WindowAxis& across = window.axes[2];
    const int64_t unpadded_end =
        (across.input + across.before - across.extent()) / across.stride + 1;
    std::array<int64_t, kWindowAxes> at{};
    int64_t example = first;
    for (int axis = kWindowAxes - 1; axis >= 0; --axis) {
      at[axis] = example % window.axes[axis].output;
      example /= window.axes[axis].output;
    }
    for (int64_t pixel = first; pixel < first + count;) {
      Stretch stretch{pixel, 1, example * example_elements, {}, false};
      for (int axis = 0; axis < kWindowAxes; ++axis) place(stretch, axis, at[axis]);
      if (stretch.taps[2].end - stretch.taps[2].first == across.size) {
        stretch.count =
            std::min(std::min(unpadded_end, across.output) - at[2], first + count - pixel);
      }
      body(stretch);
      pixel += stretch.count;
      at[2] += stretch.count;
      for (int axis = kWindowAxes - 1; axis >= 0 && at[axis] == window.axes[axis].output; --axis) {
        at[axis] = 0;
        ++(axis > 0 ? at[axis - 1] : example);
      }
    }
  }

  Window window;
  std::array<int64_t, kWindowAxes> tap_steps = {};
  /// Between the windows of a stretch.
  int64_t pixel_step;
  int64_t example_elements;

 private:
  void place(Stretch& stretch, int axis, int64_t position) const {
    const WindowAxis& along = window.axes[axis];
    const int64_t start = position * along.stride - along.before;
    stretch.origin += start * position_steps_[axis];
    stretch.taps[axis] = {0, along.size};
    if (start >= 0 && start + along.extent() <= along.input) return;
    stretch.is_padded = true;
    stretch.taps[axis] = {start < 0 ? divide_up(-start, along.dilation) : 0,
                          std::min(along.size, divide_up(along.input - start, along.dilation))};
  }

  std::array<int64_t, kWindowAxes> position_steps_ = {};
};

}  // namespace tenterhook
