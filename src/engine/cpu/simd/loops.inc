// Every loop but the matrix product, for the Real of the including file.

#include "ops/maths/arithmetic.inc"
#include "ops/maths/activation.inc"
#include "ops/maths/loss.inc"
#include "ops/maths/update.inc"
#include "cpu/simd/spans.inc"
#include "cpu/simd/rows.inc"

constexpr KernelTable make_table(const char* name, void (*gemm)(const GemmArgs&)) {
  return {name,
          &find_span<UnarySpan, UnaryArithmetic, Activations>,
          &find_span<BinarySpans, BinaryArithmetic, ActivationGradients>,
          &find_loss,
          &find_span<UpdateSpan, UpdateRules>,
          &sum_each_row,
          &sum_each_column,
          &softmax_rows<false>,
          &softmax_rows<true>,
          gemm};
}
