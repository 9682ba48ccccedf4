// A matrix times one column. A tile would use one lane in kLanes for it.

/// Finishes the outputs from `row` on, which are contiguous, as GemmArgs says.
TENTERHOOK_INLINE void finish_column(const GemmArgs& args, int64_t row, Real sums) {
  float* out = elements(args.out) + row;
  if (args.accumulate) sums += load(out);
  if (args.bias != nullptr) sums += splat(*elements(args.bias));
  if (args.relu) sums = Relu::apply(sums);
  if (args.relu_output != nullptr)
    sums = ReluGrad::apply(sums, load(elements(args.relu_output) + row));
  store_some(out, sums, args.rows - row);
}

/// Adds the halves of a vector until four lanes are left.
TENTERHOOK_INLINE Four fold_to_four(Real x) {
  Four quarters[kLanes / 4];
  __builtin_memcpy(&quarters, &x, sizeof(x));
  TENTERHOOK_UNROLL
  for (int half = kLanes / 8; half > 0; half /= 2) {
    TENTERHOOK_UNROLL
    for (int i = 0; i < half; ++i) quarters[i] += quarters[i + half];
  }
  return quarters[0];
}

// Vectors run along the depth, four rows at a time.
void multiply_rows_by_vector(const GemmArgs& shared) {
  const GemmArgs args = shared;
  const float* b = elements(args.b.data);
  const int64_t whole = (args.depth - 1) / kLanes * kLanes;
  const Bits is_used = bits_of(first_lanes(from_bits(Bits{} - 1), args.depth - whole, zero()));
  const Real tail = from_bits(bits_of(load(b + whole)) & is_used);
  for (int64_t first = 0; first < args.rows; first += kLanes) {
    Four totals[kLanes / 4] = {};
    TENTERHOOK_UNROLL
    for (int quarter = 0; quarter < kLanes / 4; ++quarter) {
      const int64_t row = first + int64_t{4} * quarter;
      if (row >= args.rows) continue;
      const float* a[4];
      Real sums[4];
      TENTERHOOK_UNROLL
      for (int r = 0; r < 4; ++r) {
        a[r] = elements(args.a.data) + (row + r < args.rows ? row + r : row) * args.a.row_stride;
        sums[r] = from_bits(bits_of(load(a[r] + whole)) & is_used) * tail;
      }
      for (int64_t p = 0; p < whole; p += kLanes) {
        TENTERHOOK_UNROLL
        for (int r = 0; r < 4; ++r) sums[r] = multiply_add(load(a[r] + p), load(b + p), sums[r]);
      }
      totals[quarter] = sum_each_of_four(fold_to_four(sums[0]), fold_to_four(sums[1]),
                                         fold_to_four(sums[2]), fold_to_four(sums[3]));
    }
    Real joined;
    TENTERHOOK_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) joined[lane] = totals[lane / 4][lane % 4];
    finish_column(args, first, joined);
  }
}

// Vectors run down the columns of `a`, in four chains so that no sum waits for the last.
template <int Vectors>
TENTERHOOK_INLINE void combine_column_vectors(const GemmArgs& args, int64_t row) {
  constexpr int kChains = 4;
  Real sums[kChains][Vectors] = {};
  const float* a = elements(args.a.data) + row;
  const float* b = elements(args.b.data);
  const auto add_term = [&](Real * chain) __attribute__((always_inline)) {
    TENTERHOOK_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      chain[v] = multiply_add(load(a + int64_t{v} * kLanes), splat(*b), chain[v]);
    }
    a += args.a.column_stride;
    b += args.b.row_stride;
  };
  int64_t left = args.depth;
  for (; left >= kChains; left -= kChains) {
    TENTERHOOK_UNROLL
    for (int chain = 0; chain < kChains; ++chain) add_term(sums[chain]);
  }
  for (; left > 0; --left) add_term(sums[0]);
  TENTERHOOK_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    finish_column(args, row + int64_t{v} * kLanes,
                  (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]));
  }
}

void multiply_columns_by_vector(const GemmArgs& shared) {
  const GemmArgs args = shared;
  int64_t row = 0;
  for (; row + kLanes < args.rows; row += int64_t{2} * kLanes) combine_column_vectors<2>(args, row);
  if (row < args.rows) combine_column_vectors<1>(args, row);
}
