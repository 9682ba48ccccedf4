#pragma once

#include "cpu/simd/kernel_table.h"

// Plain loops in the shape of the kernel table's, for integers and logical values.

namespace tenterhook {

template <typename In, typename Out, typename Op>
void scalar_unary_span(const void* x, void* out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    static_cast<Out*>(out)[i] = static_cast<Out>(Op()(static_cast<const In*>(x)[i]));
  }
}

template <typename In, typename Out, typename Op, int64_t StepA, int64_t StepB>
void scalar_binary_span(const void* a, const void* b, void* out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    static_cast<Out*>(out)[i] = static_cast<Out>(
        Op()(static_cast<const In*>(a)[i * StepA], static_cast<const In*>(b)[i * StepB]));
  }
}

template <typename In, typename Out, typename Op>
BinarySpans scalar_binary_spans() {
  return {&scalar_binary_span<In, Out, Op, 1, 1>, &scalar_binary_span<In, Out, Op, 0, 1>,
          &scalar_binary_span<In, Out, Op, 1, 0>};
}

}  // namespace tenterhook
