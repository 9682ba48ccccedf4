// The softmax of Attention, a tile at a time. Vectors run along the queries, so no lanes are added.

constexpr double kLog2OfE = 1.4426950408889634;

/// What is subtracted from a query's products. One that has seen nothing has no peak yet.
TENTERHOOK_INLINE Real shift_for(Real peak) {
  return peak == constant(-__builtin_inf()) ? zero() : peak;
}

TENTERHOOK_INLINE Real peak_of(const Scalar* products, int64_t keys, int64_t stride, Real peak) {
  Real other = peak;
  for (; keys > 1; keys -= 2, products += 2 * stride) {
    peak = at_least(peak, load(products));
    other = at_least(other, load(products + stride));
  }
  return at_least(peak, keys > 0 ? at_least(other, load(products)) : other);
}

void weigh_scores(const ScoreTileArgs& shared) {
  const ScoreTileArgs args = shared;
  const Real rate = constant(args.scale * kLog2OfE);
  for (int64_t query = 0; query < args.queries; query += kLanes) {
    const Real earlier = load(elements(args.peaks) + query);
    const Real peak = peak_of(elements(args.products) + query, args.keys, args.stride, earlier);
    const Real shift = shift_for(peak);
    const Real adjustment = exp2_of_negative((earlier - shift) * rate);
    Real sum = zero();
    for (int64_t at = query; at < args.keys * args.stride; at += args.stride) {
      Scalar* place = elements(args.products) + at;
      const Real weight = exp2_of_negative((load(place) - shift) * rate);
      sum += weight;
      store(place, args.kept == nullptr ? weight : weight * load(elements(args.kept) + at));
    }
    store(elements(args.peaks) + query, peak);
    store(elements(args.adjustments) + query, adjustment);
    store(elements(args.sums) + query, load(elements(args.sums) + query) * adjustment + sum);
  }
}

void weigh_scores_gradient(const ScoreTileArgs& shared) {
  const ScoreTileArgs args = shared;
  const Real scale = constant(args.scale);
  const Real rate = constant(args.scale * kLog2OfE);
  for (int64_t query = 0; query < args.queries; query += kLanes) {
    const Real shift = shift_for(load(elements(args.peaks) + query));
    const Real sum = load(elements(args.sums) + query);
    const Real factor = sum == zero() ? zero() : one() / sum;
    const Real mean = load(elements(args.adjustments) + query);
    for (int64_t at = query; at < args.keys * args.stride; at += args.stride) {
      Scalar* place = elements(args.products) + at;
      const Real weight = exp2_of_negative((load(place) - shift) * rate) * factor;
      const Real kept = args.kept == nullptr ? one() : load(elements(args.kept) + at);
      const Real slope = load(elements(args.slopes) + at) * kept - mean;
      store(elements(args.slopes) + at, slope * scale * weight);
      store(place, args.kept == nullptr ? weight : weight * kept);
    }
  }
}

void scale_rows(const StridedRowsArgs& shared) {
  const StridedRowsArgs args = shared;
  for (int64_t row = 0; row < args.count; ++row) {
    Scalar* x = elements(args.rows) + row * args.stride;
    const Real factor = splat(elements(args.each)[row]);
    for (int64_t i = 0; i < args.columns; i += kLanes) {
      store_some(x + i, load(x + i) * factor, args.columns - i);
    }
  }
}

void dot_rows(const StridedRowsArgs& shared) {
  const StridedRowsArgs args = shared;
  for (int64_t row = 0; row < args.count; ++row) {
    const Scalar* x = elements(args.rows) + row * args.stride;
    const Scalar* y = elements(args.other_rows) + row * args.stride;
    Real sum = zero();
    for (int64_t i = 0; i < args.columns; i += kLanes) {
      sum +=
          load_some(x + i, args.columns - i, zero()) * load_some(y + i, args.columns - i, zero());
    }
    elements(args.each)[row] = sum_lanes(sum);
  }
}
