#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "responses/expansion.h"
#include "trees/histogram_layout.h"

namespace tenterhook {

/// The settings, scaled to the sums of so many rows.
struct Penalties {
  Penalties() = default;
  Penalties(const TreeSettings& settings, int64_t rows)
      : l1(settings.l1 * static_cast<double>(rows)),
        l2(settings.l2 * static_cast<double>(rows)),
        min_gain(settings.min_gain * static_cast<double>(rows)),
        min_hessian(settings.min_hessian * static_cast<double>(rows)) {}

  double shrunk(double gradient) const {
    return std::copysign(std::max(std::abs(gradient) - l1, 0.0), gradient);
  }
  /// The Newton step.
  double value(const Derivatives& sums) const {
    return sums.hessian > 0 ? -shrunk(sums.gradient) / (sums.hessian + l2) : 0;
  }
  /// Twice what that step takes off the loss.
  double score(const Derivatives& sums) const { return -value(sums) * shrunk(sums.gradient); }

  double l1 = 0;
  double l2 = 0;
  double min_gain = 0;
  double min_hessian = 0;
};

/// A node that may be split.
class OpenNode {
 public:
  /// In a monotone forest, which has one output, the steps must lie between these two.
  struct StepBounds {
    double least;
    double greatest;
  };

  OpenNode(const Penalties& penalties, std::vector<Derivatives> total, const StepBounds* bounds);

  const std::vector<Derivatives>& total() const { return total_; }
  double parent_score() const { return parent_score_; }
  /// The gain of sending the sums `left` one way and the rest the other, or 0 if that is not
  /// allowed or not worth it. The steps must rise from left to right if the `direction` is 1.
  double gain(const Derivatives* left, int direction) const;
  /// Adds to `gains` that of a cut after each of the first `cuts` bins of the `order`.
  void add_gains(const Derivatives* sums, const int32_t* order, size_t cuts, int direction,
                 Derivatives* left, double* gains) const;

  /// The node's sums for the dense axes.
  const Derivatives* histogram = nullptr;

 private:
  double bounded_score(const Derivatives& sums) const;

  Penalties penalties_;
  std::vector<Derivatives> total_;
  bool is_bounded_;
  StepBounds bounds_;
  double parent_score_ = 0;
  double least_gain_;
  double least_hessian_;
};

/// A way to part an axis's bins: the first `count` of the `order` go left.
struct Cut {
  /// At the end of a category's order, this stands for all the bins that have too few rows.
  static constexpr int32_t kRareBins = -1;

  double gain = 0;
  size_t count = 0;
  std::vector<int32_t> order = {};
  /// What the cut asks of the steps on its two sides.
  int direction = 0;
};

/// Finds the cut of one segment that has the greatest gain, summed over some nodes. Of equal cuts
/// it keeps the first. One thread uses a search again and again, to save on memory.
class CutSearch {
 public:
  /// The nodes must outlive it.
  CutSearch(const OpenNode* nodes, size_t count)
      : nodes_(nodes), node_count_(count), left_(nodes->total().size()) {}

  /// Each result lasts until the next call. Bin 0, of the missing values, may go either way.
  const Cut& along_numbers(const Segment& segment, int direction);
  /// A category whose Hessian is below `least_hessian` can't be told from the other rare ones.
  const Cut& among_categories(const Segment& segment, double least_hessian);

 private:
  int64_t outputs() const { return static_cast<int64_t>(left_.size()); }
  void start(const Segment& segment);
  void scan(int direction);
  void sort_categories(int64_t output, size_t count);

  const OpenNode* nodes_;
  size_t node_count_;
  int64_t start_ = 0;
  /// The bins that have examples.
  std::vector<int32_t> order_;
  std::vector<Derivatives> left_;
  std::vector<double> gains_;
  std::vector<double> keys_;
  Cut best_;
};

}  // namespace tenterhook
