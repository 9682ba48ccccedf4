#include "trees/binned_table.h"

#include <algorithm>

#include "core/memory.h"
#include "core/thread_pool.h"

namespace tenterhook {

BinColumn::BinColumn(int64_t rows, int64_t bins) : lowest_(bins == 257 ? 1 : 0) {
  bins <= 257 ? narrow_.resize(rows) : wide_.resize(rows);
}

void BinColumn::widen() {
  wide_.assign(narrow_.begin(), narrow_.end());
  for (uint16_t& bin : wide_) ++bin;
  std::vector<uint8_t>().swap(narrow_);
  lowest_ = 0;
}

BinnedTable::BinnedTable(const Forest& forest, int64_t rows)
    : forest_(forest), layout_(forest.features), statistics_(layout_.dense.size()) {
  check_host_room(rows * (4 * layout_.dense_count() + 12 * forest.outputs() + 16));
  for (const int32_t feature : layout_.dense) {
    columns_.emplace_back(rows, forest.features[feature].bins());
  }
  weights.reserve(rows);
}

void BinnedTable::append(const Examples& batch, int threads) {
  const int64_t first = rows();
  const int64_t count = batch.rows();
  const int64_t width = batch.width();
  parallel_for(count * width < 16384 ? 1 : threads, layout_.dense_count(), [&](int64_t place) {
    const TreeFeature& feature = forest_.features[layout_.dense[place]];
    const float* values = batch.features.data() + place;
    BinColumn& column = columns_[place];
    for (int64_t row = 0; row < count; ++row) {
      column.set(first + row, feature.bin_of(values[row * width]));
    }
  });
  FeatureReader reader(layout_, width);
  for (int64_t row = 0; layout_.has_sparse() && row < count; ++row) {
    reader.read(batch.row(row));
    for (const auto [feature, value] : reader.entries()) {
      sparse_.push_back({feature, static_cast<int32_t>(forest_.features[feature].bin_of(value))});
    }
    sparse_starts_.push_back(static_cast<int64_t>(sparse_.size()));
  }
  labels.insert(labels.end(), batch.labels.begin(), batch.labels.end());
  weights.insert(weights.end(), batch.weights.begin(), batch.weights.end());
}

const BinColumn* BinnedTable::column(int32_t feature, int32_t code, int64_t tree) const {
  const int32_t place = layout_.places[feature];
  if (code == 0) return &columns_[place];
  if (code > static_cast<int64_t>(statistics_[place].size())) return nullptr;
  const std::vector<BinColumn>& by_order = statistics_[place][code - 1];
  return &by_order[tree % by_order.size()];
}

}  // namespace tenterhook
