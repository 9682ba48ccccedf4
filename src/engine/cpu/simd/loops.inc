// Every loop but the matrix product, for the Real of the including file.

#include "ops/maths/arithmetic.inc"
#include "ops/maths/activation.inc"
#include "ops/maths/loss.inc"
#include "ops/maths/update.inc"
#include "ops/maths/recurrent.inc"
#include "cpu/simd/spans.inc"
#include "cpu/simd/rows.inc"
#include "cpu/simd/masked_softmax.inc"
#include "cpu/simd/attention.inc"
#include "cpu/simd/cells.inc"
#include "cpu/simd/normalization.inc"
#include "cpu/simd/sparse_rows.inc"
#include "cpu/simd/windows.inc"

constexpr KernelTable make_table(const char* name, void (*gemm)(const GemmArgs&),
                                 PackFunction pack = nullptr) {
  return {name,
          &find_span<UnarySpan, UnaryArithmetic, Activations>,
          &find_span<BinarySpans, BinaryArithmetic, ActivationGradients>,
          &find_loss,
          &find_span<UpdateSpan, UpdateRules>,
          &sum_each_row,
          &sum_each_column,
          &softmax_rows<false>,
          &softmax_rows<true>,
          gemm,
          pack,
          {&add_runs, &combine_sparse_rows, &max_pool, &max_pool_gradient, &average_pool,
           &average_pool_gradient, &sum_deviations, &combine_columns, &layer_norm,
           &layer_norm_gradient, &masked_softmax, &softmax_gradient, &weigh_scores,
           &weigh_scores_gradient, &scale_rows, &dot_rows, &find_cell}};
}
