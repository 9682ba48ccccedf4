#include "trees/forest.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <utility>

#include "ops/category_ids.h"

namespace tenterhook {
namespace {

// Sorting by one byte after another is several times quicker than by comparisons.
void sort_numbers(std::vector<float>& numbers) {
  if (numbers.size() < 256) return std::sort(numbers.begin(), numbers.end());
  std::vector<float> sorted(numbers.size());
  for (int shift = 0; shift < 32; shift += 8) {
    std::array<size_t, 257> starts{};
    for (const float number : numbers) ++starts[(ordered_key(number) >> shift & 255) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const float number : numbers)
      sorted[starts[ordered_key(number) >> shift & 255]++] = number;
    numbers.swap(sorted);
  }
}

}  // namespace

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

void Forest::keep_trees(int64_t count) {
  count = std::min(count, growth.trees);
  nodes.resize(count == 0 ? 0 : end_of(count - 1));
  values.resize(node_count() * outputs());
  covers.resize(nodes.size());
  roots.resize(count);
  growth = {count};
}

std::vector<float> quantile_edges(std::vector<float> numbers, size_t bins) {
  numbers.erase(std::remove_if(numbers.begin(), numbers.end(), is_missing_number), numbers.end());
  sort_numbers(numbers);
  size_t distinct_left = 0;
  for (size_t i = 1; i < numbers.size(); ++i) distinct_left += numbers[i] > numbers[i - 1] ? 1 : 0;

  std::vector<float> edges;
  size_t bin_start = 0;
  for (size_t i = 1; i < numbers.size() && edges.size() + 1 < bins; ++i) {
    if (numbers[i] == numbers[i - 1]) continue;
    const size_t bins_left = bins - edges.size();
    const bool has_bins_to_spare = distinct_left-- < bins_left;
    if (!has_bins_to_spare && (i - bin_start) * bins_left < numbers.size() - bin_start) continue;
    const float middle = numbers[i - 1] / 2 + numbers[i] / 2;
    edges.push_back(middle > numbers[i - 1] ? middle : numbers[i]);
    bin_start = i;
  }
  return edges;
}

std::vector<float> sparse_edges(const std::vector<float>& numbers) {
  std::vector<float> edges;
  for (const float sign : {-1.0F, 1.0F}) {
    std::vector<float> side;
    float nearest = kBeyondNumbers;
    for (const float number : numbers) {
      if (is_missing_number(number) || number * sign <= 0) continue;
      side.push_back(number);
      nearest = std::min(nearest, number * sign);
    }
    if (side.empty()) continue;
    edges.push_back(sign * std::max(nearest / 2, std::numeric_limits<float>::min()));
    // A search goes through all of a feature's bins, so a rare feature gets few.
    const size_t bins = std::clamp<size_t>(side.size() / 8, 4, 128);
    for (const float edge : quantile_edges(std::move(side), bins)) edges.push_back(edge);
  }
  sort_numbers(edges);
  return edges;
}

}  // namespace tenterhook
