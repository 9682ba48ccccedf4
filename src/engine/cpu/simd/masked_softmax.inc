// The softmax of attention scores, and its gradient.

TENTERHOOK_INLINE void masked_softmax_row(const Scalar* x, const Scalar* mask, Scalar* out,
                                          int64_t columns, int64_t visible, Real scale) {
  const Real hidden = constant(-__builtin_inf());
  Real peak = hidden;
  for (int64_t i = 0; i < visible; i += kLanes) {
    Real score = load(x + i) * scale;
    if (mask != nullptr) score = load(mask + i) == zero() ? hidden : score;
    if (visible - i < kLanes) score = first_lanes(score, visible - i, hidden);
    store_some(out + i, score, columns - i);
    peak = score > peak ? score : peak;
  }
  peak = splat(max_lanes(peak));
  peak = peak == hidden ? zero() : peak;
  Real sum = zero();
  for (int64_t i = 0; i < visible; i += kLanes) {
    const Real weight = exp(load_some(out + i, visible - i, hidden) - peak);
    store_some(out + i, weight, columns - i);
    sum += weight;
  }
  sum = splat(sum_lanes(sum));
  const Real factor = sum == zero() ? zero() : one() / sum;
  for (int64_t i = 0; i < columns; i += kLanes) {
    store_some(out + i, i < visible ? load(out + i) * factor : zero(), columns - i);
  }
}

void masked_softmax(const MaskedRowsArgs& shared) {
  const MaskedRowsArgs args = shared;
  for (int64_t row = 0; row < args.rows; ++row) {
    const int64_t visible = args.visible + row * args.widening;
    masked_softmax_row(
        elements(args.x) + row * args.columns,
        args.mask == nullptr ? nullptr : elements(args.mask) + row * args.mask_stride,
        elements(args.out) + row * args.columns, args.columns,
        visible < args.columns ? visible : args.columns, constant(args.scale));
  }
}

void softmax_gradient(const void* gradient, const void* y, void* out, int64_t rows, int64_t columns,
                      double scale) {
  for (int64_t start = 0; start < rows * columns; start += columns) {
    const Scalar* slopes = elements(gradient) + start;
    const Scalar* weights = elements(y) + start;
    Real sum = zero();
    for (int64_t i = 0; i < columns; i += kLanes) {
      sum +=
          load_some(slopes + i, columns - i, zero()) * load_some(weights + i, columns - i, zero());
    }
    const Real mean = splat(sum_lanes(sum));
    for (int64_t i = 0; i < columns; i += kLanes) {
      store_some(elements(out) + start + i,
                 (load(slopes + i) - mean) * load(weights + i) * constant(scale), columns - i);
    }
  }
}
