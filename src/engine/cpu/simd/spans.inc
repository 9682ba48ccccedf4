// Loops that apply the per-element maths to runs of elements, and their lookup by name.

TENTERHOOK_INLINE const Scalar* elements(const void* data) {
  return static_cast<const Scalar*>(data);
}
TENTERHOOK_INLINE Scalar* elements(void* data) { return static_cast<Scalar*>(data); }

/// Stores a whole vector, or as much of it as `left` elements have room for.
TENTERHOOK_INLINE void store_some(Scalar* to, Real x, int64_t left) {
  if (left >= kLanes) {
    store(to, x);
  } else {
    store_first(to, x, left);
  }
}

TENTERHOOK_INLINE void add_some(Scalar* to, Real x, int64_t left) {
  store_some(to, load(to) + x, left);
}

template <typename Op>
void unary_span(const void* x, void* out, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) {
    store_some(elements(out) + i, Op::apply(load(elements(x) + i)), count - i);
  }
}

template <typename Op, bool RepeatFirst, bool RepeatSecond>
void binary_span(const void* a, const void* b, void* out, int64_t count) {
  const Real repeated = splat(*elements(RepeatFirst ? a : b));
  for (int64_t i = 0; i < count; i += kLanes) {
    const Real first = RepeatFirst ? repeated : load(elements(a) + i);
    const Real second = RepeatSecond ? repeated : load(elements(b) + i);
    store_some(elements(out) + i, Op::apply(first, second), count - i);
  }
}

template <typename Loss>
void loss_span(const LossArgs& shared) {
  const LossArgs args = shared;
  const Real delta = constant(args.delta);
  for (int64_t i = 0; i < args.rows; i += kLanes) {
    const LossTerm term =
        Loss::apply(load(elements(args.labels) + i), load(elements(args.predictions) + i), delta);
    store_some(elements(args.losses) + i, term.loss, args.rows - i);
    store_some(elements(args.slopes) + i, term.slope, args.rows - i);
  }
}

template <typename Rule>
TENTERHOOK_INLINE void update_run(const UpdateArgs& args, const Coefficients& coefficients,
                                  int64_t target, int64_t gradient) {
  const Real shrink = constant(args.shrink);
  for (int64_t i = 0; i < args.count; i += kLanes) {
    Real state[1 + kMaxSlots];
    TENTERHOOK_UNROLL
    for (int k = 0; k <= Rule::kSlots; ++k) state[k] = load(elements(args.targets[k]) + target + i);
    apply_rule(Rule(), coefficients, shrink, load(elements(args.gradient) + gradient + i), state[0],
               state + 1);
    TENTERHOOK_UNROLL
    for (int k = 0; k <= Rule::kSlots; ++k) {
      store_some(elements(args.targets[k]) + target + i, state[k], args.count - i);
    }
  }
}

template <typename Rule>
void update_span(const UpdateArgs& shared) {
  const UpdateArgs args = shared;  // A copy, which the stores can't alias.
  update_run<Rule>(args, {*args.settings, args.rate}, 0, 0);
}

template <typename Rule>
void update_rows(const UpdateArgs& shared, const UpdateRows& shared_rows) {
  // In a large table each row misses the cache, so later ones are asked for early.
  constexpr int64_t kAhead = 8;
  const UpdateArgs args = shared;
  const UpdateRows rows = shared_rows;
  const Coefficients coefficients(*args.settings, args.rate);
  const auto is_row = [&rows](int64_t i) {
    return i >= 0 && i < rows.count && rows.ids[i] >= 0 && rows.ids[i] < rows.table_rows;
  };
  for (int64_t i = -kAhead; i < rows.count; ++i) {
    for (int k = 0; k <= Rule::kSlots && is_row(i + kAhead); ++k) {
      const Scalar* later = elements(args.targets[k]) + rows.ids[i + kAhead] * args.count;
      __builtin_prefetch(later, 1);
      __builtin_prefetch(later + args.count / 2, 1);
    }
    if (is_row(i)) update_run<Rule>(args, coefficients, rows.ids[i] * args.count, i * args.count);
  }
}

TENTERHOOK_INLINE bool is_named(const char* name, const char* wanted) {
  return name[0] == wanted[0] && __builtin_strcmp(name, wanted) == 0;
}

template <typename... Ops>
void find_in(TypeList<Ops...> /*ops*/, const char* name, UnarySpan& found) {
  ((found = is_named(name, Ops::kName) ? &unary_span<Ops> : found), ...);
}

template <typename... Ops>
void find_in(TypeList<Ops...> /*ops*/, const char* name, BinarySpans& found) {
  ((found = is_named(name, Ops::kName)
                ? BinarySpans{&binary_span<Ops, false, false>, &binary_span<Ops, true, false>,
                              &binary_span<Ops, false, true>}
                : found),
   ...);
}

template <typename... Ops>
void find_in(TypeList<Ops...> /*ops*/, const char* name, LossSpan& found) {
  ((found = is_named(name, Ops::kName) ? &loss_span<Ops> : found), ...);
}

template <typename... Rules>
void find_in(TypeList<Rules...> /*rules*/, const char* name, UpdateSpan& found) {
  ((found = is_named(name, Rules::kName)
                ? UpdateSpan{&update_span<Rules>, &update_rows<Rules>, Rules::kSlots}
                : found),
   ...);
}

template <typename Span, typename... Lists>
Span find_span(const char* name) {
  Span found{};
  (find_in(Lists{}, name, found), ...);
  return found;
}
