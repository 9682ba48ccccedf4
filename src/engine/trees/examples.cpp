#include "trees/examples.h"

#include <algorithm>

namespace tenterhook {

RowLayout::RowLayout(const std::vector<TreeFeature>& features) {
  for (const TreeFeature& feature : features) {
    const auto index = static_cast<int32_t>(places.size());
    places.push_back(feature.is_sparse ? -1 : static_cast<int32_t>(dense.size()));
    if (!feature.is_sparse) dense.push_back(index);
  }
}

void FeatureReader::read_entries() {
  entries_.clear();
  const float* slots = row_ + layout_.dense_count();
  for (int64_t i = 0; i < slots_; ++i) {
    if (slots[i] > 0) entries_.push_back({static_cast<int32_t>(slots[i]) - 1, slots[slots_ + i]});
  }
  std::sort(entries_.begin(), entries_.end(),
            [](const Entry& a, const Entry& b) { return a.feature < b.feature; });
  size_t kept = 0;
  for (size_t i = 0; i < entries_.size();) {
    Entry sum = entries_[i++];
    while (i < entries_.size() && entries_[i].feature == sum.feature) {
      sum.value += entries_[i++].value;
    }
    if (sum.value != 0) entries_[kept++] = sum;
  }
  entries_.resize(kept);
}

float FeatureReader::operator[](int32_t feature) const {
  if (layout_.places[feature] >= 0) return row_[layout_.places[feature]];
  const auto found = std::partition_point(
      entries_.begin(), entries_.end(), [feature](const Entry& x) { return x.feature < feature; });
  return found != entries_.end() && found->feature == feature ? found->value : 0;
}

}  // namespace tenterhook
