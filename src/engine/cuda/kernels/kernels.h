#pragma once

#include <string>
#include <vector>

#include "core/registry.h"
#include "cuda/kernel_builder.h"
#include "graph/op.h"

// A factory adds a node's launches to the builder. It is not called for a pure node whose outputs
// are all empty. No kernel of ours uses atomics, so every result is the same from run to run.
//
// nvcc allows a body only in a named function that is not generic, and only with `[=]`. So a
// factory for several dtypes is the static method `bind` of a class template.

namespace tenterhook::gpu {

using KernelFactory = void (*)(const KernelArgs& args, KernelBuilder& build);
using KernelFactories = Registry<KernelFactory>;

/// Binds `Op<float>` or `Op<double>`, as input number `Input` is.
template <template <typename> typename Op, size_t Input = 0>
void for_floats(const KernelArgs& args, KernelBuilder& build) {
  args.inputs[Input].dtype() == DType::kFloat64 ? Op<double>::bind(args, build)
                                                : Op<float>::bind(args, build);
}

/// The same for any dtype.
template <template <typename> typename Op, size_t Input = 0>
void for_dtypes(const KernelArgs& args, KernelBuilder& build) {
  visit_dtype(args.inputs[Input].dtype(),
              [&](auto zero) { Op<decltype(zero)>::bind(args, build); });
}

// movement.cu. Sizes and strides are in bytes.

void clear(KernelBuilder& build, void* memory, int64_t bytes);
void copy_rows(KernelBuilder& build, void* to, int64_t to_stride, const void* from,
               int64_t from_stride, int64_t rows, int64_t row_bytes);
inline void copy(KernelBuilder& build, void* to, const void* from, int64_t bytes) {
  copy_rows(build, to, 0, from, 0, 1, bytes);
}
/// Gives `to` the elements of `from`, which has `type`, with its axes in `order`.
void transpose(KernelBuilder& build, void* to, const void* from, const TensorType& type,
               const Integers& order);

struct TableLayout {
  int64_t tables;
  int64_t table_stride;
  int64_t row_stride;
  int64_t row_bytes;
};
/// From each table in turn, the rows that `ids` name. A negative id gives zeros.
void gather_rows(KernelBuilder& build, void* to, const void* from, const Ids& ids,
                 const TableLayout& layout);

// elementwise.cu

/// Applies, in place, those parts of a fused product's bias and epilogue that are asked for.
void finish_product(const KernelArgs& args, KernelBuilder& build, bool adds_bias,
                    bool applies_epilogue);
void add_in_place(KernelBuilder& build, const Tensor& sum, const Tensor& term);

// indexing.cu

void check_each_in_range(KernelBuilder& build, DataProblem::Kind kind, const Tensor& values,
                         int64_t limit);

// matmul.cu

/// One shape of product, on cuBLASLt if that can do it and otherwise on a kernel of ours.
class Multiplier {
 public:
  /// A bias and a ReLU are up to the caller unless gemm() still has them.
  Multiplier(KernelBuilder& build, const Gemm& gemm, const LibraryPlan::Operands& operands);

  const Gemm& gemm() const { return gemm_; }
  /// Adds a launch. The operands must be as aligned as the Gemm says.
  void multiply(const LibraryPlan::Operands& operands) const;

 private:
  bool relu_keeps_nan(LibraryPlan::Operands operands) const;

  KernelBuilder& build_;
  Gemm gemm_;
  std::shared_ptr<LibraryPlan> plan_;
};

// update.cu

/// See Accelerator::bind_log().
void append_to_log(KernelBuilder& build, const std::vector<Tensor>& scalars, double* log);

void register_categorical_kernels(KernelFactories& factories);
void register_convolution_kernels(KernelFactories& factories);
void register_ctc_kernels(KernelFactories& factories);
void register_elementwise_kernels(KernelFactories& factories);
void register_indexing_kernels(KernelFactories& factories);
void register_linear_algebra_kernels(KernelFactories& factories);
void register_logic_kernels(KernelFactories& factories);
void register_matmul_kernels(KernelFactories& factories);
void register_movement_kernels(KernelFactories& factories);
void register_normalization_kernels(KernelFactories& factories);
void register_pooling_kernels(KernelFactories& factories);
void register_random_kernels(KernelFactories& factories);
void register_recurrent_kernels(KernelFactories& factories);
void register_reduction_kernels(KernelFactories& factories);
void register_softmax_kernels(KernelFactories& factories);
void register_update_kernels(KernelFactories& factories);

}  // namespace tenterhook::gpu
