#pragma once

#include <cstdint>
#include <vector>

#include "trees/forest.h"

// How the features of examples reach the trees. A row has the dense features in their order, and
// then some slots for sparse ones: first each slot's feature plus 1, or 0 if the slot is empty, and
// then each slot's value. A feature's value is the sum of its slots.

namespace tenterhook {

/// Each vector has a row for each example.
struct Examples {
  int64_t rows() const { return static_cast<int64_t>(weights.size()); }
  int64_t width() const { return static_cast<int64_t>(features.size()) / rows(); }
  const float* row(int64_t index) const { return features.data() + index * width(); }

  std::vector<float> features;
  std::vector<float> labels;
  std::vector<float> weights;
};

struct RowLayout {
  explicit RowLayout(const std::vector<TreeFeature>& features);

  int64_t dense_count() const { return static_cast<int64_t>(dense.size()); }
  bool has_sparse() const { return dense.size() < places.size(); }

  /// The dense features, and the place of each feature in a row, which is -1 for a sparse one.
  std::vector<int32_t> dense;
  std::vector<int32_t> places;
};

/// Reads one row after another. The layout must outlive it.
class FeatureReader {
 public:
  struct Entry {
    int32_t feature;
    float value;
  };

  FeatureReader(const RowLayout& layout, int64_t width)
      : layout_(layout), slots_((width - layout.dense_count()) / 2) {}

  void read(const float* row) {
    row_ = row;
    if (slots_ > 0) read_entries();
  }
  float operator[](int32_t feature) const;
  /// The sparse features that are not 0, in their order.
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  void read_entries();

  const RowLayout& layout_;
  int64_t slots_;
  const float* row_ = nullptr;
  std::vector<Entry> entries_;
};

}  // namespace tenterhook
