#pragma once

#include "core/host_device.h"
#include "ops/kernel_support.h"
#include "ops/window.h"

// Which pixels a window joins. Pixels and taps are numbered in row-major order, and pixels run on
// from one example to the next.

namespace tenterhook::gpu {

class WindowMap {
 public:
  explicit WindowMap(const Window& window) : axes_(window.axes) {}

  /// Calls `visit(tap, input_pixel)`, in order, for each tap of an output that is not on padding,
  /// until it returns true.
  template <typename Visit>
  TENTERHOOK_HOST_DEVICE void find_tap(int64_t output_pixel, const Visit& visit) const {
    const Place out = place_of(output_pixel, &WindowAxis::output);
    const Range first = taps_on_input(0, out.at[0]);
    const Range second = taps_on_input(1, out.at[1]);
    const Range third = taps_on_input(2, out.at[2]);
    for (int64_t i = first.begin; i < first.end; ++i) {
      for (int64_t j = second.begin; j < second.end; ++j) {
        for (int64_t k = third.begin; k < third.end; ++k) {
          const Place in{
              out.example,
              {input_of(0, out.at[0], i), input_of(1, out.at[1], j), input_of(2, out.at[2], k)}};
          if (visit(number_of({0, {i, j, k}}, &WindowAxis::size),
                    number_of(in, &WindowAxis::input))) {
            return;
          }
        }
      }
    }
  }

  template <typename Visit>
  TENTERHOOK_HOST_DEVICE void each_tap(int64_t output_pixel, const Visit& visit) const {
    find_tap(output_pixel, [&](int64_t tap, int64_t input_pixel) {
      visit(tap, input_pixel);
      return false;
    });
  }

  /// How many those are.
  constexpr int64_t count_taps(int64_t output_pixel) const {
    const Place out = place_of(output_pixel, &WindowAxis::output);
    return taps_on_input(0, out.at[0]).size() * taps_on_input(1, out.at[1]).size() *
           taps_on_input(2, out.at[2]).size();
  }

  /// The input pixel under one tap of an output, or -1 for padding.
  constexpr int64_t pixel_under(int64_t output_pixel, int64_t tap) const {
    Place place = place_of(output_pixel, &WindowAxis::output);
    const Place taps = place_of(tap, &WindowAxis::size);
    for (int axis = 0; axis < kWindowAxes; ++axis) {
      place.at[axis] = input_of(axis, place.at[axis], taps.at[axis]);
      if (place.at[axis] < 0 || place.at[axis] >= axes_[axis].input) return -1;
    }
    return number_of(place, &WindowAxis::input);
  }

  /// Calls `visit(tap, output_pixel)` for each output that reads an input pixel.
  template <typename Visit>
  TENTERHOOK_HOST_DEVICE void each_reader(int64_t input_pixel, const Visit& visit) const {
    const Place in = place_of(input_pixel, &WindowAxis::input);
    each_reader_along(0, in.at[0], [&](int64_t tap_i, int64_t i) {
      each_reader_along(1, in.at[1], [&](int64_t tap_j, int64_t j) {
        each_reader_along(2, in.at[2], [&](int64_t tap_k, int64_t k) {
          visit(number_of({0, {tap_i, tap_j, tap_k}}, &WindowAxis::size),
                number_of({in.example, {i, j, k}}, &WindowAxis::output));
        });
      });
    });
  }

 private:
  using Extent = int64_t WindowAxis::*;

  struct Place {
    int64_t example;
    int64_t at[kWindowAxes];
  };

  struct Range {
    int64_t begin;
    int64_t end;

    constexpr int64_t size() const { return end > begin ? end - begin : 0; }
  };

  /// The `i` from 0 to `limit - 1` for which `i * step` is from `low` to `high - 1`.
  static constexpr Range multiples(int64_t step, int64_t low, int64_t high, int64_t limit) {
    const int64_t end = high > 0 ? divide_up(high, step) : 0;
    return {low > 0 ? divide_up(low, step) : 0, end < limit ? end : limit};
  }

  constexpr Place place_of(int64_t number, Extent extent) const {
    Place place{};
    for (int axis = kWindowAxes - 1; axis >= 0; --axis) {
      place.at[axis] = number % (axes_[axis].*extent);
      number /= axes_[axis].*extent;
    }
    place.example = number;
    return place;
  }

  constexpr int64_t number_of(const Place& place, Extent extent) const {
    int64_t number = place.example;
    for (int axis = 0; axis < kWindowAxes; ++axis) {
      number = number * (axes_[axis].*extent) + place.at[axis];
    }
    return number;
  }

  constexpr int64_t input_of(int axis, int64_t output, int64_t tap) const {
    return output * axes_[axis].stride - axes_[axis].before + tap * axes_[axis].dilation;
  }

  constexpr Range taps_on_input(int axis, int64_t output) const {
    const int64_t origin = input_of(axis, output, 0);
    return multiples(axes_[axis].dilation, -origin, axes_[axis].input - origin, axes_[axis].size);
  }

  template <typename Visit>
  TENTERHOOK_HOST_DEVICE void each_reader_along(int axis, int64_t input, const Visit& visit) const {
    const WindowAxis& along = axes_[axis];
    const int64_t padded = input + along.before;
    const Range outputs =
        multiples(along.stride, padded - along.extent() + 1, padded + 1, along.output);
    for (int64_t output = outputs.begin; output < outputs.end; ++output) {
      const int64_t distance = padded - output * along.stride;
      if (distance % along.dilation == 0) visit(distance / along.dilation, output);
    }
  }

  std::array<WindowAxis, kWindowAxes> axes_;
};

}  // namespace tenterhook::gpu
