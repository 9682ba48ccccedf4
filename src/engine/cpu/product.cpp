#include "cpu/product.h"

namespace tenterhook {

int threads_for_product(const Cpu& cpu, int64_t outputs, int64_t depth) {
  constexpr double kMultiplicationsPerThread = 500'000;
  const double work = static_cast<double>(outputs) * static_cast<double>(depth);
  return static_cast<int>(std::clamp<double>(work / kMultiplicationsPerThread, 1, cpu.threads));
}

Epilogue::Epilogue(const KernelArgs& args, const KernelTable& table)
    : element_size_(size_of(args.outputs[0].dtype())) {
  const Attrs& attrs = args.node.attrs;
  const std::string op = attrs.has("epilogue") ? attrs.string("epilogue") : "";
  if (attrs.flag("bias")) bias = args.inputs[2].raw();
  if (op == "Relu") {
    relu = true;
  } else if (op == "ReluGrad") {
    relu_output = args.inputs.back().raw();
  } else {
    unary_ = table.unary(op.c_str());
    binary_ = table.binary(op.c_str()).both;
    if (binary_ != nullptr) operand = args.inputs.back().raw();
  }
}

void Epilogue::apply(const GemmArgs& gemm, const void* operand_block) const {
  const bool is_contiguous = gemm.out_stride == gemm.columns;
  const int64_t runs = is_contiguous ? 1 : gemm.rows;
  const int64_t length = is_contiguous ? gemm.rows * gemm.columns : gemm.columns;
  for (int64_t run = 0; run < runs; ++run) {
    const int64_t offset = run * gemm.out_stride * element_size_;
    void* out = static_cast<std::byte*>(gemm.out) + offset;
    unary_ != nullptr ? unary_(out, out, length)
                      : binary_(out, advance(operand_block, offset), out, length);
  }
}

SharedFactor::SharedFactor(const KernelTable& table, DType dtype, const MatrixView& matrix,
                           int64_t depth, int64_t columns)
    : pack_(table.pack), matrix_(matrix), depth_(depth), columns_(columns) {
  if (pack_ == nullptr) return;
  packed_ = Tensor({dtype, {round_up(depth, kPackingGranule), round_up(columns, kPackingGranule)}});
}

void SharedFactor::refresh() const {
  if (pack_ != nullptr) pack_(matrix_, depth_, columns_, packed_.raw());
}

GemmArgs SharedFactor::times(const MatrixView& a, int64_t rows, void* out,
                             int64_t out_stride) const {
  GemmArgs gemm{rows, columns_, depth_, a, matrix_, out, out_stride, nullptr, false, nullptr};
  gemm.is_packed = pack_ != nullptr;
  if (gemm.is_packed) gemm.b.data = packed_.raw();
  return gemm;
}

}  // namespace tenterhook
