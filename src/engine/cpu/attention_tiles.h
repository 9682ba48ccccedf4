#pragma once

#include <optional>
#include <vector>

#include "core/strided.h"
#include "cpu/kernels.h"
#include "ops/draws.h"

namespace tenterhook {

/// A block of one head's scores. It is held with a row for each key and a column for each query.
struct ScoreTile {
  static constexpr int64_t kMostQueries = 192;
  static constexpr int64_t kMostKeys = 192;
  /// Between rows. A multiple of 64 elements would crowd a few of the cache's sets.
  static constexpr int64_t kStride = kMostQueries + 16;

  int64_t example;
  int64_t head;
  int64_t first_query;
  int64_t queries;
  int64_t first_key = 0;
  int64_t keys = 0;
};

/// What the masks and the dropout of an Attention or its gradient leave of each tile.
class ScoreFilter {
 public:
  explicit ScoreFilter(const KernelArgs& args);

  /// How many keys, from the first, the queries before `end_query` may see.
  int64_t keys_in_reach(int64_t end_query) const {
    return is_causal_ ? std::min(keys_, end_query) : keys_;
  }
  /// Sets the products of the hidden pairs to minus infinity.
  void hide(const ScoreTile& tile, void* products) const;
  /// Fills `room` with dropout's factors and returns it, or returns null if there is no dropout.
  const void* draw_kept(const ScoreTile& tile, void* room) const;

 private:
  struct Mask {
    const void* data;
    Strides strides;
  };
  struct Dropout {
    StreamChoice choice;
    DropoutDraw draw;
    const uint64_t* state;
    const uint8_t* is_on;
  };

  template <typename T>
  static void apply(const Mask& mask, const ScoreTile& tile, T* products);

  DType dtype_;
  int64_t heads_;
  int64_t queries_;
  int64_t keys_;
  bool is_causal_;
  std::vector<Mask> masks_;
  std::optional<Dropout> dropout_;
};

}  // namespace tenterhook
