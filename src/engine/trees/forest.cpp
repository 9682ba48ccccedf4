#include "trees/forest.h"

#include <algorithm>

#include "ops/category_ids.h"

namespace tenterhook {

int64_t TreeFeature::bin_of(float value) const {
  if (categories > 0) {
    const bool is_id = value >= 0 && value < static_cast<float>(categories);
    return is_id ? static_cast<int64_t>(value) + 1 : 0;
  }
  if (is_missing_number(value)) return 0;
  return bucket_of(value, edges.data(), static_cast<int64_t>(edges.size())) + 1;
}

bool Forest::goes_right(const TreeNode& node, float value) const {
  const TreeFeature& feature = features[node.feature];
  if (feature.categories > 0) return is_in_set(node, feature.bin_of(value));
  return is_missing_number(value) ? node.detail != 0 : value >= node.threshold;
}

int32_t Forest::next(int32_t node, const float* example) const {
  const TreeNode& here = nodes[node];
  if (here.feature == TreeNode::kLeaf) return node;
  return here.left + (goes_right(here, example[here.feature]) ? 1 : 0);
}

std::vector<float> quantile_edges(std::vector<float> numbers) {
  constexpr size_t kMostBins = 256;
  numbers.erase(std::remove_if(numbers.begin(), numbers.end(), is_missing_number), numbers.end());
  std::sort(numbers.begin(), numbers.end());
  size_t distinct_left = 0;
  for (size_t i = 1; i < numbers.size(); ++i) distinct_left += numbers[i] > numbers[i - 1] ? 1 : 0;

  std::vector<float> edges;
  size_t bin_start = 0;
  for (size_t i = 1; i < numbers.size() && edges.size() + 1 < kMostBins; ++i) {
    if (numbers[i] == numbers[i - 1]) continue;
    const size_t bins_left = kMostBins - edges.size();
    const bool has_bins_to_spare = distinct_left-- < bins_left;
    if (!has_bins_to_spare && (i - bin_start) * bins_left < numbers.size() - bin_start) continue;
    const float middle = numbers[i - 1] / 2 + numbers[i] / 2;
    edges.push_back(middle > numbers[i - 1] ? middle : numbers[i]);
    bin_start = i;
  }
  return edges;
}

}  // namespace tenterhook
