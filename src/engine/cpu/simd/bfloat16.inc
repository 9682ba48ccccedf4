// The matrix product with its factors rounded to bfloat16, and its sums in float32.
//
// Two rounded terms share the room of one float, so the float32 tiles serve, on half the depth.
// The including file opens a namespace within that of a float32 table, and there defines:
//
//   pair_up(x, y)          in each lane, the roundings of that lane of both
//   multiply_add(a, b, c)  `c` plus the two products of each lane's pairs
//   kFloat32Gemm           the table's own product
//
// Within a part of the depth, each term of the first half is paired with one of the second. That
// needs no shuffle in either layout, and gives the same sums for any number of lanes.

// As an integer, because arithmetic could change a pair that looks like a NaN or a denormal.
TENTERHOOK_INLINE Real splat_factor(const float* from) {
  int32_t pair = 0;
  __builtin_memcpy(&pair, from, sizeof(pair));
  return from_bits(Bits{} + pair);
}

#include "cpu/simd/tiles.inc"

constexpr int64_t kPanelPairs = kPanelDepth / 2;
constexpr int64_t kStripRows = 48;
constexpr int64_t kStripRoom = kPanelPairs * (kPanelWidth > kStripRows ? kPanelWidth : kStripRows);

TENTERHOOK_INLINE int64_t pairs_in(int64_t depth) { return (depth + 1) / 2; }
TENTERHOOK_INLINE int64_t in_vectors(int64_t count) {
  return (count + kLanes - 1) / kLanes * kLanes;
}

/// Rounds `depth` terms of each of `lines` lines. The strides of `from` are those of its lines and
/// then of its terms, and so are those of the result, which keeps the layout.
MatrixView pair_terms(const MatrixView& from, int64_t lines, int64_t depth, float* to) {
  const float* first = elements(from.data);
  const int64_t pairs = pairs_in(depth);
  if (from.row_stride == 1) {
    const int64_t width = in_vectors(lines);
    for (int64_t p = 0; p < pairs; ++p, first += from.column_stride) {
      const bool is_alone = pairs + p == depth;
      for (int64_t i = 0; i < lines; i += kLanes) {
        const Real second = is_alone ? zero() : load(first + pairs * from.column_stride + i);
        store(to + p * width + i, pair_up(load(first + i), second));
      }
    }
    return {to, 1, width};
  }
  for (int64_t line = 0; line < lines; ++line, first += from.row_stride) {
    for (int64_t p = 0; p < pairs; p += kLanes) {
      const Real second = load_some(first + pairs + p, depth - pairs - p, zero());
      store(to + line * kPanelPairs + p, pair_up(load(first + p), second));
    }
  }
  return {to, kPanelPairs, 1};
}

/// Writes the panel of `b` that has `columns` columns, and `depth` rows from `first` on.
void pair_panel(const MatrixView& b, int64_t column, int64_t columns, int64_t first, int64_t depth,
                float* spare, float* panel) {
  const MatrixView lines{elements(b.data) + first * b.row_stride + column * b.column_stride,
                         b.column_stride, b.row_stride};
  const bool needs_turning = b.column_stride != 1;
  pair_terms(lines, columns, depth, needs_turning ? spare : panel);
  if (needs_turning) {
    pack_panel({spare, 1, kPanelPairs}, spare, pairs_in(depth), columns, in_vectors(columns),
               panel);
  }
}

// Every part but the last has a multiple of eight pairs, so the parts follow each other closely.
constexpr int64_t kPartGranule = 16;

TENTERHOOK_INLINE int64_t packed_offset(int64_t columns, int64_t column, int64_t first,
                                        int64_t depth) {
  return first / 2 * in_vectors(columns) + column * in_eights(pairs_in(depth));
}

void pack(const MatrixView& b, int64_t depth, int64_t columns, void* packed) {
  alignas(64) float spare[kStripRoom];
  const int64_t part = part_depth(depth, kPartGranule);
  for (int64_t first = 0; first < depth; first += part) {
    const int64_t terms = depth - first < part ? depth - first : part;
    for (int64_t column = 0; column < columns; column += kPanelWidth) {
      pair_panel(b, column, panel_columns(column, columns), first, terms, spare,
                 elements(packed) + packed_offset(columns, column, first, terms));
    }
  }
}

/// Multiplies by the `depth` rows of `b` from `first` on.
void multiply_part(const GemmArgs& args, int64_t first, int64_t depth) {
  alignas(64) float strip[kStripRoom];
  alignas(64) float own_panel[kPanelPairs * kPanelWidth];
  for (int64_t column = 0; column < args.columns; column += kPanelWidth) {
    const int64_t columns = panel_columns(column, args.columns);
    if (!args.is_packed) pair_panel(args.b, column, columns, first, depth, strip, own_panel);
    for (int64_t row = 0; row < args.rows; row += kStripRows) {
      const int64_t rows = args.rows - row < kStripRows ? args.rows - row : kStripRows;
      MatrixView a = args.a;
      a.data = elements(a.data) + row * a.row_stride + first * a.column_stride;
      a = pair_terms(a, rows, depth, strip);
      Panel panel = output_panel(args, row, column, first, depth);
      panel.a = strip;
      panel.a_row_stride = a.row_stride;
      panel.a_depth_stride = a.column_stride;
      panel.b = args.is_packed
                    ? elements(args.b.data) + packed_offset(args.columns, column, first, depth)
                    : own_panel;
      panel.b_stride = in_vectors(columns);
      panel.depth = pairs_in(depth);
      multiply_panel<kPanelVectors>(panel, panel.b_stride / kLanes, rows, nullptr);
    }
  }
}

void gemm(const GemmArgs& args) {
  // With one column, rounding the factors would take longer than multiplying them.
  if (has_one_column(args)) return kFloat32Gemm(args);
  const int64_t part = part_depth(args.depth, kPartGranule);
  int64_t first = 0;
  do {
    multiply_part(args, first, args.depth - first < part ? args.depth - first : part);
    first += part;
  } while (first < args.depth);
}

constexpr KernelTable make_bfloat16_table(const char* name) {
  KernelTable table = make_table(name, &gemm, &pack);
  table.uses_bfloat16 = true;
  return table;
}
