// The loops of batch and layer normalization.

void sum_deviations(const DeviationArgs& shared) {
  const DeviationArgs args = shared;
  for (int64_t column = 0; column < args.columns; column += kLanes) {
    const Real a_center = load(elements(args.a_center) + column);
    const Real b_center = load(elements(args.b_center) + column);
    Real sum = zero();
    Real product = zero();
    for (int64_t at = column; at < args.rows * args.columns; at += args.columns) {
      const Real u = load(elements(args.a) + at) - a_center;
      sum += u;
      product += u * (load(elements(args.b) + at) - b_center);
    }
    store_some(elements(args.sums) + column, sum, args.columns - column);
    store_some(elements(args.products) + column, product, args.columns - column);
  }
}

void combine_columns(const ColumnArgs& shared) {
  const ColumnArgs args = shared;
  for (int64_t start = 0; start < args.rows * args.columns; start += args.columns) {
    for (int64_t i = 0; i < args.columns; i += kLanes) {
      const Real centered = load(elements(args.x) + start + i) - load(elements(args.center) + i);
      Real y = centered * load(elements(args.scale) + i) + load(elements(args.offset) + i);
      if (args.other != nullptr) {
        y += load(elements(args.other) + start + i) * load(elements(args.other_scale) + i);
      }
      store_some(elements(args.out) + start + i, y, args.columns - i);
    }
  }
}

struct Standardizer {
  Real mean;
  Real scale;

  TENTERHOOK_INLINE Real operator()(const Scalar* x) const { return (load(x) - mean) * scale; }
};

// A row's moments are one long chain, each link waiting for the last, so several rows go together.
constexpr int64_t kRowsAtOnce = 4;

/// For the rows from `first` on. The first stands in for any past the end.
TENTERHOOK_INLINE void standardize_rows(const LayerNormArgs& args, int64_t first,
                                        Standardizer* to) {
  const Real count = constant(static_cast<double>(args.columns));
  const Scalar* x[kRowsAtOnce];
  Real sums[kRowsAtOnce] = {};
  Real squares[kRowsAtOnce] = {};
  TENTERHOOK_UNROLL
  for (int64_t r = 0; r < kRowsAtOnce; ++r) {
    x[r] = elements(args.x) + (first + r < args.rows ? first + r : first) * args.columns;
  }
  for (int64_t i = 0; i < args.columns; i += kLanes) {
    TENTERHOOK_UNROLL
    for (int64_t r = 0; r < kRowsAtOnce; ++r)
      sums[r] += load_some(x[r] + i, args.columns - i, zero());
  }
  TENTERHOOK_UNROLL
  for (Real& sum : sums) sum = splat(sum_lanes(sum) / static_cast<Scalar>(args.columns));
  for (int64_t i = 0; i < args.columns; i += kLanes) {
    TENTERHOOK_UNROLL
    for (int64_t r = 0; r < kRowsAtOnce; ++r) {
      squares[r] += square(load_some(x[r] + i, args.columns - i, sums[r]) - sums[r]);
    }
  }
  TENTERHOOK_UNROLL
  for (int64_t r = 0; r < kRowsAtOnce; ++r) {
    to[r] = {sums[r], one() / sqrt(splat(sum_lanes(squares[r])) / count + constant(args.epsilon))};
  }
}

void layer_norm(const LayerNormArgs& shared) {
  const LayerNormArgs args = shared;
  Standardizer standards[kRowsAtOnce] = {};
  for (int64_t row = 0; row < args.rows; ++row) {
    if (row % kRowsAtOnce == 0) standardize_rows(args, row, standards);
    const int64_t start = row * args.columns;
    const Scalar* x = elements(args.x) + start;
    const Standardizer standard = standards[row % kRowsAtOnce];
    for (int64_t i = 0; i < args.columns; i += kLanes) {
      const Real y = standard(x + i) * load(elements(args.gamma) + i) +
                     load(elements(args.beta_or_gradient) + i);
      store_some(elements(args.out) + start + i, y, args.columns - i);
    }
  }
}

void layer_norm_gradient(const LayerNormArgs& shared) {
  const LayerNormArgs args = shared;
  const Real count = constant(static_cast<double>(args.columns));
  const Scalar* gamma = elements(args.gamma);
  Standardizer standards[kRowsAtOnce] = {};
  for (int64_t row = 0; row < args.rows; ++row) {
    if (row % kRowsAtOnce == 0) standardize_rows(args, row, standards);
    const int64_t start = row * args.columns;
    const Scalar* x = elements(args.x) + start;
    const Scalar* gradient = elements(args.beta_or_gradient) + start;
    const Standardizer standard = standards[row % kRowsAtOnce];
    Real sum = zero();
    Real product = zero();
    for (int64_t i = 0; i < args.columns; i += kLanes) {
      const int64_t left = args.columns - i;
      const Real weighted = load(gradient + i) * standard(x + i);
      sum += first_lanes(load(gradient + i) * load(gamma + i), left, zero());
      product += first_lanes(weighted * load(gamma + i), left, zero());
      add_some(elements(args.gamma_gradient) + i, weighted, left);
      add_some(elements(args.beta_gradient) + i, load(gradient + i), left);
    }
    const Real mean = splat(sum_lanes(sum)) / count;
    const Real slope = splat(sum_lanes(product)) / count;
    for (int64_t i = 0; i < args.columns; i += kLanes) {
      const Real rest = load(gradient + i) * load(gamma + i) - mean - standard(x + i) * slope;
      store_some(elements(args.out) + start + i, rest * standard.scale, args.columns - i);
    }
  }
}
