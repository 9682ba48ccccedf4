// The float32 matrix product. It reads `b` in place if that is cheap, and otherwise from a packed
// panel.

TENTERHOOK_INLINE Real splat_factor(const float* from) { return splat(*from); }

#include "cpu/simd/matrix_vector.inc"
#include "cpu/simd/tiles.inc"

bool is_worth_packing(const GemmArgs& args) {
  constexpr int64_t kCachedElements = 4096;
  constexpr int64_t kRowsToRepayPacking = 32;
  return args.rows >= kRowsToRepayPacking && args.b.row_stride > kPanelWidth &&
         args.depth * args.b.row_stride > kCachedElements;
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
  const bool packs_first = !args.is_packed && args.b.column_stride != 1;
  const bool packs_later = !args.is_packed && !packs_first && is_worth_packing(args);
  for (int64_t column = 0; column < args.columns; column += kPanelWidth) {
    const int64_t columns = panel_columns(column, args.columns);
    const int64_t vectors = (columns + kLanes - 1) / kLanes;
    const float* corner =
        elements(args.b.data) + (args.is_packed
                                     ? column * in_eights(args.depth)
                                     : first * args.b.row_stride + column * args.b.column_stride);
    Panel panel = output_panel(args, 0, column, first, depth);
    panel.a = elements(args.a.data) + first * args.a.column_stride;
    panel.a_row_stride = args.a.row_stride;
    panel.a_depth_stride = args.a.column_stride;
    panel.b = packs_first ? packed : corner;
    panel.b_stride = packs_first || args.is_packed ? vectors * kLanes : args.b.row_stride;
    look_ahead(panel, args, corner, column, first);
    if (packs_first) pack_panel(args.b, corner, depth, columns, panel.b_stride, packed);
    multiply_panel<kPanelVectors>(panel, vectors, args.rows, packs_later ? packed : nullptr);
  }
}

__attribute__((noinline)) void multiply_by_panels(const GemmArgs& args) {
  alignas(64) float packed[kPanelDepth * kPanelWidth];
  const int64_t part = args.is_packed ? args.depth : part_depth(args.depth, 8);
  int64_t first = 0;
  do {
    multiply_part(args, first, args.depth - first < part ? args.depth - first : part, packed);
    first += part;
  } while (first < args.depth);
}

void gemm(const GemmArgs& args) {
  const bool is_column = has_one_column(args);
  if (is_column && args.depth > 0 && args.a.column_stride == 1 && args.b.row_stride == 1) {
    multiply_rows_by_vector(args);
  } else if (is_column && args.a.row_stride == 1) {
    multiply_columns_by_vector(args);
  } else {
    multiply_by_panels(args);
  }
}
