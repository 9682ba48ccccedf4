// Rows that are each a weighted sum of a few rows of a matrix. The terms are added in order, with
// the same multiply-add as in the dense product.

template <int Vectors>
void combine_some_columns(const SparseRowsArgs& shared, int64_t column) {
  const SparseRowsArgs args = shared;
  const Scalar* b = elements(args.b) + column;
  const int64_t left = args.columns - column;
  for (int64_t row = 0, term = 0; row < args.rows; ++row) {
    Scalar* out = elements(args.out) + row * args.out_stride + column;
    Real sums[Vectors];
    TENTERHOOK_UNROLL
    for (int64_t v = 0; v < Vectors; ++v)
      sums[v] = args.accumulate ? load(out + v * kLanes) : zero();
    for (const int64_t end = args.ends[row]; term < end; ++term) {
      const Scalar* from = b + args.offsets[term];
      const Real weight = splat(elements(args.weights)[term]);
      TENTERHOOK_UNROLL
      for (int64_t v = 0; v < Vectors; ++v) {
        sums[v] = multiply_add(weight, load(from + v * kLanes), sums[v]);
      }
    }
    TENTERHOOK_UNROLL
    for (int64_t v = 0; v + 1 < Vectors; ++v) store(out + v * kLanes, sums[v]);
    constexpr int64_t kLast = int64_t{Vectors - 1} * kLanes;
    store_some(out + kLast, sums[Vectors - 1], left - kLast);
  }
}

template <int Vectors>
TENTERHOOK_INLINE void combine_while_wide_enough(const SparseRowsArgs& args, int64_t& column) {
  for (; column + int64_t{Vectors - 1} * kLanes < args.columns;
       column += int64_t{Vectors} * kLanes) {
    combine_some_columns<Vectors>(args, column);
  }
}

void combine_sparse_rows(const SparseRowsArgs& args) {
  int64_t column = 0;
  combine_while_wide_enough<12>(args, column);
  combine_while_wide_enough<6>(args, column);
  combine_while_wide_enough<2>(args, column);
  combine_while_wide_enough<1>(args, column);
}
