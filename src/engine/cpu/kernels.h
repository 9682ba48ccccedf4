#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "core/error.h"
#include "core/registry.h"
#include "core/thread_pool.h"
#include "cpu/simd/kernel_table.h"
#include "graph/op.h"
#include "ops/data_problem.h"
#include "ops/kernel_support.h"
#include "runtime/device.h"

// A factory does everything that depends only on shapes and settings, and returns a kernel that
// does the rest. It is not called for a pure node whose outputs are all empty.

namespace tenterhook {

struct Cpu {
  const KernelTable* float32;
  int threads;

  const KernelTable& table(DType dtype) const {
    return dtype == DType::kFloat64 ? float64_kernels() : *float32;
  }
};

/// A tensor's elements by position, whatever its dtype. If it doesn't advance, its first is
/// repeated.
struct Cursor {
  explicit Cursor(const Tensor& tensor, bool advances = true)
      : data(tensor.raw()), step(advances ? size_of(tensor.dtype()) : 0) {}
  std::byte* at(int64_t element) const { return data + element * step; }

  std::byte* data;
  int64_t step;
};

/// The elements of one task of cheap element-wise work. Fewer would not repay waking a thread.
constexpr int64_t kElementsPerTask = 16384;

/// How many rows of `columns` elements make one such task.
inline int64_t rows_per_task(int64_t columns) {
  return std::max<int64_t>(1, kElementsPerTask / std::max<int64_t>(1, columns));
}

using KernelFactory = Kernel (*)(const KernelArgs& args, const Cpu& cpu);
using KernelFactories = Registry<KernelFactory>;

/// The factory of a kernel that is a class, made from the same arguments, with a method `run()`.
template <typename Class>
Kernel bind_object(const KernelArgs& args, const Cpu& cpu) {
  return [object = std::make_shared<Class>(args, cpu)] { object->run(); };
}

/// Calls `visitor` with a zero of the C++ type of a floating-point dtype.
template <typename Visitor>
decltype(auto) visit_float(DType dtype, Visitor&& visitor) {
  return dtype == DType::kFloat64 ? visitor(double{}) : visitor(float{});
}

/// Binds any op of OpKind::kElementwise, by looking its name up in the kernel table.
Kernel bind_elementwise(const KernelArgs& args, const Cpu& cpu);
Kernel bind_elementwise_chain(const KernelArgs& args, const Cpu& cpu);
Kernel bind_unary(UnarySpan span, const KernelArgs& args, const Cpu& cpu);
/// Binds a binary op with broadcasting.
Kernel bind_binary(const BinarySpans& spans, const KernelArgs& args, const Cpu& cpu);

/// The loops of arithmetic on int32 or int64, which wraps on overflow.
UnarySpan integer_unary_span(const std::string& op, DType dtype);
BinarySpans integer_binary_spans(const std::string& op, DType dtype);
/// The loops of a binary arithmetic op on any numeric dtype.
BinarySpans arithmetic_spans(const std::string& op, DType dtype, const Cpu& cpu);

void register_attention_kernels(KernelFactories& factories);
void register_categorical_kernels(KernelFactories& factories);
void register_convolution_kernels(KernelFactories& factories);
void register_ctc_kernels(KernelFactories& factories);
void register_indexing_kernels(KernelFactories& factories);
void register_linear_algebra_kernels(KernelFactories& factories);
void register_logic_kernels(KernelFactories& factories);
void register_loss_kernels(KernelFactories& factories);
void register_matmul_kernels(KernelFactories& factories);
void register_movement_kernels(KernelFactories& factories);
void register_normalization_kernels(KernelFactories& factories);
void register_pooling_kernels(KernelFactories& factories);
void register_random_kernels(KernelFactories& factories);
void register_ranking_kernels(KernelFactories& factories);
void register_recurrent_kernels(KernelFactories& factories);
void register_reduction_kernels(KernelFactories& factories);
void register_softmax_kernels(KernelFactories& factories);
void register_update_kernels(KernelFactories& factories);

}  // namespace tenterhook
