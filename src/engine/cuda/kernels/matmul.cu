#include <limits>

#include "core/strided.h"
#include "cuda/kernels/kernels.h"

namespace tenterhook::gpu {
namespace {

constexpr int64_t place_in_matrix(const MatrixLayout& layout, bool transposes, int64_t matrix,
                                  int64_t row, int64_t column) {
  return matrix * layout.batch_stride +
         (transposes ? row * layout.leading + column : column * layout.leading + row);
}

// A plain sum, for the products that cuBLASLt refuses, such as those of no terms.
template <typename T>
void multiply_directly(KernelBuilder& build, Gemm gemm, const LibraryPlan::Operands& operands) {
  const auto* a = static_cast<const T*>(operands[0]);
  const auto* b = static_cast<const T*>(operands[1]);
  auto* out = static_cast<T*>(operands[2]);
  const int64_t area = gemm.out.rows * gemm.out.columns;
  build.elements(gemm.batch * area, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
    const int64_t matrix = i / area;
    const int64_t row = i % gemm.out.rows;
    const int64_t column = i % area / gemm.out.rows;
    T& result = out[place_in_matrix(gemm.out, false, matrix, row, column)];
    T sum = 0;
    for (int64_t k = 0; k < gemm.depth(); ++k) {
      sum += a[place_in_matrix(gemm.a, gemm.transposes_a, matrix, row, k)] *
             b[place_in_matrix(gemm.b, gemm.transposes_b, matrix, k, column)];
    }
    result = gemm.accumulates ? result + sum : sum;
  });
}

/// The matrices in a tensor's last two dimensions or, if `is_one`, all its rows as one matrix.
RowMajor matrix_of(const Tensor& tensor, bool is_transposed, bool is_one) {
  const Shape& shape = tensor.shape();
  const int64_t rows = shape.slice(is_one ? 0 : shape.rank() - 2, shape.rank() - 1).elements();
  return {tensor.raw(), rows, shape.back(), shape.back(), is_transposed};
}

void bind_matmul(const KernelArgs& args, KernelBuilder& build) {
  const Attrs& attrs = args.node.attrs;
  const Tensor& out = args.outputs[0];
  std::byte* bias = attrs.flag("bias") ? args.inputs[2].raw() : nullptr;
  Gemm gemm = row_major_gemm(
      out.dtype(), matrix_of(args.inputs[0], attrs.flag("transpose_a"), true),
      matrix_of(args.inputs[1], attrs.flag("transpose_b"), true), matrix_of(out, false, true));
  gemm.has_bias = bias != nullptr && reinterpret_cast<uintptr_t>(bias) % Gemm::kBiasAlignment == 0;
  gemm.has_relu = gemm.has_bias && attrs.has("epilogue") && attrs.string("epilogue") == "Relu";
  const LibraryPlan::Operands operands{args.inputs[1].raw(), args.inputs[0].raw(), out.raw(), bias};
  const Multiplier multiplier(build, gemm, operands);
  multiplier.multiply(operands);
  finish_product(args, build, !multiplier.gemm().has_bias, !multiplier.gemm().has_relu);
}

// One call takes each run of matrices that lie a constant stride apart.
void bind_batch_matmul(const KernelArgs& args, KernelBuilder& build) {
  const Tensor& out = args.outputs[0];
  const int rank = out.shape().rank();
  const StridedRuns<2> runs(out.shape().slice(0, rank - 2),
                            {broadcast_strides(args.inputs[0].shape(), rank),
                             broadcast_strides(args.inputs[1].shape(), rank)});
  const auto series = [&runs](RowMajor matrix, int64_t stride) {
    matrix.batch_stride = stride;
    matrix.shift = runs.runs() > 1 ? matrix.rows * matrix.columns : 0;
    return matrix;
  };
  const Attrs& attrs = args.node.attrs;
  const int64_t area = out.shape()[rank - 2] * out.shape().back();
  Gemm gemm = row_major_gemm(
      out.dtype(),
      series(matrix_of(args.inputs[0], attrs.flag("transpose_a"), false), runs.step(0)),
      series(matrix_of(args.inputs[1], attrs.flag("transpose_b"), false), runs.step(1)),
      series(matrix_of(out, false, false), area));
  const auto operands_of = [&, size = size_of(out.dtype())](int64_t run, int64_t first) {
    const auto offsets = runs.offsets(run);
    return LibraryPlan::Operands{args.inputs[1].raw() + (offsets[1] + first * runs.step(1)) * size,
                                 args.inputs[0].raw() + (offsets[0] + first * runs.step(0)) * size,
                                 out.raw() + (run * runs.length() + first) * area * size, nullptr};
  };
  for (int64_t first = 0; first < runs.length(); first += Gemm::kMostInABatch) {
    gemm.batch = std::min(runs.length() - first, int64_t{Gemm::kMostInABatch});
    const Multiplier multiplier(build, gemm, operands_of(0, first));
    for (int64_t run = 0; run < runs.runs(); ++run) multiplier.multiply(operands_of(run, first));
  }
}

}  // namespace

Multiplier::Multiplier(KernelBuilder& build, const Gemm& gemm,
                       const LibraryPlan::Operands& operands)
    : build_(build), gemm_(gemm) {
  gemm_.allows_tf32 = build.options().allow_tf32;
  gemm_.allows_bfloat16 = build.options().allow_bfloat16;
  const auto try_plan = [this] {
    const bool may_ask = build_.options().use_libraries && gemm_.depth() > 0;
    plan_ = may_ask ? build_.context().driver().plan(gemm_) : nullptr;
  };
  try_plan();
  if (gemm_.has_relu && (!plan_ || !relu_keeps_nan(operands))) {
    gemm_.has_relu = false;
    try_plan();
  }
  if (gemm_.has_bias && !plan_) {
    gemm_.has_bias = false;
    try_plan();
  }
  if (plan_) build.set_place("gpu, by cuBLASLt");
}

// A ReLU that turned NaN into 0 would hide a divergence from the loss while it reached the weights.
// cuBLASLt does not say which it does, so each plan is tried once, on a bias of NaN.
bool Multiplier::relu_keeps_nan(LibraryPlan::Operands operands) const {
  const Tensor bias =
      Tensor::filled({gemm_.dtype, {gemm_.out.rows}}, std::numeric_limits<double>::quiet_NaN());
  operands[3] = build_.scratch<std::byte>(bias.bytes());
  build_.context().upload(operands[3], bias.raw(), bias.bytes());
  build_.bind(plan_, operands)();
  const Tensor first({gemm_.dtype, {}});
  build_.context().download(first.raw(), operands[2], first.bytes());
  return !first.is_finite();
}

void Multiplier::multiply(const LibraryPlan::Operands& operands) const {
  if (plan_) return build_.add(build_.bind(plan_, operands));
  gemm_.dtype == DType::kFloat64 ? multiply_directly<double>(build_, gemm_, operands)
                                 : multiply_directly<float>(build_, gemm_, operands);
}

void register_matmul_kernels(KernelFactories& factories) {
  factories["MatMul"] = factories["FusedMatMul"] = bind_matmul;
  factories["BatchMatMul"] = bind_batch_matmul;
}

}  // namespace tenterhook::gpu
