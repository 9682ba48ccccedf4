#include "cpu/simd/eigen_gemm.h"

#if !defined(TENTERHOOK_WITHOUT_EIGEN)
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_MPL2_ONLY
#include <Eigen/Core>
#include <algorithm>
#endif

namespace tenterhook {
namespace {

#if defined(TENTERHOOK_WITHOUT_EIGEN)

// For testing the engine on a machine that has neither R nor Eigen.
template <typename T>
void multiply(const GemmArgs& args) {
  const auto at = [](const MatrixView& view, int64_t row, int64_t column) {
    return static_cast<const T*>(view.data)[row * view.row_stride + column * view.column_stride];
  };
  for (int64_t i = 0; i < args.rows; ++i) {
    for (int64_t j = 0; j < args.columns; ++j) {
      T& out = static_cast<T*>(args.out)[i * args.out_stride + j];
      double sum = args.accumulate ? out : 0;
      for (int64_t p = 0; p < args.depth; ++p) sum += at(args.a, i, p) * at(args.b, p, j);
      out = static_cast<T>(sum);
    }
  }
}

#else

// Blocks of this size keep Eigen's packing buffers on the stack, so a step does not allocate.
constexpr int64_t kBlock = 112;

template <typename T, int Order>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Order>;
template <typename M>
using Strided = Eigen::Map<M, Eigen::Unaligned, Eigen::OuterStride<> >;

template <typename T, int Order>
Strided<const Matrix<T, Order> > map(const MatrixView& view, int64_t rows, int64_t columns) {
  const int64_t stride = Order == Eigen::RowMajor ? view.row_stride : view.column_stride;
  return {static_cast<const T*>(view.data), rows, columns, Eigen::OuterStride<>(stride)};
}

template <typename T, int OrderA, int OrderB>
void multiply(const GemmArgs& args) {
  const auto a = map<T, OrderA>(args.a, args.rows, args.depth);
  const auto b = map<T, OrderB>(args.b, args.depth, args.columns);
  Strided<Matrix<T, Eigen::RowMajor> > out(static_cast<T*>(args.out), args.rows, args.columns,
                                           Eigen::OuterStride<>(args.out_stride));
  if (!args.accumulate) out.setZero();
  for (int64_t i = 0; i < args.rows; i += kBlock) {
    const int64_t rows = std::min(kBlock, args.rows - i);
    for (int64_t j = 0; j < args.columns; j += kBlock) {
      const int64_t columns = std::min(kBlock, args.columns - j);
      for (int64_t p = 0; p < args.depth; p += kBlock) {
        const int64_t depth = std::min(kBlock, args.depth - p);
        out.block(i, j, rows, columns).noalias() +=
            a.block(i, p, rows, depth) * b.block(p, j, depth, columns);
      }
    }
  }
}

template <typename T>
void multiply(const GemmArgs& args) {
  constexpr int kRows = Eigen::RowMajor;
  constexpr int kColumns = Eigen::ColMajor;
  const bool b_by_rows = args.b.column_stride == 1;
  if (args.a.column_stride == 1) {
    b_by_rows ? multiply<T, kRows, kRows>(args) : multiply<T, kRows, kColumns>(args);
  } else {
    b_by_rows ? multiply<T, kColumns, kRows>(args) : multiply<T, kColumns, kColumns>(args);
  }
}

#endif

template <typename T>
void apply_epilogue(const GemmArgs& args) {
  const auto* bias = static_cast<const T*>(args.bias);
  const auto* relu_output = static_cast<const T*>(args.relu_output);
  for (int64_t row = 0; row < args.rows; ++row) {
    for (int64_t column = 0; column < args.columns; ++column) {
      const int64_t at = row * args.out_stride + column;
      T value = static_cast<T*>(args.out)[at];
      if (bias != nullptr) value += bias[column];
      if (args.relu) value = value < 0 ? 0 : value;
      if (relu_output != nullptr) value = relu_output[at] > 0 ? value : 0;
      static_cast<T*>(args.out)[at] = value;
    }
  }
}

template <typename T>
void gemm(const GemmArgs& args) {
  multiply<T>(args);
  if (args.bias != nullptr || args.relu || args.relu_output != nullptr) apply_epilogue<T>(args);
}

}  // namespace

void eigen_gemm_float32(const GemmArgs& args) { gemm<float>(args); }
void eigen_gemm_float64(const GemmArgs& args) { gemm<double>(args); }

}  // namespace tenterhook
