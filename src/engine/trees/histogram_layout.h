#pragma once

#include <cstdint>
#include <vector>

#include "trees/forest.h"
#include "trees/settings.h"

namespace tenterhook {

/// A way to sort examples into bins, along which a node can be split. It is a feature itself, or a
/// statistic of a category, such as its mean response.
struct Axis {
  /// A node that splits on a statistic has `code * kCodeUnit` plus the first bin that goes right
  /// for its threshold.
  static constexpr int32_t kCodeUnit = 256;

  int32_t feature;
  int32_t bins;
  /// A feature's statistics count from 1. The feature itself has 0.
  int32_t code = 0;
  /// The statistic's bin for each of the feature's bins, as new examples get it.
  std::vector<uint8_t> category_bins = {};
};

/// One axis for each feature.
std::vector<Axis> feature_axes(const Forest& forest);

/// An axis's part of a histogram, which has sums for each of its `bins` and each output.
struct Segment {
  /// The first of the axis's bins that went into one of the segment's.
  int32_t first_of(int32_t bin) const { return firsts.empty() ? bin : firsts[bin]; }
  int32_t bin_for(int64_t axis_bin) const {
    return joined.empty() ? static_cast<int32_t>(axis_bin) : joined[axis_bin];
  }

  int32_t axis;
  int32_t bins;
  int64_t start;
  /// These are empty unless neighbouring bins are joined.
  std::vector<int32_t> firsts = {};
  std::vector<int32_t> joined = {};
};

/// What one tree may split on, and where its histograms keep the sums. The axes of dense features
/// come first. If there are sparse features, the totals follow, and then the sparse features.
class HistogramLayout {
 public:
  /// If it `is_plain`, every axis counts as dense, and has room even if the tree does not use it.
  /// The forest and the settings must outlive this.
  HistogramLayout(const Forest& forest, std::vector<Axis> axes, const TreeSettings& settings,
                  uint64_t seed, bool is_plain);

  /// Draws the features and the bins of the forest's next tree.
  void draw();

  const std::vector<Axis>& axes() const { return axes_; }
  /// Whether trees may differ in their segments.
  bool varies() const { return settings_.column_sample < 1 || settings_.max_bins > 0; }
  /// The dense axes that the tree may use.
  const std::vector<Segment>& segments() const { return segments_; }
  int64_t dense_size() const { return dense_size_; }
  /// This is 0 if there are no sparse features.
  int64_t sparse_size() const { return sparse_size_; }
  int64_t totals_start() const { return dense_size_ - forest_.outputs(); }
  /// Where a sparse feature's sums start, counted from the end of the dense ones.
  int64_t sparse_start(int32_t feature) const { return sparse_starts_[feature]; }
  bool may_use_sparse(int32_t feature) const { return is_drawn_[feature] != 0; }
  int32_t sparse_axis(int32_t feature) const { return sparse_axes_[feature]; }

 private:
  void draw_features();

  const Forest& forest_;
  std::vector<Axis> axes_;
  const TreeSettings& settings_;
  uint64_t seed_;
  bool is_plain_;

  std::vector<int32_t> dense_axes_;
  std::vector<int32_t> sparse_axes_;
  std::vector<int64_t> sparse_starts_;
  int64_t sparse_size_ = 0;
  std::vector<uint8_t> is_drawn_;
  std::vector<Segment> segments_;
  int64_t dense_size_ = 0;
};

}  // namespace tenterhook
