#pragma once

#include <array>
#include <cstdint>

#include "core/shape.h"

namespace tenterhook {

/// For each axis of an output, how many elements apart an input's consecutive positions are.
using Strides = std::array<int64_t, Shape::kMaxRank>;

/// The row-major strides of `input` when it is broadcast to `rank` dimensions: 0 where it
/// stretches.
inline Strides broadcast_strides(const Shape& input, int rank) {
  Strides strides{};
  int64_t stride = 1;
  for (int axis = input.rank() - 1; axis >= 0; --axis) {
    if (input[axis] != 1) strides[rank - input.rank() + axis] = stride;
    stride *= input[axis];
  }
  return strides;
}

/// The strides with which a transposition reads `input`, when output axis `i` is its `order[i]`.
inline Strides transposed_strides(const Shape& input, const std::vector<int64_t>& order) {
  const Strides original = broadcast_strides(input, input.rank());
  Strides strides{};
  for (size_t axis = 0; axis < order.size(); ++axis) strides[axis] = original[order[axis]];
  return strides;
}

/// Walks a row-major output in runs along which each of `N` inputs has a constant stride. Axes are
/// merged wherever they can be, so the runs are as long as possible.
template <size_t N>
class StridedRuns {
 public:
  using Offsets = std::array<int64_t, N>;

  StridedRuns(const Shape& output, const std::array<Strides, N>& strides) {
    for (int axis = output.rank() - 1; axis >= 0; --axis) {
      if (output[axis] == 1) continue;
      Axis next{output[axis], {}};
      bool continues = count_ > 0;
      for (size_t k = 0; k < N; ++k) {
        next.strides[k] = strides[k][axis];
        continues =
            continues && next.strides[k] == axes_[count_ - 1].strides[k] * axes_[count_ - 1].length;
      }
      if (continues) {
        axes_[count_ - 1].length *= next.length;
      } else {
        axes_[count_++] = next;
      }
    }
    runs_ = output.elements() / length();
  }

  int64_t runs() const { return runs_; }
  constexpr int64_t length() const { return axes_[0].length; }
  /// The stride of an input within a run.
  constexpr int64_t step(size_t input) const { return axes_[0].strides[input]; }

  /// Runs come in sheets, within which each input's runs start a constant stride apart.
  int64_t runs_per_sheet() const { return axes_[1].length; }
  int64_t run_step(size_t input) const { return axes_[1].strides[input]; }

  /// Where each input's part of a run starts.
  constexpr Offsets offsets(int64_t run) const {
    Offsets result{};
    for (int i = 1; i < count_; ++i) {
      const int64_t position = i + 1 == count_ ? run : run % axes_[i].length;
      if (i + 1 < count_) run /= axes_[i].length;
      for (size_t k = 0; k < N; ++k) result[k] += position * axes_[i].strides[k];
    }
    return result;
  }

  /// Where each input has the output's element number `element`.
  constexpr Offsets offsets_of_element(int64_t element) const {
    const int64_t run = count_ > 1 ? element / length() : 0;
    Offsets result = offsets(run);
    for (size_t k = 0; k < N; ++k) result[k] += (element - run * length()) * step(k);
    return result;
  }

 private:
  struct Axis {
    int64_t length = 1;
    Offsets strides{};
  };

  std::array<Axis, Shape::kMaxRank> axes_{};  ///< Innermost first.
  int count_ = 0;
  int64_t runs_ = 0;
};

}  // namespace tenterhook
