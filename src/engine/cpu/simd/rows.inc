// Loops along the rows and columns of a matrix: sums, softmax and its cross-entropy.

// Float sums are added to a double after this many terms a lane, so that rounding can't pile up.
constexpr int64_t kTermsPerBlock = 256;

TENTERHOOK_INLINE Real load_some(const Scalar* from, int64_t left, Real other) {
  return left >= kLanes ? load(from) : first_lanes(load(from), left, other);
}

void sum_each_row(const SumArgs& args) {
  constexpr int64_t kBlock = kTermsPerBlock * kLanes;
  for (int64_t row = 0; row < args.rows; ++row) {
    const Scalar* x = elements(args.x) + row * args.columns;
    double total = 0;
    for (int64_t first = 0; first < args.columns; first += kBlock) {
      const int64_t last = first + kBlock < args.columns ? first + kBlock : args.columns;
      Real sum = zero();
      for (int64_t i = first; i < last; i += kLanes) sum += load_some(x + i, last - i, zero());
      total += sum_lanes(sum);
    }
    elements(args.out)[row] = static_cast<Scalar>(args.divisor == 1 ? total : total / args.divisor);
  }
}

// All columns of a block of rows are summed while it is in the cache.
void sum_each_column(const SumArgs& shared) {
  const SumArgs args = shared;
  constexpr int kChains = 4;
  constexpr int64_t kBlock = kTermsPerBlock;
  int64_t first = 0;
  do {
    const int64_t last = first + kBlock < args.rows ? first + kBlock : args.rows;
    for (int64_t column = 0; column < args.columns; column += kLanes) {
      const Scalar* x = elements(args.x) + column;
      Scalar* out = elements(args.out) + column;
      Real sums[kChains] = {};
      int64_t row = first;
      for (; row + kChains <= last; row += kChains) {
        TENTERHOOK_UNROLL
        for (int k = 0; k < kChains; ++k) sums[k] += load(x + (row + k) * args.columns);
      }
      for (; row < last; ++row) sums[0] += load(x + row * args.columns);
      const Real total =
          (first > 0 ? load(out) : zero()) + ((sums[0] + sums[1]) + (sums[2] + sums[3]));
      store_some(out, last < args.rows ? total : total / constant(args.divisor),
                 args.columns - column);
    }
    first = last;
  } while (first < args.rows);
}

/// What softmax divides by: `exp(peak) * sum`.
struct Normalizer {
  Real peak;
  Real sum;
};

TENTERHOOK_INLINE Normalizer normalizer_of(const Scalar* x, int64_t columns) {
  Real peak = splat(x[0]);
  for (int64_t i = 0; i < columns; i += kLanes) {
    const Real next = load_some(x + i, columns - i, peak);
    peak = next > peak ? next : peak;
  }
  peak = splat(max_lanes(peak));
  Real sum = zero();
  for (int64_t i = 0; i < columns; i += kLanes) {
    sum += first_lanes(exp(load(x + i) - peak), columns - i, zero());
  }
  return {peak, splat(sum_lanes(sum))};
}

template <bool Logarithm>
void softmax_rows(const void* logits, void* out, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    const Scalar* x = elements(logits) + row * columns;
    const Normalizer normalizer = normalizer_of(x, columns);
    const Real log_sum = Logarithm ? log(normalizer.sum) : zero();
    for (int64_t i = 0; i < columns; i += kLanes) {
      const Real shifted = load(x + i) - normalizer.peak;
      store_some(elements(out) + row * columns + i,
                 Logarithm ? shifted - log_sum : exp(shifted) / normalizer.sum, columns - i);
    }
  }
}

/// The labels are one int32 class a row, already checked to be in range.
void sparse_softmax_loss(const LossArgs& shared) {
  const LossArgs args = shared;
  for (int64_t row = 0; row < args.rows; ++row) {
    const Scalar* x = elements(args.predictions) + row * args.classes;
    Scalar* slopes = elements(args.slopes) + row * args.classes;
    const int32_t label = static_cast<const int32_t*>(args.labels)[row];
    const Normalizer normalizer = normalizer_of(x, args.classes);
    const Real loss = log(normalizer.sum) - (splat(x[label]) - normalizer.peak);
    store_first(elements(args.losses) + row, loss, 1);
    for (int64_t i = 0; i < args.classes; i += kLanes) {
      const Real is_label =
          first_lanes(one(), label - i + 1, zero()) - first_lanes(one(), label - i, zero());
      store_some(slopes + i, exp(load(x + i) - normalizer.peak) / normalizer.sum - is_label,
                 args.classes - i);
    }
  }
}

void softmax_loss(const LossArgs& shared) {
  const LossArgs args = shared;
  for (int64_t row = 0; row < args.rows; ++row) {
    const Scalar* x = elements(args.predictions) + row * args.classes;
    const Scalar* labels = elements(args.labels) + row * args.classes;
    const Normalizer normalizer = normalizer_of(x, args.classes);
    const Real log_sum = log(normalizer.sum);
    Real loss = zero();
    Real mass = zero();
    for (int64_t i = 0; i < args.classes; i += kLanes) {
      const Real label = load_some(labels + i, args.classes - i, zero());
      // A class that is masked by a logit of -Inf, and has no weight, adds nothing.
      loss += label == zero() ? zero() : label * (log_sum - (load(x + i) - normalizer.peak));
      mass += label;
    }
    elements(args.losses)[row] = sum_lanes(loss);
    const Real scale = splat(sum_lanes(mass)) / normalizer.sum;
    for (int64_t i = 0; i < args.classes; i += kLanes) {
      store_some(elements(args.slopes) + row * args.classes + i,
                 exp(load(x + i) - normalizer.peak) * scale - load(labels + i), args.classes - i);
    }
  }
}

LossSpan find_loss(const char* name) {
  if (is_named(name, "SoftmaxCrossEntropy")) return &softmax_loss;
  if (is_named(name, "SparseSoftmaxCrossEntropy")) return &sparse_softmax_loss;
  return find_span<LossSpan, Losses>(name);
}
