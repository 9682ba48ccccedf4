#include "cuda/library_calls.h"

#include <algorithm>
#include <tuple>

#include "core/memory.h"

namespace tenterhook::gpu {
namespace {

// The libraries choose their algorithms, and so their rounding, by the alignment that they are
// told. Beyond a buffer's own it is an accident of the plan, which must not change a result.
constexpr int64_t kMostAlignment = 16;
static_assert(kBufferAlignment % kMostAlignment == 0);

MatrixLayout transpose_of(const RowMajor& matrix, DType dtype) {
  const auto moves = static_cast<uint64_t>((matrix.batch_stride | matrix.shift) * size_of(dtype));
  return {matrix.columns, matrix.rows, matrix.row_stride, matrix.batch_stride,
          alignment_of(reinterpret_cast<uintptr_t>(matrix.data) | moves, kMostAlignment)};
}

ImageLayout channels_last(int64_t count, int64_t channels, const Integers& positions,
                          const void* address) {
  ImageLayout layout{{count, channels},
                     Integers(2 + positions.size(), 1),
                     alignment_of(reinterpret_cast<uintptr_t>(address), kMostAlignment)};
  layout.dimensions.insert(layout.dimensions.end(), positions.begin(), positions.end());
  int64_t stride = channels;
  for (size_t axis = positions.size(); axis-- > 0; stride *= positions[axis]) {
    layout.strides[2 + axis] = stride;
  }
  layout.strides[0] = stride;
  return layout;
}

}  // namespace

Gemm row_major_gemm(DType dtype, const RowMajor& left, const RowMajor& right, const RowMajor& out) {
  return {dtype,
          transpose_of(right, dtype),
          transpose_of(left, dtype),
          transpose_of(out, dtype),
          right.is_transposed,
          left.is_transposed};
}

bool ImageLayout::operator==(const ImageLayout& other) const {
  return dimensions == other.dimensions && strides == other.strides && alignment == other.alignment;
}

bool Convolution::operator==(const Convolution& other) const {
  const auto fields = [](const Convolution& call) {
    return std::tie(call.dtype, call.output, call.x, call.filters, call.y, call.strides,
                    call.dilations, call.padding_before, call.padding_after, call.allows_tf32);
  };
  return fields(*this) == fields(other);
}

Convolution describe_convolution(DType dtype, Convolution::Output output, const Window& window,
                                 int64_t filters, const std::array<const void*, 3>& addresses) {
  // cuDNN has no convolution in one dimension, so that gets a second, of size 1.
  const auto each_axis = [&window](const auto& property) {
    Integers values;
    for (int i = kWindowAxes - std::max(window.spatial_rank, 2); i < kWindowAxes; ++i) {
      values.push_back(property(window.axes[i]));
    }
    return values;
  };
  const auto field = [&each_axis](int64_t WindowAxis::*member) {
    return each_axis([member](const WindowAxis& axis) { return axis.*member; });
  };
  return {dtype,
          output,
          channels_last(window.batch, window.channels, field(&WindowAxis::input), addresses[0]),
          channels_last(filters, window.channels, field(&WindowAxis::size), addresses[1]),
          channels_last(window.batch, filters, field(&WindowAxis::output), addresses[2]),
          field(&WindowAxis::stride),
          field(&WindowAxis::dilation),
          field(&WindowAxis::before),
          each_axis([](const WindowAxis& axis) { return axis.after(); })};
}

Window with_even_padding(Window window) {
  for (WindowAxis& axis : window.axes) {
    const int64_t on_both_sides = std::min(axis.before, axis.after());
    axis.input += axis.before + axis.after() - 2 * on_both_sides;
    axis.before = on_both_sides;
  }
  return window;
}

}  // namespace tenterhook::gpu
