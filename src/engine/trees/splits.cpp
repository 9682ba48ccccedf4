#include "trees/splits.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/error.h"

namespace tenterhook {
namespace {

double hessian_of(const std::vector<Derivatives>& sums) {
  double hessian = 0;
  for (const Derivatives& each : sums) hessian += each.hessian;
  return hessian;
}

/// A category that the node has not seen goes with the rare ones, or else with the missing values,
/// or else with most of the examples.
std::vector<uint32_t> set_of_cut(const TreeFeature& feature, const Cut& cut,
                                 bool is_right_heavier) {
  const auto missing = std::find(cut.order.begin(), cut.order.end(), 0);
  const auto first_right = cut.order.begin() + static_cast<std::ptrdiff_t>(cut.count);
  const bool others_go_right =
      cut.order.back() == Cut::kRareBins ||
      (missing == cut.order.end() ? is_right_heavier : missing >= first_right);
  std::vector<uint32_t> set(feature.set_words(), others_go_right ? ~uint32_t{0} : 0);
  for (size_t i = 0; i < cut.order.size(); ++i) {
    if ((i >= cut.count) == others_go_right) continue;
    set[cut.order[i] / 32] ^= uint32_t{1} << cut.order[i] % 32;
  }
  return set;
}

}  // namespace

Splitter::Splitter(Forest& forest, const Response& response, TreeSettings settings, uint64_t seed,
                   std::vector<Axis> axes, bool is_plain)
    : forest_(forest),
      response_(response),
      settings_(std::move(settings)),
      seed_(seed),
      layout_(forest, std::move(axes), settings_, seed, is_plain) {
  for (const TreeFeature& feature : forest.features) is_monotone_ |= feature.direction != 0;
}

void Splitter::start_layer(int64_t rows, double learning_rate) {
  rows_ = rows;
  learning_rate_ = learning_rate;
  penalties_ = {settings_, rows};
  allowed_columns_ = allowed_columns(forest_, settings_, seed_);
  const int64_t open = forest_.growth.open_nodes;
  bounds_.assign(open, {});
  may_split_.assign(open, 1);
  if (forest_.growth.layers == 0) return;
  if (is_monotone_) {
    const std::vector<ValueBounds> all = monotone_bounds(forest_);
    bounds_.assign(all.end() - open, all.end());
  }
  if (settings_.max_leaves > 0) {
    const std::vector<uint8_t> all = best_first_nodes(forest_, settings_.max_leaves);
    may_split_.assign(all.end() - open, all.end());
  }
}

OpenNode Splitter::open_node(int64_t index, const Derivatives* histogram) const {
  std::vector<Derivatives> total(forest_.outputs());
  const bool has_totals = layout_.sparse_size() > 0;
  const Derivatives* sums =
      histogram + (has_totals ? layout_.totals_start() : layout_.segments()[0].start);
  for (int32_t bins = has_totals ? 1 : layout_.segments()[0].bins; bins > 0; --bins) {
    for (Derivatives& each : total) each += *sums++;
  }
  const double rate = std::max(learning_rate_, 1e-30);
  const OpenNode::StepBounds steps{bounds_[index].least / rate, bounds_[index].greatest / rate};
  OpenNode node(penalties_, std::move(total), is_monotone_ ? &steps : nullptr);
  node.histogram = histogram;
  return node;
}

double Splitter::least_category_hessian(const OpenNode& node) const {
  const double of_a_row = forest_.growth.layers > 0
                              ? forest_.covers[forest_.roots.back()]
                              : hessian_of(node.total()) / static_cast<double>(rows_);
  // The margin keeps rounding from deciding whether a category of just so many rows is rare.
  return settings_.category_smoothing * of_a_row * 0.999;
}

double Splitter::noise_factor(int64_t open_node, int32_t axis) const {
  if (settings_.split_noise == 0) return 1;
  const RandomStream random(seed_, random_key("tree noise"),
                            forest_.growth.trees * kMaxTreeDepth + forest_.growth.layers);
  return std::exp(settings_.split_noise * random.uniform((open_node << 32) + axis));
}

/// Returns null if the segment has no cut that the tree may take.
const Cut* Splitter::cut_of(CutSearch& search, const Segment& segment, double least_hessian) const {
  const Axis& axis = layout_.axes()[segment.axis];
  const TreeFeature& feature = forest_.features[axis.feature];
  if (allowed_columns_[feature.column] == 0) return nullptr;
  const Cut& cut = feature.categories > 0 && axis.code == 0
                       ? search.among_categories(segment, least_hessian)
                       : search.along_numbers(segment, feature.direction);
  return cut.gain > 0 ? &cut : nullptr;
}

/// Returns a leaf if the cut does not suit this node.
Split Splitter::split_at(const OpenNode& node, const Segment& segment, const Cut& cut) const {
  const int64_t outputs = forest_.outputs();
  Split split{{}, nullptr, {}, node.total(), std::vector<Derivatives>(outputs)};
  for (size_t i = 0; i < cut.count; ++i) {
    const Derivatives* sums = node.histogram + segment.start + cut.order[i] * outputs;
    for (int64_t k = 0; k < outputs; ++k) split.left[k] += sums[k];
  }
  const double gain = node.gain(split.left.data(), cut.direction);
  if (gain == 0) return split;
  const Axis& axis = layout_.axes()[segment.axis];
  const TreeFeature& feature = forest_.features[axis.feature];
  split.node.feature = axis.feature;
  split.node.gain =
      static_cast<float>(std::min(gain / static_cast<double>(rows_), double{kBeyondNumbers}));
  double right_hessian = 0;
  for (int64_t k = 0; k < outputs; ++k) right_hessian += (split.total[k] - split.left[k]).hessian;
  const bool is_right_heavier = right_hessian > hessian_of(split.left);
  if (feature.categories > 0 && axis.code == 0) {
    split.set = set_of_cut(feature, cut, is_right_heavier);
    return split;
  }
  const int32_t below = cut.order[cut.count - 1];
  const int32_t above = cut.order[cut.count];
  if (below == 0 || above == 0) {
    split.node.threshold = above == 0 ? kBeyondNumbers : -kBeyondNumbers;
  } else {
    // The threshold lies midway through any empty bins.
    const int32_t first_right = (segment.first_of(below + 1) + segment.first_of(above)) / 2;
    split.node.threshold = axis.code > 0
                               ? static_cast<float>(axis.code * Axis::kCodeUnit + first_right)
                               : feature.edges[first_right - 2];
  }
  if (axis.code > 0) split.statistic = &axis;
  split.node.detail = cut.order.back() == 0 || (cut.order[0] != 0 && is_right_heavier) ? 1 : 0;
  return split;
}

Split Splitter::find_split(int64_t index, const Derivatives* histogram,
                           const SparseSums& sparse) const {
  const OpenNode node = open_node(index, histogram);
  const double least_hessian = least_category_hessian(node);
  CutSearch search(&node, 1);
  Cut best;
  const Segment* best_segment = nullptr;
  double best_merit = 0;
  for (const Segment& segment : layout_.segments()) {
    const Cut* cut = cut_of(search, segment, least_hessian);
    const double merit = cut == nullptr ? 0 : cut->gain * noise_factor(index, segment.axis);
    if (!(merit > best_merit)) continue;
    best = *cut;
    best_segment = &segment;
    best_merit = merit;
  }
  Split split = best_segment != nullptr ? split_at(node, *best_segment, best)
                                        : Split{{}, nullptr, {}, node.total()};
  if (sparse.features != nullptr) try_sparse(index, node, sparse, best_merit, split);
  return split;
}

void Splitter::try_sparse(int64_t index, OpenNode node, const SparseSums& sparse, double best_merit,
                          Split& best) const {
  // Sums of batches are not exact, so a bin of 0 that is truly empty may keep this share.
  constexpr double kRounding = 1e-13;
  const int64_t outputs = forest_.outputs();
  const double most_noise = std::exp(settings_.split_noise) * (1 + 1e-9);
  CutSearch search(&node, 1);
  std::vector<Derivatives> zeros(outputs);
  std::vector<Derivatives> whole;
  for (const int32_t feature : *sparse.features) {
    if (!layout_.may_use_sparse(feature)) continue;
    const int32_t axis = layout_.sparse_axis(feature);
    const int32_t bins = layout_.axes()[axis].bins;
    const Derivatives* sums = sparse.sums + layout_.sparse_start(feature);
    // No cut gains more than a leaf for each bin would, which rules out most features quickly.
    double most_score = 0;
    for (int64_t k = 0; k < outputs; ++k) {
      Derivatives rest = node.total()[k];
      for (int32_t bin = 0; bin < bins; ++bin) {
        const Derivatives& own = sums[bin * outputs + k];
        if (!(own.hessian > 0)) continue;
        rest = rest - own;
        most_score += own.gradient * own.gradient / own.hessian;
      }
      zeros[k] = rest.hessian > kRounding * node.total()[k].hessian ? rest : Derivatives();
      if (zeros[k].hessian > 0) most_score += rest.gradient * rest.gradient / rest.hessian;
    }
    if ((most_score * (1 + 1e-9) - node.parent_score()) * most_noise < best_merit) continue;
    whole.assign(sums, sums + bins * outputs);
    const int64_t zero_bin = forest_.features[feature].bin_of(0);
    for (int64_t k = 0; k < outputs; ++k) whole[zero_bin * outputs + k] += zeros[k];
    node.histogram = whole.data();
    const Segment segment{axis, bins, 0};
    const Cut* cut = cut_of(search, segment, 0);
    if (cut == nullptr) continue;
    const double merit = cut->gain * noise_factor(index, axis);
    if (merit < best_merit || (merit == best_merit && feature > best.node.feature)) continue;
    best = split_at(node, segment, *cut);
    best_merit = merit;
  }
}

std::vector<Split> Splitter::find_shared_splits(
    const std::vector<const Derivatives*>& histograms) const {
  std::vector<Split> splits(histograms.size());
  std::vector<OpenNode> nodes;
  for (int64_t i = 0; i < static_cast<int64_t>(histograms.size()); ++i) {
    if (may_split(i)) nodes.push_back(open_node(i, histograms[i]));
  }
  if (nodes.empty()) return splits;
  const std::vector<Segment>& segments = layout_.segments();
  const double least_hessian = least_category_hessian(nodes[0]);
  CutSearch search(nodes.data(), nodes.size());
  std::vector<Cut> cuts(segments.size());
  std::vector<std::pair<double, size_t>> ranking;
  for (size_t i = 0; i < segments.size(); ++i) {
    const Cut* cut = cut_of(search, segments[i], least_hessian);
    if (cut == nullptr) continue;
    cuts[i] = *cut;
    ranking.emplace_back(-cut->gain * noise_factor(0, segments[i].axis), i);
  }
  std::sort(ranking.begin(), ranking.end());
  const OpenNode* node = nodes.data();
  for (int64_t i = 0; i < static_cast<int64_t>(splits.size()); ++i) {
    if (!may_split(i)) continue;
    splits[i].total = node->total();
    for (const auto& [merit, place] : ranking) {
      splits[i] = split_at(*node, segments[place], cuts[place]);
      if (splits[i].node.feature != TreeNode::kLeaf) break;
    }
    ++node;
  }
  return splits;
}

void Splitter::add_node(const std::vector<Derivatives>& sums, const ValueBounds& bounds) {
  forest_.nodes.emplace_back();
  const double longest = response_.traits().longest_step;
  for (const Derivatives& each : sums) {
    const auto value =
        static_cast<float>(learning_rate_ * std::clamp(penalties_.value(each), -longest, longest));
    forest_.values.push_back(is_monotone_ ? std::max(bounds.least, std::min(value, bounds.greatest))
                                          : value);
  }
  forest_.covers.push_back(
      static_cast<float>(std::clamp<double>(hessian_of(sums) / static_cast<double>(rows_),
                                            std::numeric_limits<float>::min(), kBeyondNumbers)));
}

/// Returns where the set of a category's split starts. The nodes of a symmetric layer share theirs.
int32_t Splitter::store_set(const std::vector<Split>& splits, size_t index, int64_t first_open) {
  const Split& split = splits[index];
  for (size_t i = 0; settings_.is_symmetric && i < index; ++i) {
    const TreeNode& other = splits[i].node;
    if (other.feature == split.node.feature && other.threshold == split.node.threshold &&
        splits[i].set == split.set) {
      return forest_.nodes[first_open + static_cast<int64_t>(i)].detail;
    }
  }
  const auto start = static_cast<int32_t>(forest_.sets.size());
  forest_.sets.insert(forest_.sets.end(), split.set.begin(), split.set.end());
  if (split.statistic == nullptr) return start;
  const std::vector<uint8_t>& bins = split.statistic->category_bins;
  const int32_t first_right = static_cast<int32_t>(split.node.threshold) % Axis::kCodeUnit;
  forest_.sets.resize(start + forest_.features[split.node.feature].set_words());
  for (size_t i = 0; i < bins.size(); ++i) {
    forest_.sets[start + i / 32] |= (bins[i] >= first_right ? 1U : 0U) << i % 32;
  }
  return start;
}

bool Splitter::add_layer(const std::vector<Split>& splits) {
  constexpr size_t kMostEntries = size_t{1} << 30;
  if (std::max(forest_.nodes.size(), forest_.sets.size()) > kMostEntries) {
    fail(ErrorCode::kResourceExhausted, "The trees have grown too large to store.");
  }
  Growth& growth = forest_.growth;
  if (growth.layers == 0) {
    forest_.roots.push_back(static_cast<int32_t>(forest_.node_count()));
    add_node(splits[0].total, {});
  }
  const int64_t end = forest_.node_count();
  const int64_t first_open = end - growth.open_nodes;
  for (size_t i = 0; i < splits.size(); ++i) {
    const Split& split = splits[i];
    if (split.node.feature == TreeNode::kLeaf) continue;
    TreeNode& node = forest_.nodes[first_open + static_cast<int64_t>(i)] = split.node;
    node.left = static_cast<int32_t>(forest_.node_count());
    if (forest_.features[node.feature].categories > 0) {
      node.detail = store_set(splits, i, first_open);
    }
    std::vector<Derivatives> right = split.total;
    for (size_t k = 0; k < right.size(); ++k) right[k] = right[k] - split.left[k];
    add_node(split.left, bounds_[i]);
    add_node(right, bounds_[i]);
  }
  growth = {growth.trees, growth.layers + 1, forest_.node_count() - end};
  if (growth.layers < settings_.max_depth && growth.open_nodes > 0) return false;
  if (settings_.max_leaves == 0) return true;
  const std::vector<uint8_t> kept = best_first_nodes(forest_, settings_.max_leaves);
  const int64_t root = forest_.roots.back();
  const int64_t outputs = forest_.outputs();
  for (int64_t i = root; i < forest_.node_count(); ++i) {
    const TreeNode& node = forest_.nodes[i];
    if (node.feature == TreeNode::kLeaf || kept[node.left - root] != 0) continue;
    for (int64_t k = 0; k < 2 * outputs; ++k) {
      forest_.values[node.left * outputs + k] = forest_.values[i * outputs + k % outputs];
    }
  }
  return true;
}

void Splitter::finish_tree() {
  if (settings_.max_leaves > 0) {
    prune_last_tree(forest_, best_first_nodes(forest_, settings_.max_leaves));
  }
  forest_.growth = {forest_.growth.trees + 1};
  if (layout_.varies()) layout_.draw();
}

}  // namespace tenterhook
