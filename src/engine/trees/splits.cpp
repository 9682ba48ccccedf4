#include "trees/splits.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/random.h"

namespace tenterhook {
namespace {

/// The settings, scaled to the sums of so many rows.
struct Penalties {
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

  double l1;
  double l2;
  double min_gain;
  double min_hessian;
};

/// The search for one node's best split. Of equal ones it keeps the first.
class Search {
 public:
  Search(const Penalties& penalties, std::vector<Derivatives> total)
      : penalties_(penalties), outputs_(static_cast<int64_t>(total.size())), left_(total.size()) {
    // A smaller gain is only rounding.
    constexpr double kLeastShare = 1e-10;
    for (const Derivatives& sums : total) parent_score_ += penalties.score(sums);
    best_gain_ = penalties.min_gain + kLeastShare * parent_score_;
    best_.total = std::move(total);
  }

  void try_feature(int32_t index, const TreeFeature& feature, const Derivatives* histogram) {
    histogram_ = histogram;
    order_.clear();
    for (int32_t bin = 0; bin < feature.bins(); ++bin) {
      if (sums_of(bin)->hessian > 0) order_.push_back(bin);
    }
    if (order_.size() < 2) return;
    if (feature.categories == 0) return try_numbers(index, feature);
    // For one output, the best subset is a run of this order.
    for (int64_t k = 0; k < outputs_; ++k) {
      const auto key = [&](int32_t bin) {
        const Derivatives& sums = sums_of(bin)[k];
        return std::pair(sums.hessian > 0 ? sums.gradient / sums.hessian : 0, bin);
      };
      std::sort(order_.begin(), order_.end(),
                [&](int32_t a, int32_t b) { return key(a) < key(b); });
      if (const size_t count = scan()) keep_set(index, feature, count);
    }
  }

  Split finish(int64_t rows) {
    const double gain = best_.node.feature == TreeNode::kLeaf ? 0 : best_gain_;
    best_.node.gain =
        static_cast<float>(std::min(gain / static_cast<double>(rows), double{kBeyondNumbers}));
    return std::move(best_);
  }

 private:
  const Derivatives* sums_of(int32_t bin) const { return histogram_ + bin * outputs_; }

  /// How many of the first bins in the order go left, or 0 if that is no better than the best.
  size_t scan() {
    size_t best_count = 0;
    std::fill(left_.begin(), left_.end(), Derivatives());
    for (size_t i = 0; i + 1 < order_.size(); ++i) {
      double gain = -parent_score_;
      double left_hessian = 0;
      double right_hessian = 0;
      for (int64_t k = 0; k < outputs_; ++k) {
        const Derivatives right = best_.total[k] - (left_[k] += sums_of(order_[i])[k]);
        gain += penalties_.score(left_[k]) + penalties_.score(right);
        left_hessian += left_[k].hessian;
        right_hessian += right.hessian;
      }
      if (gain > best_gain_ && std::min(left_hessian, right_hessian) >= penalties_.min_hessian) {
        best_gain_ = gain;
        best_count = i + 1;
        best_.left = left_;
        is_right_heavier_ = right_hessian > left_hessian;
      }
    }
    return best_count;
  }

  void try_numbers(int32_t index, const TreeFeature& feature) {
    const bool has_missing = order_[0] == 0;
    if (has_missing) std::rotate(order_.begin(), order_.begin() + 1, order_.end());
    if (const size_t count = scan()) {
      keep_threshold(index, feature, count, has_missing || is_right_heavier_);
    }
    if (!has_missing) return;
    std::rotate(order_.begin(), order_.end() - 1, order_.end());
    if (const size_t count = scan()) keep_threshold(index, feature, count, false);
  }

  void keep_threshold(int32_t index, const TreeFeature& feature, size_t count,
                      bool missing_goes_right) {
    const int32_t below = order_[count - 1];
    const int32_t above = order_[count];
    // Midway through any empty bins. The missing values may be all that one side has.
    const float threshold = above == 0   ? kBeyondNumbers
                            : below == 0 ? -kBeyondNumbers
                                         : feature.edges[(below + above - 3) / 2];
    best_.node = {index, 0, missing_goes_right ? 1 : 0, threshold};
  }

  /// A category that the node has not seen goes with the missing values, and they, if it has seen
  /// none either, with most of the examples.
  void keep_set(int32_t index, const TreeFeature& feature, size_t count) {
    const auto missing = std::find(order_.begin(), order_.end(), 0);
    const auto first_right = order_.begin() + static_cast<ptrdiff_t>(count);
    const bool others_go_right =
        missing == order_.end() ? is_right_heavier_ : missing >= first_right;
    best_.node = {index};
    best_.set.assign(feature.set_words(), others_go_right ? ~uint32_t{0} : 0);
    for (size_t i = 0; i < order_.size(); ++i) {
      if ((i >= count) != others_go_right)
        best_.set[order_[i] / 32] ^= uint32_t{1} << order_[i] % 32;
    }
  }

  const Penalties& penalties_;
  int64_t outputs_;
  double parent_score_ = 0;
  Split best_;
  double best_gain_ = 0;
  bool is_right_heavier_ = false;

  const Derivatives* histogram_ = nullptr;
  /// The feature's bins that have examples.
  std::vector<int32_t> order_;
  std::vector<Derivatives> left_;
};

}  // namespace

Splitter::Splitter(Forest& forest, const Response& response, const TreeSettings& settings,
                   uint64_t seed)
    : forest_(forest), response_(response), settings_(settings), seed_(seed) {
  for (const TreeFeature& feature : forest.features) {
    starts_.push_back(starts_.back() + feature.bins() * forest.outputs());
  }
  sample_features();
}

void Splitter::sample_features() {
  sampled_.resize(forest_.features.size());
  std::iota(sampled_.begin(), sampled_.end(), 0);
  const auto all = static_cast<uint32_t>(sampled_.size());
  const auto count = std::max<uint32_t>(1, std::lround(settings_.column_sample * all));
  const RandomStream random(seed_, random_key("tree features"), forest_.growth.trees);
  for (uint32_t i = 0; i < count; ++i)
    std::swap(sampled_[i], sampled_[i + random.below(i, all - i)]);
  sampled_.resize(count);
  std::sort(sampled_.begin(), sampled_.end());
}

double Splitter::sampled_weight(float weight, int64_t draw, int64_t example) const {
  if (settings_.row_sample == 1) return weight;
  const RandomStream random(seed_, random_key("tree rows"), draw);
  return random.uniform(example) < settings_.row_sample ? weight : 0;
}

Split Splitter::find_split(const Derivatives* histogram, int64_t rows) const {
  std::vector<Derivatives> total(forest_.outputs());
  for (int64_t i = starts_[sampled_[0]]; i < starts_[sampled_[0] + 1];) {
    for (Derivatives& sums : total) sums += histogram[i++];
  }
  const Penalties penalties(settings_, rows);
  Search search(penalties, std::move(total));
  for (const int32_t feature : sampled_) {
    search.try_feature(feature, forest_.features[feature], histogram + starts_[feature]);
  }
  return search.finish(rows);
}

void Splitter::add_node(const std::vector<Derivatives>& sums, int64_t rows, double learning_rate) {
  const Penalties penalties(settings_, rows);
  forest_.nodes.emplace_back();
  for (const Derivatives& each : sums) {
    const double longest = response_.traits().longest_step;
    const double step = std::clamp(penalties.value(each), -longest, longest);
    forest_.values.push_back(static_cast<float>(learning_rate * step));
  }
}

bool Splitter::add_layer(const std::vector<Split>& splits, int64_t rows, double learning_rate) {
  constexpr size_t kMostEntries = size_t{1} << 30;
  if (std::max(forest_.nodes.size(), forest_.sets.size()) > kMostEntries) {
    fail(ErrorCode::kResourceExhausted, "The trees have grown too large to store.");
  }
  Growth& growth = forest_.growth;
  if (growth.layers == 0) {
    forest_.roots.push_back(static_cast<int32_t>(forest_.node_count()));
    add_node(splits[0].total, rows, learning_rate);
  }
  const int64_t end = forest_.node_count();
  int64_t parent = end - growth.open_nodes;
  for (const Split& split : splits) {
    TreeNode& node = forest_.nodes[parent++] = split.node;
    if (node.feature == TreeNode::kLeaf) continue;
    node.left = static_cast<int32_t>(forest_.node_count());
    if (forest_.features[node.feature].categories > 0) {
      node.detail = static_cast<int32_t>(forest_.sets.size());
      forest_.sets.insert(forest_.sets.end(), split.set.begin(), split.set.end());
    }
    std::vector<Derivatives> right = split.total;
    for (size_t k = 0; k < right.size(); ++k) right[k] = right[k] - split.left[k];
    add_node(split.left, rows, learning_rate);
    add_node(right, rows, learning_rate);
  }
  growth = {growth.trees, growth.layers + 1, forest_.node_count() - end};
  if (growth.layers < settings_.max_depth && growth.open_nodes > 0) return false;
  finish_tree();
  return true;
}

void Splitter::finish_tree() {
  forest_.growth = {forest_.growth.trees + 1};
  sample_features();
}

}  // namespace tenterhook
