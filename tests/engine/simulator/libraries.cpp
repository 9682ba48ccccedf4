#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "core/error.h"
#include "simulator/simulator.h"

namespace tenterhook::gpu {
namespace {

template <typename T>
double factor(T value, bool allows_tf32, bool allows_bfloat16 = false) {
  constexpr uint32_t kTf32Bits = 0xffffe000;
  constexpr uint32_t kBfloat16Bits = 0xffff0000;
  if constexpr (sizeof(T) == sizeof(uint32_t)) {
    if (!allows_tf32 && !allows_bfloat16) return value;
    uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof(bits));
    bits &= allows_bfloat16 ? kBfloat16Bits : kTf32Bits;
    std::memcpy(&value, &bits, sizeof(bits));
  }
  return value;
}

template <typename T>
T* aligned(void* operand, int64_t alignment) {
  require(reinterpret_cast<uintptr_t>(operand) % alignment == 0, "An operand is misaligned.");
  return static_cast<T*>(operand);
}

/// An algorithm for wider loads takes more terms between two roundings.
template <typename T>
void add_term(double& sum, double term, int64_t position, int64_t alignment) {
  const int64_t terms_in_a_load = std::max<int64_t>(alignment / sizeof(T), 1);
  sum += term;
  if ((position + 1) % terms_in_a_load == 0) sum = static_cast<T>(sum);
}

template <typename T>
void multiply(const Gemm& gemm, const LibraryPlan::Operands& operands) {
  const T* a = aligned<T>(operands[0], gemm.a.alignment);
  const T* b = aligned<T>(operands[1], gemm.b.alignment);
  T* out = aligned<T>(operands[2], gemm.out.alignment);
  const T* bias = gemm.has_bias ? aligned<T>(operands[3], Gemm::kBiasAlignment) : nullptr;
  const auto at = [](const MatrixLayout& layout, int64_t matrix, int64_t row, int64_t column) {
    return matrix * layout.batch_stride + column * layout.leading + row;
  };
  const int64_t alignment = std::min({gemm.a.alignment, gemm.b.alignment, gemm.out.alignment});
  for (int64_t n = 0; n < gemm.batch; ++n) {
    for (int64_t j = 0; j < gemm.out.columns; ++j) {
      for (int64_t i = 0; i < gemm.out.rows; ++i) {
        T& result = out[at(gemm.out, n, i, j)];
        double sum = (gemm.accumulates ? result : 0) + (bias == nullptr ? 0.0 : bias[i]);
        for (int64_t k = 0; k < gemm.depth(); ++k) {
          const T left = a[gemm.transposes_a ? at(gemm.a, n, k, i) : at(gemm.a, n, i, k)];
          const T right = b[gemm.transposes_b ? at(gemm.b, n, j, k) : at(gemm.b, n, k, j)];
          add_term<T>(sum,
                      factor(left, gemm.allows_tf32, gemm.allows_bfloat16) *
                          factor(right, gemm.allows_tf32, gemm.allows_bfloat16),
                      k, alignment);
        }
        const bool is_cut = sum < 0 || (std::isnan(sum) && simulation().relu_drops_nan);
        result = gemm.has_relu && is_cut ? 0 : static_cast<T>(sum);
      }
    }
  }
}

/// Where each pair of an output position and a filter position lies in the three tensors, if it is
/// not in the padding.
std::vector<std::array<int64_t, 3>> meetings(const Convolution& call) {
  std::vector<std::array<int64_t, 3>> found{{0, 0, 0}};
  for (size_t axis = 0; axis < call.strides.size(); ++axis) {
    const int64_t length = call.x.dimensions[axis + 2];
    const int64_t size = call.filters.dimensions[axis + 2];
    const int64_t padded = length + call.padding_before[axis] + call.padding_after[axis];
    const int64_t outputs =
        1 + (padded - (size - 1) * call.dilations[axis] - 1) / call.strides[axis];
    require(outputs == call.y.dimensions[axis + 2], "y has the wrong shape.");
    std::vector<std::array<int64_t, 3>> extended;
    for (const auto& [x, filter, y] : found) {
      for (int64_t i = 0; i < outputs * size; ++i) {
        const int64_t from = i / size * call.strides[axis] + i % size * call.dilations[axis] -
                             call.padding_before[axis];
        if (from < 0 || from >= length) continue;
        extended.push_back({x + from * call.x.strides[axis + 2],
                            filter + i % size * call.filters.strides[axis + 2],
                            y + i / size * call.y.strides[axis + 2]});
      }
    }
    found = extended;
  }
  return found;
}

template <typename T>
void convolve(const Convolution& call, const LibraryPlan::Operands& operands) {
  const std::array<const ImageLayout*, 3> layouts{&call.x, &call.filters, &call.y};
  std::array<T*, 3> tensors{};
  for (int i = 0; i < 3; ++i) tensors[i] = aligned<T>(operands[i], layouts[i]->alignment);
  const int written = call.output == Convolution::Output::kX   ? 0
                      : call.output == Convolution::Output::kY ? 2
                                                               : 1;
  const int first = (written + 1) % 3;
  const int second = (written + 2) % 3;
  const int64_t alignment = std::min({call.x.alignment, call.filters.alignment, call.y.alignment});
  std::vector<double> sums(Shape(layouts[written]->dimensions).elements());
  for (const auto& [x, filter, y] : meetings(call)) {
    for (int64_t n = 0; n < call.x.dimensions[0]; ++n) {
      for (int64_t k = 0; k < call.y.dimensions[1]; ++k) {
        for (int64_t c = 0; c < call.x.dimensions[1]; ++c) {
          const std::array<int64_t, 3> at{
              x + n * call.x.strides[0] + c * call.x.strides[1],
              filter + k * call.filters.strides[0] + c * call.filters.strides[1],
              y + n * call.y.strides[0] + k * call.y.strides[1]};
          add_term<T>(sums[at[written]],
                      factor(tensors[first][at[first]], call.allows_tf32) *
                          factor(tensors[second][at[second]], call.allows_tf32),
                      c, alignment);
        }
      }
    }
  }
  for (size_t i = 0; i < sums.size(); ++i) tensors[written][i] = static_cast<T>(sums[i]);
}

}  // namespace

void reference_gemm(const Gemm& gemm, const LibraryPlan::Operands& operands) {
  require(gemm.batch <= Gemm::kMostInABatch, "The batch is too long.");
  for (const MatrixLayout& layout : {gemm.a, gemm.b, gemm.out}) {
    require(layout.rows > 0 && layout.columns > 0 && layout.leading >= layout.rows,
            "A matrix is malformed.");
  }
  require(gemm.out.rows == (gemm.transposes_a ? gemm.a.columns : gemm.a.rows) &&
              gemm.out.columns == (gemm.transposes_b ? gemm.b.rows : gemm.b.columns) &&
              gemm.depth() == (gemm.transposes_b ? gemm.b.columns : gemm.b.rows),
          "The matrices don't fit.");
  gemm.dtype == DType::kFloat64 ? multiply<double>(gemm, operands)
                                : multiply<float>(gemm, operands);
}

void reference_convolution(const Convolution& call, const LibraryPlan::Operands& operands) {
  call.dtype == DType::kFloat64 ? convolve<double>(call, operands)
                                : convolve<float>(call, operands);
}

}  // namespace tenterhook::gpu
