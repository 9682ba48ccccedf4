// The float32 matrix product for x86. The including file defines kRegisters, the number of vector
// registers.
//
// A tile of the output stays in registers while the depth is walked. `a` is read in place, one
// element at a time, so it may have either layout. `b` is read in rows of whole vectors: in place
// if that is cheap, and otherwise from a packed panel. Every output element is the same sum in the
// same order however the product is cut into tiles.

constexpr int kPanelVectors = kRegisters / 8;
constexpr int64_t kPanelWidth = int64_t{kPanelVectors} * kLanes;
constexpr int64_t kPanelDepth = 320;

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
};

template <int Rows, int Vectors>
TENTERHOOK_INLINE void multiply_tile(const Panel& panel, int64_t first_row) {
  const int64_t origin = first_row * panel.out_stride;
  Real sums[Rows][Vectors];
#define TENTERHOOK_EACH_SUM(statement)                                            \
  TENTERHOOK_UNROLL                                                               \
  for (int r = 0; r < Rows; ++r) {                                                \
    TENTERHOOK_UNROLL                                                             \
    for (int v = 0; v < Vectors; ++v) {                                           \
      [[maybe_unused]] const int64_t column = int64_t{v} * kLanes;                \
      [[maybe_unused]] const int64_t at = origin + r * panel.out_stride + column; \
      Real& sum = sums[r][v];                                                     \
      statement;                                                                  \
    }                                                                             \
  }
  if (panel.accumulate) {
    TENTERHOOK_EACH_SUM(sum = load(panel.out + at))
  } else {
    TENTERHOOK_EACH_SUM(sum = zero())
  }

  const float* a = panel.a + first_row * panel.a_row_stride;
  const float* b = panel.b;
  for (int64_t left = panel.depth; left > 0; --left) {
    Real row[Vectors];
    TENTERHOOK_UNROLL
    for (int v = 0; v < Vectors; ++v) row[v] = load(b + int64_t{v} * kLanes);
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
  const Panel panel = shared;  // A copy, which the stores can't alias.
  for (; row + Rows <= end; row += Rows) multiply_tile<Rows, Vectors>(panel, row);
  if constexpr (Rows > 1) {
    if (row < end) multiply_rows<Rows - 1, Vectors>(shared, row, end);
  }
}

template <int Vectors>
TENTERHOOK_INLINE void multiply_panel(const Panel& panel, int64_t vectors, int64_t rows) {
  if (vectors == Vectors) {
    multiply_rows<tile_rows(Vectors), Vectors>(panel, 0, rows);
  } else if constexpr (Vectors > 1) {
    multiply_panel<Vectors - 1>(panel, vectors, rows);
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

// With one column, a tile would use one lane in kLanes. Multiply along the depth instead.
void multiply_by_vector(const GemmArgs& shared) {
  const GemmArgs args = shared;
  const float* b = elements(args.b.data);
  const int64_t whole = (args.depth - 1) / kLanes * kLanes;
  const Real tail = first_lanes(load(b + whole), args.depth - whole, zero());
  for (int64_t row = 0; row < args.rows; ++row) {
    const float* a = elements(args.a.data) + row * args.a.row_stride;
    Real sums = first_lanes(load(a + whole), args.depth - whole, zero()) * tail;
    for (int64_t p = 0; p < whole; p += kLanes) sums = multiply_add(load(a + p), load(b + p), sums);
    float sum = sum_lanes(sums);
    const int64_t at = row * args.out_stride;
    if (args.accumulate) sum += elements(args.out)[at];
    if (args.bias != nullptr) sum += *elements(args.bias);
    if (args.relu && sum < 0) sum = 0;
    if (args.relu_output != nullptr && !(elements(args.relu_output)[at] > 0)) sum = 0;
    elements(args.out)[at] = sum;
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
  for (int64_t column = 0; column < columns; column += kPanelWidth) {
    const int64_t used = panel_columns(column, columns);
    pack_panel(b, elements(b.data) + column * b.column_stride, depth, used,
               (used + kLanes - 1) / kLanes * kLanes, elements(packed) + column * in_eights(depth));
  }
}

void multiply_by_panels(const GemmArgs& args) {
  alignas(64) float packed[kPanelDepth * kPanelWidth];
  const bool packs = !args.is_packed && (args.b.column_stride != 1 || is_worth_packing(args));
  // Equal parts, since a shallow last one would spend its time loading and storing the tiles.
  const int64_t parts = (args.depth + kPanelDepth - 1) / kPanelDepth;
  const int64_t part = parts <= 1 ? kPanelDepth : in_eights((args.depth + parts - 1) / parts);
  for (int64_t column = 0; column < args.columns; column += kPanelWidth) {
    const int64_t columns = panel_columns(column, args.columns);
    const int64_t vectors = (columns + kLanes - 1) / kLanes;
    const int64_t b_stride = packs || args.is_packed ? vectors * kLanes : args.b.row_stride;
    int64_t first = 0;
    do {
      const bool is_last = args.depth - first <= part;
      const float* corner =
          elements(args.b.data) + (args.is_packed
                                       ? column * in_eights(args.depth) + first * b_stride
                                       : first * args.b.row_stride + column * args.b.column_stride);
      const Panel panel{
          elements(args.a.data) + first * args.a.column_stride,
          args.a.row_stride,
          args.a.column_stride,
          packs ? packed : corner,
          b_stride,
          is_last ? args.depth - first : part,
          elements(args.out) + column,
          args.out_stride,
          columns - (vectors - 1) * kLanes,
          first > 0 || args.accumulate,
          is_last && args.bias != nullptr ? elements(args.bias) + column : nullptr,
          is_last && args.relu,
          is_last && args.relu_output != nullptr ? elements(args.relu_output) + column : nullptr};
      if (packs) pack_panel(args.b, corner, panel.depth, columns, b_stride, packed);
      multiply_panel<kPanelVectors>(panel, vectors, args.rows);
      first += part;
    } while (first < args.depth);
  }
}

void gemm(const GemmArgs& args) {
  const bool is_dot = args.columns == 1 && args.a.column_stride == 1 && args.b.row_stride == 1;
  if (is_dot && args.depth > 0 && !args.is_packed) {
    multiply_by_vector(args);
  } else {
    multiply_by_panels(args);
  }
}
