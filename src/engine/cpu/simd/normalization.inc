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

TENTERHOOK_INLINE Standardizer standardizer_of(const Scalar* x, int64_t columns, double epsilon) {
  const Real count = constant(static_cast<double>(columns));
  Real sum = zero();
  for (int64_t i = 0; i < columns; i += kLanes) sum += load_some(x + i, columns - i, zero());
  const Real mean = splat(sum_lanes(sum)) / count;
  Real squares = zero();
  for (int64_t i = 0; i < columns; i += kLanes) {
    squares += square(load_some(x + i, columns - i, mean) - mean);
  }
  return {mean, one() / sqrt(splat(sum_lanes(squares)) / count + constant(epsilon))};
}

void layer_norm(const LayerNormArgs& shared) {
  const LayerNormArgs args = shared;
  for (int64_t start = 0; start < args.rows * args.columns; start += args.columns) {
    const Scalar* x = elements(args.x) + start;
    const Standardizer standard = standardizer_of(x, args.columns, args.epsilon);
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
  for (int64_t start = 0; start < args.rows * args.columns; start += args.columns) {
    const Scalar* x = elements(args.x) + start;
    const Scalar* gradient = elements(args.beta_or_gradient) + start;
    const Standardizer standard = standardizer_of(x, args.columns, args.epsilon);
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
