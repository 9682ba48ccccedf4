#include <numeric>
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

// The blocks depend on the shape alone, so the result is the same for any number of threads. Those
// of a tall product are a multiple of four, and equal, so that two or four threads end together.
std::vector<Block> split(const Block& whole, int64_t size) {
  const GemmArgs& gemm = whole.gemm;
  const int64_t granules = divide_up(gemm.rows, kRowGranule);
  const int64_t fewest = divide_up(gemm.rows, kBlockRows);
  const int64_t across = divide_up(gemm.columns, kBlockColumns);
  const int64_t down = fewest == 1 ? 1 : round_up(fewest, 4 / std::gcd(across, int64_t{4}));
  std::vector<Block> blocks;
  for (int64_t i = 0; i < down; ++i) {
    const int64_t row = divide_up(granules * i, down) * kRowGranule;
    const int64_t end = std::min(gemm.rows, divide_up(granules * (i + 1), down) * kRowGranule);
    for (int64_t column = 0; column < gemm.columns; column += kBlockColumns) {
      const int64_t corner = (row * gemm.out_stride + column) * size;
      GemmArgs part = gemm;
      part.rows = end - row;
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

/// The gradient of a small kernel over many rows has too few blocks for the threads. So each task
/// takes a share of the depth, and their results are added in order.
Kernel bind_by_depth(const GemmArgs& gemm, int64_t shares, const Tensor& out,
                     const KernelTable& table, int threads) {
  const Tensor sums({out.dtype(), {shares, out.elements()}});
  const int64_t size = size_of(out.dtype());
  std::vector<Block> blocks;
  for (int64_t share = 0; share < shares; ++share) {
    const int64_t first = gemm.depth * share / shares;
    GemmArgs part = gemm;
    part.depth = gemm.depth * (share + 1) / shares - first;
    part.a.data = advance(gemm.a.data, first * gemm.a.column_stride * size);
    part.b.data = advance(gemm.b.data, first * gemm.b.row_stride * size);
    part.out = sums.raw() + share * out.bytes();
    for (const Block& block : split({part, nullptr}, size)) blocks.push_back(block);
  }
  return [blocks, sums, &table, threads,
          total = SumArgs{sums.raw(), out.raw(), shares, out.elements(), 1}] {
    parallel_for(threads, static_cast<int64_t>(blocks.size()),
                 [&](int64_t block) { table.gemm(blocks[block].gemm); });
    table.sum_each_column(total);
  };
}

int64_t shares_of_depth(const GemmArgs& gemm) {
  constexpr int64_t kEnoughBlocks = 8;
  constexpr int64_t kLeastDepth = 384;
  const int64_t blocks = divide_up(gemm.rows, kBlockRows) * divide_up(gemm.columns, kBlockColumns);
  int64_t shares = 1;
  while (2 * shares * blocks <= kEnoughBlocks && 2 * shares * kLeastDepth <= gemm.depth)
    shares *= 2;
  return shares;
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
  // Only a gradient is cut by depth, or a row's prediction would vary with the size of its batch.
  if (args.node.op.name == "MatMul" && attrs.flag("transpose_a") && shares_of_depth(gemm) > 1) {
    return bind_by_depth(gemm, shares_of_depth(gemm), out, table, threads);
  }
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
