// The register tiles of a matrix product. The including file defines kRegisters, the number of
// vector registers, splat_factor(), and transpose_block() with its kTransposedSide.
//
// A tile of the output stays in registers while the depth is walked. `a` is read in place, one
// element at a time, so it may have either layout. `b` is read in rows of whole vectors. Every
// output element is the same sum in the same order however the product is cut into tiles.

constexpr int kPanelVectors = kRegisters / 8;
constexpr int64_t kPanelWidth = int64_t{kPanelVectors} * kLanes;
constexpr int64_t kPanelDepth = 320;
constexpr int64_t kLine = 16;  // The floats in a line of the cache.

/// The tallest tile whose sums leave registers for a row of `b` and an element of `a`.
constexpr int tile_rows(int vectors) {
  const int fitting = (kRegisters - vectors - 1) / vectors;
  return fitting < 8 ? fitting : 8;
}

/// One panel's contribution to a run of rows.
struct Panel {
  const float* a;
  int64_t a_row_stride;
  int64_t a_depth_stride;
  const float* b;
  int64_t b_stride;
  int64_t depth;
  float* out;
  int64_t out_stride;
  int64_t last_lanes;  ///< How many lanes of a row's last vector are in use.
  bool accumulate;
  const float* bias;
  bool relu;
  const float* relu_output;
  /// If set, what the next panel reads, as `depth` rows.
  const float* upcoming = nullptr;
  int64_t upcoming_stride = 0;
};

/// What a tile does on the side, while the multipliers are busy.
enum class TileSideWork {
  kNone,
  kPack,      ///< Copies the rows of `b` that it reads to `packed`.
  kPrefetch,  ///< Asks for its share of the upcoming rows, which are then passed over.
};
constexpr int kPrefetchingTiles = 4;

template <int Rows, int Vectors, TileSideWork Side = TileSideWork::kNone>
TENTERHOOK_INLINE void multiply_tile(Panel& panel, int64_t first_row, float* packed = nullptr) {
  const int64_t origin = first_row * panel.out_stride;
  Real sums[Rows][Vectors];
#define TENTERHOOK_EACH_SUM(statement)                                            \
  TENTERHOOK_UNROLL                                                               \
  for (int r = 0; r < Rows; ++r) {                                                \
    TENTERHOOK_UNROLL                                                             \
    for (int v = 0; v < Vectors; ++v) {                                           \
      [[maybe_unused]] const int64_t column = int64_t{v} * kLanes;                \
      [[maybe_unused]] const int64_t at = origin + r * panel.out_stride + column; \
      [[maybe_unused]] Real& sum = sums[r][v];                                    \
      statement;                                                                  \
    }                                                                             \
  }
  if (panel.accumulate) {
    TENTERHOOK_EACH_SUM(sum = load(panel.out + at))
  } else {
    TENTERHOOK_EACH_SUM(sum = zero())
    TENTERHOOK_EACH_SUM(if (column % kLine == 0) __builtin_prefetch(panel.out + at, 1))
  }

  const float* a = panel.a + first_row * panel.a_row_stride;
  const float* b = panel.b;
  // clang would mix the two rounds, and spill the sums out of the registers.
#if !defined(__clang__)
  TENTERHOOK_PRAGMA(GCC unroll 2)
#endif
  for (int64_t left = panel.depth; left > 0; --left) {
    Real row[Vectors];
    TENTERHOOK_UNROLL
    for (int v = 0; v < Vectors; ++v) row[v] = load(b + int64_t{v} * kLanes);
    if (Side == TileSideWork::kPrefetch && left % kPrefetchingTiles == 0) {
      TENTERHOOK_UNROLL
      for (int64_t j = 0; j < kPanelWidth; j += kLine) __builtin_prefetch(panel.upcoming + j, 0, 2);
      panel.upcoming += panel.upcoming_stride;
    }
    if constexpr (Side == TileSideWork::kPack) {
      TENTERHOOK_UNROLL
      for (int v = 0; v < Vectors; ++v, packed += kLanes) store(packed, row[v]);
    }
    TENTERHOOK_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const Real factor = splat_factor(a + r * panel.a_row_stride);
      TENTERHOOK_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v] = multiply_add(factor, row[v], sums[r][v]);
    }
    a += panel.a_depth_stride;
    b += panel.b_stride;
  }

  if (panel.bias != nullptr) {
    TENTERHOOK_EACH_SUM(sum += load(panel.bias + column))
  }
  if (panel.relu) {
    TENTERHOOK_EACH_SUM(sum = at_least(sum, zero()))
  }
  if (panel.relu_output != nullptr) {
    TENTERHOOK_EACH_SUM(sum = ReluGrad::apply(sum, load(panel.relu_output + at)))
  }
  if (panel.last_lanes == kLanes) {
    TENTERHOOK_EACH_SUM(store(panel.out + at, sum))
  } else {
    TENTERHOOK_EACH_SUM(
        store_some(panel.out + at, sum, v + 1 < Vectors ? kLanes : panel.last_lanes))
  }
#undef TENTERHOOK_EACH_SUM
}

template <int Rows, int Vectors>
__attribute__((noinline)) void multiply_rows(const Panel& shared, int64_t row, int64_t end) {
  Panel panel = shared;  // A copy, which the stores can't alias.
  if constexpr (Vectors == kPanelVectors && Rows == tile_rows(Vectors)) {
    for (int left = kPrefetchingTiles; panel.upcoming && left > 0 && row < end;
         --left, row += Rows) {
      multiply_tile<Rows, Vectors, TileSideWork::kPrefetch>(panel, row);
    }
  }
  for (; row < end; row += Rows) multiply_tile<Rows, Vectors>(panel, row);
}

template <int Rows, int Vectors>
TENTERHOOK_INLINE void multiply_short_tile(const Panel& panel, int64_t row, int64_t rows) {
  if (rows == Rows) {
    multiply_rows<Rows, Vectors>(panel, row, row + rows);
  } else if constexpr (Rows > 1) {
    multiply_short_tile<Rows - 1, Vectors>(panel, row, rows);
  }
}

/// Packs a panel of a row-major `b` while it computes the first tile, so that the multipliers work
/// while the rows arrive. Gives the number of rows that are done.
template <int Vectors>
__attribute__((noinline)) int64_t pack_with_first_tile(Panel& shared, float* packed) {
  Panel panel = shared;
  multiply_tile<tile_rows(Vectors), Vectors, TileSideWork::kPack>(panel, 0, packed);
  shared.b = packed;
  shared.b_stride = int64_t{Vectors} * kLanes;
  return tile_rows(Vectors);
}

template <int Vectors>
TENTERHOOK_INLINE void multiply_all_rows(Panel& panel, int64_t rows, float* to_pack) {
  constexpr int kRows = tile_rows(Vectors);
  const int64_t done = to_pack == nullptr ? 0 : pack_with_first_tile<Vectors>(panel, to_pack);
  // A very short tile has too few sums to keep the multipliers busy, so the last two share.
  int64_t rest = rows % kRows;
  if (rest > 0 && 2 * rest <= kRows && rows > kRows) rest += kRows;
  if (rows > rest) multiply_rows<kRows, Vectors>(panel, done, rows - rest);
  const int64_t last = rest > kRows ? rest / 2 : 0;
  if (rest > 0) multiply_short_tile<kRows - 1, Vectors>(panel, rows - rest, rest - last);
  if (last > 0) multiply_short_tile<kRows - 1, Vectors>(panel, rows - last, last);
}

template <int Vectors>
TENTERHOOK_INLINE void multiply_panel(Panel& panel, int64_t vectors, int64_t rows, float* to_pack) {
  if (vectors == Vectors) {
    multiply_all_rows<Vectors>(panel, rows, to_pack);
  } else if constexpr (Vectors > 1) {
    multiply_panel<Vectors - 1>(panel, vectors, rows, to_pack);
  }
}

/// Copies `depth` by `columns` elements of `b`, from `corner` on, into rows of `width` elements.
void pack_panel(const MatrixView& b, const float* corner, int64_t depth, int64_t columns,
                int64_t width, float* packed) {
  if (b.column_stride == 1) {
    for (int64_t p = 0; p < depth; ++p) {
      for (int64_t j = 0; j < width; j += kLanes) {
        store(packed + p * width + j, load(corner + p * b.row_stride + j));
      }
    }
    return;
  }
  for (int64_t j = 0; j < width; j += kTransposedSide) {
    const float* column = j < columns ? corner + j * b.column_stride : corner;
    for (int64_t p = 0; p < depth; p += kTransposedSide) {
      transpose_block(column + p, b.column_stride, columns - j, packed + p * width + j, width);
    }
  }
}

TENTERHOOK_INLINE int64_t in_eights(int64_t count) { return (count + 7) / 8 * 8; }

TENTERHOOK_INLINE int64_t panel_columns(int64_t column, int64_t columns) {
  return columns - column < kPanelWidth ? columns - column : kPanelWidth;
}

/// The depth of each of the fewest equal parts, since a shallow last one would spend its time
/// loading and storing the tiles. If there are several, it is a multiple of `granule`.
TENTERHOOK_INLINE int64_t part_depth(int64_t depth, int64_t granule) {
  const int64_t parts = (depth + kPanelDepth - 1) / kPanelDepth;
  return parts <= 1 ? depth : ((depth + parts - 1) / parts + granule - 1) / granule * granule;
}

/// The panel at `row` and `column` of the output, for `depth` terms from `first` on. Its factors
/// are left unset.
TENTERHOOK_INLINE Panel output_panel(const GemmArgs& args, int64_t row, int64_t column,
                                     int64_t first, int64_t depth) {
  const bool is_last = first + depth == args.depth;
  const int64_t corner = row * args.out_stride + column;
  return {nullptr,
          0,
          0,
          nullptr,
          0,
          depth,
          elements(args.out) + corner,
          args.out_stride,
          (panel_columns(column, args.columns) - 1) % kLanes + 1,
          first > 0 || args.accumulate,
          is_last && args.bias != nullptr ? elements(args.bias) + column : nullptr,
          is_last && args.relu,
          is_last && args.relu_output != nullptr ? elements(args.relu_output) + corner : nullptr};
}

TENTERHOOK_INLINE bool has_one_column(const GemmArgs& args) {
  return args.columns == 1 && args.out_stride == 1 && !args.is_packed;
}
