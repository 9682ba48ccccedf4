#pragma once

#include <vector>

#include "cpu/product.h"
#include "cpu/scratch.h"

namespace tenterhook {

/// A product so large that its operands don't stay in the cache, least of all if their rows are a
/// power of two apart. `b` is packed once, and each task copies a part of `a` at a time. The result
/// has the same bits as the plain product's.
class StagedProduct {
 public:
  static bool suits(const GemmArgs& gemm, const KernelTable& table);

  StagedProduct(const GemmArgs& gemm, const Epilogue& epilogue, const KernelTable& table,
                int threads);

  void run();

 private:
  void run_block(int64_t row, int64_t strip);
  MatrixView stage(int64_t row, int64_t rows, int64_t first, std::byte* to) const;

  GemmArgs gemm_;
  Epilogue epilogue_;
  void (*multiply_)(const GemmArgs& args);
  int threads_;
  int64_t block_rows_;
  int64_t parts_;
  int64_t part_depth_;
  /// For each strip of columns, each part of the depth.
  std::vector<SharedFactor> factors_;
  Scratch stages_;
};

}  // namespace tenterhook
