#include <vector>

#include "core/strided.h"
#include "cpu/product.h"
#include "cpu/staged_product.h"

namespace tenterhook {
namespace {

constexpr int64_t kBlockColumns = 64;
constexpr int64_t kBlockRows = 384;

MatrixView view_of(const Tensor& matrix, bool transposed) {
  const int64_t width = matrix.shape().back();
  // A single column is contiguous either way; saying so lets the kernels skip a transposition.
  if (width == 1) return {matrix.raw(), 1, 1};
  return transposed ? MatrixView{matrix.raw(), 1, width} : MatrixView{matrix.raw(), width, 1};
}

/// A block of the product, and the matching block of its epilogue's operand.
struct Block {
  GemmArgs gemm;
  const void* operand;
};

// The blocks depend on the shape alone, so the result is the same for any number of threads.
std::vector<Block> split(const Block& whole, int64_t size) {
  const GemmArgs& gemm = whole.gemm;
  const int64_t block_rows = even_block_rows(gemm.rows, kBlockRows);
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
  const Epilogue epilogue(args, table);
  const int64_t columns = out.shape().back();
  const GemmArgs gemm{out.elements() / columns,
                      columns,
                      args.inputs[1].shape()[transpose_b ? 1 : 0],
                      view_of(args.inputs[0], attrs.flag("transpose_a")),
                      view_of(args.inputs[1], transpose_b),
                      out.raw(),
                      columns,
                      epilogue.bias,
                      epilogue.relu,
                      epilogue.relu_output};
  const int threads = threads_for_product(cpu, out.elements(), gemm.depth);
  if (StagedProduct::suits(gemm, table)) {
    return [product = std::make_shared<StagedProduct>(gemm, epilogue, table, threads)] {
      product->run();
    };
  }
  return [blocks = split({gemm, epilogue.operand}, size_of(out.dtype())), multiply = table.gemm,
          epilogue, threads] {
    parallel_for(threads, static_cast<int64_t>(blocks.size()), [&](int64_t block) {
      multiply(blocks[block].gemm);
      epilogue.finish(blocks[block].gemm, blocks[block].operand);
    });
  };
}

Kernel bind_batch_matmul(const KernelArgs& args, const Cpu& cpu) {
  const Tensor& a = args.inputs[0];
  const Tensor& b = args.inputs[1];
  const Tensor& out = args.outputs[0];
  const bool transpose_b = args.node.attrs.flag("transpose_b");
  const int rank = out.shape().rank();
  const Shape stack = out.shape().slice(0, rank - 2);
  const StridedRuns<2> runs(
      stack, {broadcast_strides(a.shape(), rank), broadcast_strides(b.shape(), rank)});
  const int64_t columns = out.shape().back();
  const int64_t area = out.shape()[rank - 2] * columns;
  const GemmArgs first{area / columns,
                       columns,
                       b.shape()[b.shape().rank() - (transpose_b ? 1 : 2)],
                       view_of(a, args.node.attrs.flag("transpose_a")),
                       view_of(b, transpose_b),
                       out.raw(),
                       columns,
                       nullptr,
                       false,
                       nullptr};
  return [=, blocks = split({first, nullptr}, size_of(out.dtype())), size = size_of(out.dtype()),
          multiply = cpu.table(out.dtype()).gemm, count = stack.elements(),
          chunk = rows_per_task(area),
          threads = threads_for_product(cpu, out.elements(), first.depth)] {
    parallel_chunks(threads, count, chunk, [&](int64_t begin, int64_t matrices) {
      for (int64_t matrix = begin; matrix < begin + matrices; ++matrix) {
        const auto offsets = runs.offsets(matrix / runs.length());
        const int64_t within = matrix % runs.length();
        for (const Block& block : blocks) {
          GemmArgs gemm = block.gemm;
          gemm.a.data = advance(gemm.a.data, (offsets[0] + within * runs.step(0)) * size);
          gemm.b.data = advance(gemm.b.data, (offsets[1] + within * runs.step(1)) * size);
          gemm.out = static_cast<std::byte*>(gemm.out) + matrix * area * size;
          multiply(gemm);
        }
      }
    });
  };
}

}  // namespace

void register_matmul_kernels(KernelFactories& factories) {
  factories["MatMul"] = bind_matmul;
  factories["FusedMatMul"] = bind_matmul;
  factories["BatchMatMul"] = bind_batch_matmul;
}

}  // namespace tenterhook
