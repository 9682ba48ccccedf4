#include "cpu/sparse_product.h"

#include <cstring>
#include <type_traits>

namespace tenterhook {

SparseProduct::SparseProduct(const KernelTable& table, DType dtype, int threads, int64_t rows,
                             int64_t depth)
    : combine_(table.layers.combine_sparse_rows),
      dtype_(dtype),
      weights_(threads, {dtype, {rows * depth}}),
      offsets_(threads, {DType::kInt64, {rows * depth}}),
      ends_(threads, {DType::kInt64, {std::max(rows, depth)}}) {}

bool SparseProduct::suits(int64_t columns) { return columns >= 128; }

bool SparseProduct::is_sparse(const Tensor& tensor) {
  constexpr int64_t kSamples = 1024;
  constexpr double kDensest = 0.3;
  // Odd, so that the samples fall in every channel of the usual widths.
  const int64_t step = tensor.elements() / kSamples | 1;
  double balance = 0;
  for (int64_t i = 0; i < tensor.elements(); i += step) balance += kDensest - (tensor.at(i) != 0);
  return balance > 0;
}

void SparseProduct::multiply(const GemmArgs& gemm) {
  const Scratch::Lease weights(weights_);
  const Scratch::Lease offsets(offsets_);
  const Scratch::Lease ends(ends_);
  visit_float(dtype_, [&, a = gemm.a, depth = gemm.depth, b_stride = gemm.b.row_stride](auto zero) {
    using T = decltype(zero);
    T* weight = weights.buffer().data<T>();
    auto* offset = offsets.buffer().data<int64_t>();
    int64_t found = 0;
    for (int64_t row = 0; row < gemm.rows; ++row) {
      const T* from = static_cast<const T*>(a.data) + row * a.row_stride;
      // Every element is written and only some are kept, because a branch would be guessed wrong.
      for (int64_t at = 0; at < depth * b_stride; at += b_stride, from += a.column_stride) {
        std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t> bits = 0;
        std::memcpy(&bits, from, sizeof(T));
        std::memcpy(weight + found, &bits, sizeof(T));
        offset[found] = at;
        found += (bits << 1) != 0;
      }
      ends.buffer().data<int64_t>()[row] = found;
    }
  });
  combine_({weights.buffer().raw(), offsets.buffer().data<int64_t>(), ends.buffer().data<int64_t>(),
            gemm.rows, gemm.b.data, gemm.columns, gemm.out, gemm.out_stride, gemm.accumulate});
}

void transpose_matrix(DType dtype, const void* from, int64_t rows, int64_t columns, void* to) {
  visit_float(dtype, [=](auto zero) {
    using T = decltype(zero);
    for (int64_t column = 0; column < columns; ++column) {
      for (int64_t row = 0; row < rows; ++row) {
        static_cast<T*>(to)[column * rows + row] =
            static_cast<const T*>(from)[row * columns + column];
      }
    }
  });
}

}  // namespace tenterhook
