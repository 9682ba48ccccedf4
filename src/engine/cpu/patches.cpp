#include "cpu/patches.h"

#include <cstring>

#include "core/copy.h"
#include "cpu/product.h"

namespace tenterhook {
namespace {

constexpr int64_t kGroupDepth = 320;
constexpr int64_t kTileElements = 40960;
constexpr int64_t kMostTileRows = 240;

}  // namespace

Patches::Patches(const Window& window) : walk_(window) {
  const int64_t most_taps = std::max<int64_t>(1, kGroupDepth / window.channels);
  const int64_t taps = divide_up(window.taps(), divide_up(window.taps(), most_taps));
  for (int64_t first = 0; first < window.taps(); first += taps) {
    const int64_t end = std::min(first + taps, window.taps());
    groups_.push_back({first, end, first * window.channels, (end - first) * window.channels});
  }
  // Rows that are a multiple of 64 elements apart would crowd a few of the cache's sets.
  const int64_t depth = groups_[0].depth;
  tile_stride_ = depth % 64 == 0 ? depth + 16 : depth;
  tile_rows_ =
      std::clamp(kTileElements / depth / kRowGranule * kRowGranule, kRowGranule, kMostTileRows);
}

// Calls `body(column, offset, length)` for each run of elements that is contiguous both in the
// stretch's first patch and in the input.
template <typename Body>
void Patches::for_each_run(const Stretch& stretch, const TapGroup& group, const Body& body) const {
  const auto& axes = window().axes;
  const int64_t channels = window().channels;
  for (int64_t plane = stretch.taps[0].first; plane < stretch.taps[0].end; ++plane) {
    for (int64_t line = stretch.taps[1].first; line < stretch.taps[1].end; ++line) {
      const int64_t base = (plane * axes[1].size + line) * axes[2].size;
      const int64_t first = std::max(stretch.taps[2].first, group.first_tap - base);
      const int64_t end = std::min(stretch.taps[2].end, group.end_tap - base);
      const int64_t taps = axes[2].dilation == 1 ? end - first : 1;
      const int64_t start = stretch.origin + plane * walk_.tap_steps[0] + line * walk_.tap_steps[1];
      for (int64_t tap = first; tap < end; tap += taps) {
        body((base + tap - group.first_tap) * channels, start + tap * walk_.tap_steps[2],
             taps * channels);
      }
    }
  }
}

void Patches::gather(const Cursor& x, int64_t first, int64_t count, const TapGroup& group,
                     const Cursor& tile) const {
  walk_.for_each(first, count, [&](const Stretch& stretch) {
    const int64_t start = (stretch.pixel - first) * tile_stride_;
    if (stretch.is_padded) std::memset(tile.at(start), 0, stretch.count * tile_stride_ * x.step);
    for_each_run(stretch, group, [&](int64_t column, int64_t offset, int64_t length) {
      copy_runs(tile.at(start + column), tile_stride_ * x.step, x.at(offset),
                walk_.pixel_step * x.step, stretch.count, length * x.step);
    });
  });
}

void Patches::scatter(const Cursor& x, int64_t first, int64_t count, const TapGroup& group,
                      const Cursor& tile, const LayerLoops& loops) const {
  walk_.for_each(first, count, [&](const Stretch& stretch) {
    const int64_t start = (stretch.pixel - first) * tile_stride_;
    for_each_run(stretch, group, [&](int64_t column, int64_t offset, int64_t length) {
      loops.add_runs({tile.at(start + column), tile_stride_, x.at(offset), walk_.pixel_step,
                      stretch.count, length});
    });
  });
}

}  // namespace tenterhook
