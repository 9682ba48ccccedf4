#pragma once

#include <vector>

#include "cpu/window_walk.h"

namespace tenterhook {

/// Consecutive taps of a kernel. Their weights are the rows from `first_row` of its matrix.
struct TapGroup {
  int64_t first_tap;
  int64_t end_tap;
  int64_t first_row;
  int64_t depth;
};

/// A convolution as a product: the patch matrix, with a row for each output pixel and a column for
/// each tap and channel, times the kernel. That matrix is only ever made one tile at a time, of a
/// group of taps for a few pixels, so that the tile stays in the cache.
class Patches {
 public:
  explicit Patches(const Window& window);

  const Window& window() const { return walk_.window; }
  const std::vector<TapGroup>& groups() const { return groups_; }
  int64_t tile_rows() const { return tile_rows_; }
  /// The elements between a tile's rows.
  int64_t tile_stride() const { return tile_stride_; }
  TensorType tile_type(DType dtype) const { return {dtype, {tile_rows_, tile_stride_}}; }

  /// Fills `tile` with the patches of `count` pixels from `first` on.
  void gather(const Cursor& x, int64_t first, int64_t count, const TapGroup& group,
              const Cursor& tile) const;
  /// The reverse: adds each element of `tile` to the one of `x` that it would be copied from.
  void scatter(const Cursor& x, int64_t first, int64_t count, const TapGroup& group,
               const Cursor& tile, const LayerLoops& loops) const;

 private:
  template <typename Body>
  void for_each_run(const Stretch& stretch, const TapGroup& group, const Body& body) const;

  WindowWalk walk_;
  std::vector<TapGroup> groups_;
  int64_t tile_rows_;
  int64_t tile_stride_;
};

}  // namespace tenterhook
