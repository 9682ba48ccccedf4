#include "cpu/staged_product.h"

#include "core/copy.h"

namespace tenterhook {
namespace {

constexpr int64_t kStagedRows = 48;
constexpr int64_t kStripColumns = 1024;
constexpr int64_t kPartDepth = 1024;
constexpr int64_t kGap = 16;  // Between staged rows, to spread them over the cache's sets.
constexpr int64_t kSize = sizeof(float);

}  // namespace

// Eigen, which the tables with no `pack` use, makes such copies itself.
bool StagedProduct::suits(const GemmArgs& gemm, const KernelTable& table) {
  return table.pack != nullptr && gemm.rows >= 384 && gemm.columns >= 256 && gemm.depth >= 512;
}

StagedProduct::StagedProduct(const GemmArgs& gemm, const Epilogue& epilogue,
                             const KernelTable& table, int threads)
    : gemm_(gemm),
      epilogue_(epilogue),
      multiply_(table.gemm),
      threads_(threads),
      block_rows_(even_block_rows(gemm.rows, kStagedRows)),
      parts_(divide_up(gemm.depth, kPartDepth)),
      part_depth_(divide_up(gemm.depth, parts_)),
      stages_(threads, {DType::kFloat32, {kPartDepth + kGap, kStagedRows + kGap}}) {
  for (int64_t column = 0; column < gemm.columns; column += kStripColumns) {
    for (int64_t first = 0; first < gemm.depth; first += part_depth_) {
      MatrixView part = gemm.b;
      part.data =
          advance(part.data, (first * part.row_stride + column * part.column_stride) * kSize);
      factors_.emplace_back(table, DType::kFloat32, part, std::min(part_depth_, gemm.depth - first),
                            std::min(kStripColumns, gemm.columns - column));
    }
  }
}

void StagedProduct::run() {
  const auto factors = static_cast<int64_t>(factors_.size());
  parallel_for(threads_, factors, [this](int64_t factor) { factors_[factor].refresh(); });
  const int64_t blocks = divide_up(gemm_.rows, block_rows_);
  parallel_for(threads_, blocks * (factors / parts_),
               [&](int64_t task) { run_block(task % blocks * block_rows_, task / blocks); });
}

MatrixView StagedProduct::stage(int64_t row, int64_t rows, int64_t first, std::byte* to) const {
  const MatrixView& a = gemm_.a;
  const auto* from = static_cast<const std::byte*>(a.data) +
                     (row * a.row_stride + first * a.column_stride) * kSize;
  const int64_t depth = std::min(part_depth_, gemm_.depth - first);
  if (a.column_stride == 1) {
    copy_runs(to, (kPartDepth + kGap) * kSize, from, a.row_stride * kSize, rows, depth * kSize);
    return {to, kPartDepth + kGap, 1};
  }
  copy_runs(to, (kStagedRows + kGap) * kSize, from, a.column_stride * kSize, depth, rows * kSize);
  return {to, 1, kStagedRows + kGap};
}

void StagedProduct::run_block(int64_t row, int64_t strip) {
  const Scratch::Lease lease(stages_);
  const int64_t rows = std::min(block_rows_, gemm_.rows - row);
  const int64_t corner = (row * gemm_.out_stride + strip * kStripColumns) * kSize;
  for (int64_t part = 0; part < parts_; ++part) {
    GemmArgs gemm = factors_[strip * parts_ + part].times(
        stage(row, rows, part * part_depth_, lease.buffer().raw()), rows,
        static_cast<std::byte*>(gemm_.out) + corner, gemm_.out_stride);
    gemm.accumulate = part > 0;
    const bool is_last = part + 1 == parts_;
    if (is_last) {
      gemm.bias = advance(epilogue_.bias, strip * kStripColumns * kSize);
      gemm.relu = epilogue_.relu;
      gemm.relu_output = advance(epilogue_.relu_output, corner);
    }
    multiply_(gemm);
    if (is_last) epilogue_.finish(gemm, advance(epilogue_.operand, corner));
  }
}

}  // namespace tenterhook
