#include "trees/histogram_layout.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/random.h"

namespace tenterhook {
namespace {

/// Joins runs of bins, of which the first is shorter by the share `phase`. Each tree then has other
/// thresholds, and the forest as a whole has them all. The missing values keep their own bin.
void join_bins(Segment& segment, int64_t most, double phase) {
  const double rate = static_cast<double>(most - 1) / (segment.bins - 1);
  segment.joined.assign(segment.bins, 0);
  segment.firsts.assign(1, 0);
  for (int32_t bin = 1; bin < segment.bins; ++bin) {
    segment.joined[bin] = 1 + static_cast<int32_t>((bin - 1) * rate + phase);
    if (segment.joined[bin] > segment.joined[bin - 1]) segment.firsts.push_back(bin);
  }
  segment.bins = static_cast<int32_t>(segment.firsts.size());
}

}  // namespace

std::vector<Axis> feature_axes(const Forest& forest) {
  std::vector<Axis> axes;
  axes.reserve(forest.features.size());
  for (const TreeFeature& feature : forest.features) {
    axes.push_back({static_cast<int32_t>(axes.size()), static_cast<int32_t>(feature.bins())});
  }
  return axes;
}

HistogramLayout::HistogramLayout(const Forest& forest, std::vector<Axis> axes,
                                 const TreeSettings& settings, uint64_t seed, bool is_plain)
    : forest_(forest),
      axes_(std::move(axes)),
      settings_(settings),
      seed_(seed),
      is_plain_(is_plain),
      sparse_axes_(forest.features.size()),
      sparse_starts_(forest.features.size()),
      is_drawn_(forest.features.size(), 1) {
  for (int32_t index = 0; index < static_cast<int32_t>(axes_.size()); ++index) {
    const Axis& axis = axes_[index];
    if (is_plain || !forest.features[axis.feature].is_sparse) {
      dense_axes_.push_back(index);
      continue;
    }
    sparse_axes_[axis.feature] = index;
    sparse_starts_[axis.feature] = sparse_size_;
    sparse_size_ += axis.bins * forest.outputs();
  }
  draw();
}

void HistogramLayout::draw_features() {
  std::vector<int32_t> order(is_drawn_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto all = static_cast<uint32_t>(order.size());
  const auto count = std::max<uint32_t>(1, std::lround(settings_.column_sample * all));
  const RandomStream random(seed_, random_key("tree features"), forest_.growth.trees);
  std::fill(is_drawn_.begin(), is_drawn_.end(), 0);
  for (uint32_t i = 0; i < count; ++i) {
    std::swap(order[i], order[i + random.below(i, all - i)]);
    is_drawn_[order[i]] = 1;
  }
}

void HistogramLayout::draw() {
  if (settings_.column_sample < 1) draw_features();
  const RandomStream random(seed_, random_key("tree thresholds"), forest_.growth.trees);
  segments_.clear();
  dense_size_ = 0;
  for (const int32_t index : dense_axes_) {
    const Axis& axis = axes_[index];
    if (is_drawn_[axis.feature] == 0) {
      dense_size_ += is_plain_ ? axis.bins * forest_.outputs() : 0;
      continue;
    }
    Segment& segment = segments_.emplace_back(Segment{index, axis.bins, dense_size_});
    const bool has_order = axis.code > 0 || forest_.features[axis.feature].categories == 0;
    if (has_order && settings_.max_bins > 0 && axis.bins - 1 > settings_.max_bins) {
      join_bins(segment, settings_.max_bins, random.uniform(index));
    }
    dense_size_ += segment.bins * forest_.outputs();
  }
  if (sparse_size_ > 0) dense_size_ += forest_.outputs();
}

}  // namespace tenterhook
