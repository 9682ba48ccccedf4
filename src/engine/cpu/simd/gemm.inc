// The float32 matrix product for x86. The including file defines kRegisters, the number of vector
// registers.
//
// A tile of the output stays in registers while the depth is walked. `a` is read in place, one
// element at a time, so it may have either layout. `b` is read in rows of whole vectors: in place
// if that is cheap, and otherwise from a packed panel. Every output element is the same sum in the
// same order however the product is cut into tiles.

#include "cpu/simd/matrix_vector.inc"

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
  TENTERHOOK_PRAGMA(GCC unroll 2)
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
      const Real factor = splat(a[r * panel.a_row_stride]);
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
    TENTERHOOK_EACH_SUM(sum = Relu::apply(sum))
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

/// Transposes 8 elements of each of the first `rows` rows into 8 rows of 8; the rest are zeros.
TENTERHOOK_INLINE void transpose_block(const float* from, int64_t from_stride, int64_t rows,
                                       float* to, int64_t to_stride) {
  __m256 x[8];
  __m256 y[8];
  TENTERHOOK_UNROLL
  for (int i = 0; i < 8; ++i) {
    x[i] = i < rows ? _mm256_loadu_ps(from + i * from_stride) : _mm256_setzero_ps();
  }
  TENTERHOOK_UNROLL
  for (int i = 0; i < 8; i += 2) {
    y[i] = _mm256_unpacklo_ps(x[i], x[i + 1]);
    y[i + 1] = _mm256_unpackhi_ps(x[i], x[i + 1]);
  }
  TENTERHOOK_UNROLL
  for (int i = 0; i < 8; i += 4) {
    x[i] = _mm256_shuffle_ps(y[i], y[i + 2], 0x44);
    x[i + 1] = _mm256_shuffle_ps(y[i], y[i + 2], 0xee);
    x[i + 2] = _mm256_shuffle_ps(y[i + 1], y[i + 3], 0x44);
    x[i + 3] = _mm256_shuffle_ps(y[i + 1], y[i + 3], 0xee);
  }
  TENTERHOOK_UNROLL
  for (int i = 0; i < 4; ++i) {
    _mm256_storeu_ps(to + i * to_stride, _mm256_permute2f128_ps(x[i], x[i + 4], 0x20));
    _mm256_storeu_ps(to + (i + 4) * to_stride, _mm256_permute2f128_ps(x[i], x[i + 4], 0x31));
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
  for (int64_t j = 0; j < width; j += 8) {
    const float* column = j < columns ? corner + j * b.column_stride : corner;
    for (int64_t p = 0; p < depth; p += 8) {
      transpose_block(column + p, b.column_stride, columns - j, packed + p * width + j, width);
    }
  }
}

bool is_worth_packing(const GemmArgs& args) {
  constexpr int64_t kCachedElements = 4096;
  constexpr int64_t kRowsToRepayPacking = 32;
  return args.rows >= kRowsToRepayPacking && args.b.row_stride > kPanelWidth &&
         args.depth * args.b.row_stride > kCachedElements;
}

TENTERHOOK_INLINE int64_t in_eights(int64_t count) { return (count + 7) / 8 * 8; }

TENTERHOOK_INLINE int64_t panel_columns(int64_t column, int64_t columns) {
  return columns - column < kPanelWidth ? columns - column : kPanelWidth;
}

void pack(const MatrixView& b, int64_t depth, int64_t columns, void* packed) {
  // A wide row-major matrix is read a few rows at a time, as it lies in memory.
  const int64_t band = b.column_stride == 1 ? 8 : depth;
  for (int64_t first = 0; first < depth; first += band) {
    for (int64_t column = 0; column < columns; column += kPanelWidth) {
      const int64_t used = panel_columns(column, columns);
      const int64_t width = (used + kLanes - 1) / kLanes * kLanes;
      pack_panel(b, elements(b.data) + first * b.row_stride + column * b.column_stride,
                 depth - first < band ? depth - first : band, used, width,
                 elements(packed) + column * in_eights(depth) + first * width);
    }
  }
}

/// Points a panel at the next one's part of `b`, if that is likely to be outside the cache.
TENTERHOOK_INLINE void look_ahead(Panel& panel, const GemmArgs& args, const float* corner,
                                  int64_t column, int64_t first) {
  constexpr int64_t kCachedElements = 65536;
  const bool is_last_column = column + kPanelWidth >= args.columns;
  if (args.is_packed || args.b.column_stride == panel.depth) {
    if (is_last_column || (args.is_packed && args.depth * args.columns < kCachedElements)) return;
    panel.upcoming = corner + panel.depth * kPanelWidth;
    panel.upcoming_stride = kPanelWidth;
  } else if (args.b.column_stride == 1 && is_worth_packing(args)) {
    if (is_last_column && first + panel.depth == args.depth) return;
    panel.upcoming =
        corner + (is_last_column ? panel.depth * args.b.row_stride - column : kPanelWidth);
    panel.upcoming_stride = args.b.row_stride;
  }
}

/// Multiplies by the `depth` rows of `b` from `first` on.
TENTERHOOK_INLINE void multiply_part(const GemmArgs& args, int64_t first, int64_t depth,
                                     float* packed) {
  const bool is_last = first + depth == args.depth;
  const bool packs_first = !args.is_packed && args.b.column_stride != 1;
  const bool packs_later = !args.is_packed && !packs_first && is_worth_packing(args);
  for (int64_t column = 0; column < args.columns; column += kPanelWidth) {
    const int64_t columns = panel_columns(column, args.columns);
    const int64_t vectors = (columns + kLanes - 1) / kLanes;
    const float* corner =
        elements(args.b.data) + (args.is_packed
                                     ? column * in_eights(args.depth)
                                     : first * args.b.row_stride + column * args.b.column_stride);
    Panel panel{
        elements(args.a.data) + first * args.a.column_stride,
        args.a.row_stride,
        args.a.column_stride,
        packs_first ? packed : corner,
        packs_first || args.is_packed ? vectors * kLanes : args.b.row_stride,
        depth,
        elements(args.out) + column,
        args.out_stride,
        columns - (vectors - 1) * kLanes,
        first > 0 || args.accumulate,
        is_last && args.bias != nullptr ? elements(args.bias) + column : nullptr,
        is_last && args.relu,
        is_last && args.relu_output != nullptr ? elements(args.relu_output) + column : nullptr};
    look_ahead(panel, args, corner, column, first);
    if (packs_first) pack_panel(args.b, corner, depth, columns, panel.b_stride, packed);
    multiply_panel<kPanelVectors>(panel, vectors, args.rows, packs_later ? packed : nullptr);
  }
}

__attribute__((noinline)) void multiply_by_panels(const GemmArgs& args) {
  alignas(64) float packed[kPanelDepth * kPanelWidth];
  // Equal parts, since a shallow last one would spend its time loading and storing the tiles.
  const int64_t parts = args.is_packed ? 1 : (args.depth + kPanelDepth - 1) / kPanelDepth;
  const int64_t part = parts <= 1 ? args.depth : in_eights((args.depth + parts - 1) / parts);
  int64_t first = 0;
  do {
    multiply_part(args, first, args.depth - first < part ? args.depth - first : part, packed);
    first += part;
  } while (first < args.depth);
}

void gemm(const GemmArgs& args) {
  const bool is_column = args.columns == 1 && args.out_stride == 1 && !args.is_packed;
  if (is_column && args.depth > 0 && args.a.column_stride == 1 && args.b.row_stride == 1) {
    multiply_rows_by_vector(args);
  } else if (is_column && args.a.row_stride == 1) {
    multiply_columns_by_vector(args);
  } else {
    multiply_by_panels(args);
  }
}
