#include "cpu/attention_tiles.h"

#include <array>
#include <limits>

#include "ops/attention.h"

namespace tenterhook {

ScoreFilter::ScoreFilter(const KernelArgs& args)
    : dtype_(args.inputs[0].dtype()),
      heads_(args.inputs[0].shape()[2]),
      queries_(args.inputs[0].shape()[1]),
      keys_(args.inputs[1].shape()[1]),
      is_causal_(args.node.attrs.flag("causal")) {
  const Attrs& attrs = args.node.attrs;
  const Tensor* next = args.inputs.data() + kFirstAttentionMask;
  for (int64_t i = 0; i < attrs.integer("masks"); ++i, ++next) {
    masks_.push_back({next->raw(), broadcast_strides(next->shape(), 4)});
  }
  if (!attrs.has("rate")) return;
  dropout_ = {StreamChoice(attrs), DropoutDraw(attrs), next[0].data<uint64_t>(),
              next[1].data<uint8_t>()};
}

template <typename T>
void ScoreFilter::apply(const Mask& mask, const ScoreTile& tile, T* products) {
  constexpr T kHidden = -std::numeric_limits<T>::infinity();
  const Strides& strides = mask.strides;
  const T* seen = static_cast<const T*>(mask.data) + tile.example * strides[0] +
                  tile.head * strides[1] + tile.first_query * strides[2] +
                  tile.first_key * strides[3];
  if (strides[2] == 0) {
    for (int64_t key = 0; key < tile.keys; ++key) {
      if (seen[key * strides[3]] != 0) continue;
      std::fill_n(products + key * ScoreTile::kStride, tile.queries, kHidden);
    }
    return;
  }
  for (int64_t query = 0; query < tile.queries; ++query, seen += strides[2]) {
    if (strides[3] == 0 && *seen != 0) continue;
    for (int64_t key = 0; key < tile.keys; ++key) {
      T& product = products[key * ScoreTile::kStride + query];
      // Indexed, because a branch would mispredict.
      product = std::array<T, 2>{product, kHidden}[seen[key * strides[3]] == 0 ? 1 : 0];
    }
  }
}

void ScoreFilter::hide(const ScoreTile& tile, void* products) const {
  visit_float(dtype_, [&](auto zero) {
    using T = decltype(zero);
    T* rows = static_cast<T*>(products);
    for (const Mask& mask : masks_) apply(mask, tile, rows);
    const int64_t lead = tile.first_key - tile.first_query;
    for (int64_t key = std::max<int64_t>(0, -lead); is_causal_ && key < tile.keys; ++key) {
      std::fill_n(rows + key * ScoreTile::kStride, std::min(lead + key, tile.queries),
                  -std::numeric_limits<T>::infinity());
    }
  });
}

const void* ScoreFilter::draw_kept(const ScoreTile& tile, void* room) const {
  if (!dropout_ || *dropout_->is_on == 0) return nullptr;
  const RandomStream stream = dropout_->choice.stream(dropout_->state);
  const int64_t first_row = (tile.example * heads_ + tile.head) * queries_ + tile.first_query;
  visit_float(dtype_, [&, draw = dropout_->draw](auto zero) {
    using T = decltype(zero);
    for (int64_t key = 0; key < tile.keys; ++key) {
      T* kept = static_cast<T*>(room) + key * ScoreTile::kStride;
      int64_t index = first_row * keys_ + tile.first_key + key;
      for (int64_t query = 0; query < tile.queries; ++query, index += keys_) {
        kept[query] = static_cast<T>(draw(stream, index));
      }
    }
  });
  return room;
}

}  // namespace tenterhook
