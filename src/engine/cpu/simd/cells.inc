// One step of a recurrent cell. Vectors run along the units.

/// Loads the same units of `Count` blocks that are `units` apart.
template <int Count>
TENTERHOOK_INLINE void load_blocks(const void* from, int64_t unit, int64_t units, Real* to) {
  TENTERHOOK_UNROLL
  for (int k = 0; k < Count; ++k) to[k] = load(elements(from) + k * units + unit);
}

template <int Count>
TENTERHOOK_INLINE void store_blocks(void* to, int64_t unit, int64_t units, const Real* from) {
  TENTERHOOK_UNROLL
  for (int k = 0; k < Count; ++k)
    store_some(elements(to) + k * units + unit, from[k], units - unit);
}

template <int Count>
TENTERHOOK_INLINE void prefetch_blocks(const void* step, int64_t unit, const CellArgs& args) {
  TENTERHOOK_UNROLL
  for (int k = 0; k < Count; ++k) {
    __builtin_prefetch(elements(step) + (args.onward * Count + k) * args.units + unit, 0, 2);
  }
}

/// Asks for the same units of the next step, once for each line of the cache.
template <typename Cell, bool IsBackward>
TENTERHOOK_INLINE void prefetch_step(const CellArgs& args, int64_t unit) {
  if (unit * sizeof(Scalar) % 64 != 0) return;
  prefetch_blocks<Cell::kGates>(args.input_products, unit, args);
  if constexpr (IsBackward) prefetch_blocks<Cell::kGates>(args.state_products, unit, args);
  prefetch_blocks<Cell::kSaved>(args.saved, unit, args);
  prefetch_blocks<1>(args.previous, unit, args);
  prefetch_blocks<1>(args.output, unit, args);
}

template <typename Cell>
void cell_forward(const CellArgs& shared) {
  const CellArgs args = shared;
  for (int64_t unit = 0; unit < args.units; unit += kLanes) {
    Real x[Cell::kGates];
    Real h[Cell::kGates];
    Real state[Cell::kStates];
    Real saved[Cell::kSaved];
    prefetch_step<Cell, false>(args, unit);
    load_blocks<Cell::kGates>(args.input_products, unit, args.units, x);
    load_blocks<Cell::kGates>(args.state_products, unit, args.units, h);
    load_blocks<Cell::kStates>(args.state, unit, args.units, state);
    store_blocks<1>(args.previous, unit, args.units, state);
    Cell::forward(x, h, state, saved);
    store_blocks<Cell::kSaved>(args.saved, unit, args.units, saved);
    store_blocks<Cell::kStates>(args.state, unit, args.units, state);
    store_blocks<1>(args.output, unit, args.units, state);
  }
}

template <typename Cell>
void cell_backward(const CellArgs& shared) {
  const CellArgs args = shared;
  for (int64_t unit = 0; unit < args.units; unit += kLanes) {
    Real x[Cell::kGates];
    Real h[Cell::kGates];
    Real state[Cell::kStates];
    Real saved[Cell::kSaved];
    prefetch_step<Cell, true>(args, unit);
    load_blocks<Cell::kSaved>(args.saved, unit, args.units, saved);
    load_blocks<Cell::kStates>(args.state, unit, args.units, state);
    state[0] += load(elements(args.output) + unit);
    Cell::backward(saved, load(elements(args.previous) + unit), state, x, h);
    store_blocks<Cell::kGates>(args.input_products, unit, args.units, x);
    store_blocks<Cell::kGates>(args.state_products, unit, args.units, h);
    store_blocks<Cell::kStates>(args.state, unit, args.units, state);
  }
}

template <typename... Members>
CellLoops find_cell_in(TypeList<Members...> /*cells*/, const char* name) {
  CellLoops found;
  ((found = is_named(name, Members::kName)
                ? CellLoops{&cell_forward<Members>, &cell_backward<Members>}
                : found),
   ...);
  return found;
}

CellLoops find_cell(const char* name) { return find_cell_in(Cells{}, name); }
