#include <utility>
#include <vector>

#include "cpu/kernels.h"

namespace tenterhook {
namespace {

constexpr int64_t kBlockColumns = 64;
constexpr int64_t kBlockRows = 384;
constexpr int64_t kRowGranule = 24;  // A whole number of register tiles on every instruction set.
constexpr int64_t kMultiplicationsPerThread = 500'000;

MatrixView view_of(const Tensor& matrix, bool transposed) {
  const int64_t width = matrix.shape().back();
  // A single column is contiguous either way; saying so lets the kernels skip a transposition.
  if (width == 1) return {matrix.raw(), 1, 1};
  return transposed ? MatrixView{matrix.raw(), 1, width} : MatrixView{matrix.raw(), width, 1};
}

const void* advance(const void* data, int64_t bytes) {
  return data == nullptr ? nullptr : static_cast<const std::byte*>(data) + bytes;
}

/// A block of the product, and the element-wise op that follows it if the product can't hold that.
struct Block {
  GemmArgs gemm;
  const void* operand;
};

struct Epilogue {
  UnarySpan unary = nullptr;
  BinarySpan binary = nullptr;
  int64_t element_size = 0;

  void apply(const Block& block) const {
    if (unary == nullptr && binary == nullptr) return;
    const GemmArgs& gemm = block.gemm;
    const bool is_contiguous = gemm.out_stride == gemm.columns;
    const int64_t runs = is_contiguous ? 1 : gemm.rows;
    const int64_t length = is_contiguous ? gemm.rows * gemm.columns : gemm.columns;
    for (int64_t run = 0; run < runs; ++run) {
      const int64_t offset = run * gemm.out_stride * element_size;
      void* out = static_cast<std::byte*>(gemm.out) + offset;
      unary != nullptr ? unary(out, out, length)
                       : binary(out, advance(block.operand, offset), out, length);
    }
  }
};

// `a' x` for a vector x is the row `x' a`, which has the same bytes and runs along the rows of `a`.
GemmArgs as_row_if_better(GemmArgs gemm) {
  if (gemm.columns != 1 || gemm.a.column_stride == 1 || gemm.bias != nullptr) return gemm;
  const MatrixView a = gemm.a;
  gemm.a = {gemm.b.data, gemm.depth, gemm.b.row_stride};
  gemm.b = {a.data, a.column_stride, a.row_stride};
  std::swap(gemm.rows, gemm.columns);
  gemm.out_stride = gemm.columns;
  return gemm;
}

// The blocks depend on the shape alone, so the result is the same for any number of threads.
std::vector<Block> split(const Block& whole, int64_t size) {
  const GemmArgs& gemm = whole.gemm;
  const int64_t row_blocks = (gemm.rows + kBlockRows - 1) / kBlockRows;
  const int64_t granules = (gemm.rows + kRowGranule - 1) / kRowGranule;
  const int64_t block_rows = (granules + row_blocks - 1) / row_blocks * kRowGranule;
  std::vector<Block> blocks;
  for (int64_t row = 0; row < gemm.rows; row += block_rows) {
    for (int64_t column = 0; column < gemm.columns; column += kBlockColumns) {
      const int64_t corner = (row * gemm.out_stride + column) * size;
      GemmArgs part = gemm;
      part.rows = std::min(block_rows, gemm.rows - row);
      part.columns = std::min(kBlockColumns, gemm.columns - column);
      part.a.data = advance(gemm.a.data, row * gemm.a.row_stride * size);
      part.b.data = advance(gemm.b.data, column * gemm.b.column_stride * size);
      part.out = static_cast<std::byte*>(gemm.out) + corner;
      part.bias = advance(gemm.bias, column * size);
      part.relu_output = advance(gemm.relu_output, corner);
      blocks.push_back({part, advance(whole.operand, corner)});
    }
  }
  return blocks;
}

Kernel bind_matmul(const KernelArgs& args, const Cpu& cpu) {
  const Attrs& attrs = args.node.attrs;
  const Tensor& out = args.outputs[0];
  const KernelTable& table = cpu.table(out.dtype());
  const bool transpose_b = attrs.flag("transpose_b");
  const std::string then = attrs.has("epilogue") ? attrs.string("epilogue") : "";
  const void* operand = args.inputs.back().raw();

  const int64_t columns = out.shape().back();
  const GemmArgs gemm{out.elements() / columns,
                      columns,
                      args.inputs[1].shape()[transpose_b ? 1 : 0],
                      view_of(args.inputs[0], attrs.flag("transpose_a")),
                      view_of(args.inputs[1], transpose_b),
                      out.raw(),
                      columns,
                      attrs.flag("bias") ? args.inputs[2].raw() : nullptr,
                      then == "Relu",
                      then == "ReluGrad" ? operand : nullptr};
  Epilogue epilogue;
  if (!gemm.relu && gemm.relu_output == nullptr) {
    epilogue = {table.unary(then.c_str()), table.binary(then.c_str()).both, size_of(out.dtype())};
  }
  const Block whole{as_row_if_better(gemm), epilogue.binary != nullptr ? operand : nullptr};
  const double work = static_cast<double>(out.elements()) * static_cast<double>(gemm.depth);
  const auto threads =
      static_cast<int>(std::min<double>(cpu.threads, work / kMultiplicationsPerThread));
  return [blocks = split(whole, size_of(out.dtype())), multiply = table.gemm, epilogue, threads] {
    parallel_for(threads, static_cast<int64_t>(blocks.size()), [&](int64_t block) {
      multiply(blocks[block].gemm);
      epilogue.apply(blocks[block]);
    });
  };
}

}  // namespace

void register_matmul_kernels(KernelFactories& factories) {
  factories["MatMul"] = bind_matmul;
  factories["FusedMatMul"] = bind_matmul;
}

}  // namespace tenterhook
