#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "core/memory.h"
#include "core/thread_pool.h"
#include "trees/grower.h"
#include "trees/walker.h"

namespace tenterhook {
namespace {

constexpr int64_t kRowsInATask = 16384;

/// Rounds numbers to a grid so coarse that any sum of `count` of them is exact in a double.
class Grid {
 public:
  Grid(double largest, int64_t count) {
    int exponent = 0;
    std::frexp(largest * static_cast<double>(std::max<int64_t>(count, 4)), &exponent);
    shift_ = std::ldexp(1.5, exponent + 1);
    step_ = std::ldexp(1.0, exponent - 51);
  }

  double round(double x) const { return (x + shift_) - shift_; }
  double step() const { return step_; }

 private:
  double shift_;
  double step_;
};

}  // namespace

TableGrower::TableGrower(const GrowerContext& context, Examples table)
    : context_(context),
      rows_(table.rows()),
      width_(static_cast<int64_t>(context.forest.features.size())),
      labels_(std::move(table.labels)),
      weights_(std::move(table.weights)) {
  const Forest& forest = context.forest;
  const int64_t outputs = forest.outputs();
  check_host_room(rows_ * (8 * width_ + 12 * outputs + 16));
  logits_.resize(rows_ * outputs);
  Walker(forest).predict(table.features.data(), rows_, logits_.data(), context.threads);
  row_bins_.resize(rows_ * width_);
  feature_bins_.resize(rows_ * width_);
  parallel_chunks(context.threads, rows_, kRowsInATask, [&](int64_t first, int64_t count) {
    for (int64_t row = first; row < first + count; ++row) {
      for (int64_t i = 0; i < width_; ++i) {
        const int64_t bin = forest.features[i].bin_of(table.features[row * width_ + i]);
        row_bins_[row * width_ + i] = feature_bins_[i * rows_ + row] = static_cast<uint16_t>(bin);
      }
    }
  });
  derivatives_.resize(rows_ * outputs);
  order_.resize(rows_);
  spare_.resize(rows_);
  if (forest.growth.layers == 0) return;
  start_tree(forest.roots.back());
  for (int64_t layer = 0; layer < forest.growth.layers; ++layer) descend();
}

void TableGrower::start_tree(int64_t root) {
  compute_derivatives();
  std::iota(order_.begin(), order_.end(), 0);
  open_ = {{root, {0, rows_}}};
  closed_.clear();
}

void TableGrower::compute_derivatives() {
  constexpr int64_t kRowsAtOnce = 256;
  const int64_t outputs = context_.forest.outputs();
  context_.loss.prepare(examples());
  std::vector<Derivatives> all(context_.loss.needs_all_rows() ? rows_ * outputs : 0);
  if (!all.empty()) context_.loss.differentiate(examples(), 0, rows_, all.data());
  const int64_t tree = context_.forest.growth.trees;
  std::vector<Derivatives> largest((rows_ + kRowsInATask - 1) / kRowsInATask);
  parallel_chunks(context_.threads, rows_, kRowsInATask, [&](int64_t first, int64_t count) {
    Derivatives most;
    float any_nan = 0;
    std::vector<Derivatives> block(std::min(count, kRowsAtOnce) * outputs);
    for (int64_t row = first; row < first + count; ++row) {
      const int64_t place = (row - first) % kRowsAtOnce;
      if (place == 0 && all.empty()) {
        context_.loss.differentiate(examples(), row, std::min(kRowsAtOnce, first + count - row),
                                    block.data());
      }
      const Derivatives* unweighted = all.empty() ? &block[place * outputs] : &all[row * outputs];
      const double weight = context_.splitter.sampled_weight(weights_[row], tree, row);
      for (int64_t k = 0; k < outputs; ++k) {
        const Derivatives own = unweighted[k] * weight;
        const RowDerivatives kept{static_cast<float>(own.gradient),
                                  static_cast<float>(own.hessian)};
        derivatives_[row * outputs + k] = kept;
        most = {std::max<double>(most.gradient, std::abs(kept.gradient)),
                std::max<double>(most.hessian, kept.hessian)};
        any_nan += kept.gradient * 0 + kept.hessian * 0;
      }
    }
    if (std::isnan(any_nan)) fail(ErrorCode::kNanLoss, "The trees' gradients are not finite.");
    largest[first / kRowsInATask] = most;
  });
  Derivatives most;
  for (const Derivatives& each : largest) {
    most = {std::max(most.gradient, each.gradient), std::max(most.hessian, each.hessian)};
  }
  const Grid gradients(most.gradient, rows_);
  const Grid hessians(most.hessian, rows_);
  parallel_chunks(context_.threads, rows_ * outputs, kRowsInATask,
                  [&](int64_t first, int64_t count) {
                    for (int64_t i = first; i < first + count; ++i) {
                      RowDerivatives& own = derivatives_[i];
                      // A Hessian of 0 marks an empty bin.
                      const double least = own.hessian > 0 ? hessians.step() : 0;
                      own = {static_cast<float>(gradients.round(own.gradient)),
                             static_cast<float>(std::max(hessians.round(own.hessian), least))};
                    }
                  });
}

void TableGrower::add_up(const Span& span, Histogram& histogram) const {
  constexpr int64_t kRowsAhead = 32;
  const int64_t outputs = context_.forest.outputs();
  const std::vector<int32_t>& features = context_.splitter.sampled_features();
  const int64_t* starts = context_.splitter.starts().data();
  const int64_t width = width_;
  const bool is_plain = outputs == 1 && static_cast<int64_t>(features.size()) == width;
  const int32_t* order = order_.data() + span.first;
  const uint16_t* all_bins = row_bins_.data();
  const RowDerivatives* derivatives = derivatives_.data();
  Derivatives* sums = histogram.data();
  for (int64_t i = 0; i < span.count; ++i) {
    const int64_t later = order[std::min(i + kRowsAhead, span.count - 1)];
    __builtin_prefetch(all_bins + later * width);
    __builtin_prefetch(derivatives + later * outputs);
    const uint16_t* bins = all_bins + order[i] * width;
    if (is_plain) {
      const Derivatives own{derivatives[order[i]].gradient, derivatives[order[i]].hessian};
#pragma GCC unroll 4
      for (int64_t f = 0; f < width; ++f) sums[starts[f] + bins[f]] += own;
      continue;
    }
    const RowDerivatives* own = derivatives + order[i] * outputs;
    if (own->hessian == 0) continue;
    for (const int32_t f : features) {
      for (int64_t k = 0; k < outputs; ++k)
        sums[starts[f] + bins[f] * outputs + k] += {own[k].gradient, own[k].hessian};
    }
  }
}

TableGrower::Histogram TableGrower::histogram_of(const Span& span, int threads) const {
  const int64_t count = std::clamp<int64_t>(span.count / kRowsInATask, 1, threads);
  std::vector<Histogram> parts(count);
  parallel_for(threads, count, [&](int64_t part) {
    const int64_t first = span.count * part / count;
    parts[part].resize(context_.splitter.histogram_size());
    add_up({span.first + first, span.count * (part + 1) / count - first}, parts[part]);
  });
  for (int64_t part = 1; part < count; ++part) {
    for (size_t i = 0; i < parts[0].size(); ++i) parts[0][i] += parts[part][i];
  }
  return std::move(parts[0]);
}

// A histogram is kept only if rebuilding it costs more than storing it. This also bounds the
// histograms' memory by a multiple of the table's.
bool TableGrower::is_worth_keeping(const Span& span) const {
  return span.count * width_ >= 4 * context_.splitter.histogram_size();
}

void TableGrower::grow_layer(double learning_rate) {
  const bool is_root = context_.forest.growth.layers == 0;
  if (is_root) start_tree(context_.forest.node_count());
  std::vector<Split> splits(open_.size());
  const auto find_split = [&](int64_t leaf, Histogram histogram) {
    splits[leaf] = context_.splitter.find_split(histogram.data(), rows_);
    if (is_worth_keeping(open_[leaf].rows)) open_[leaf].histogram = std::move(histogram);
  };
  const auto pairs = static_cast<int64_t>(open_.size() + 1) / 2;
  const int all_threads = rows_ < kRowsInATask ? 1 : context_.threads;
  const bool has_few_pairs = pairs < int64_t{2} * all_threads;
  const int threads = has_few_pairs ? all_threads : 1;
  parallel_for(has_few_pairs ? 1 : all_threads, pairs, [&](int64_t pair) {
    if (is_root) return find_split(0, histogram_of(open_[0].rows, threads));
    const int64_t smaller =
        2 * pair + (open_[2 * pair + 1].rows.count < open_[2 * pair].rows.count ? 1 : 0);
    Histogram own = histogram_of(open_[smaller].rows, threads);
    Histogram other = std::exchange(open_[2 * pair].histogram, {});
    for (size_t i = 0; i < other.size(); ++i) other[i] = other[i] - own[i];
    find_split(smaller, std::move(own));
    find_split(smaller ^ 1,
               other.empty() ? histogram_of(open_[smaller ^ 1].rows, threads) : std::move(other));
  });

  if (!context_.splitter.add_layer(splits, rows_, learning_rate)) return descend();
  std::move(open_.begin(), open_.end(), std::back_inserter(closed_));
  parallel_for(all_threads, static_cast<int64_t>(closed_.size()),
               [this](int64_t i) { add_values(closed_[i]); });
}

std::vector<uint8_t> TableGrower::sides_of(const TreeNode& node) const {
  const Forest& forest = context_.forest;
  const TreeFeature& feature = forest.features[node.feature];
  std::vector<uint8_t> sides(feature.bins());
  for (int64_t bin = 0; bin < feature.bins(); ++bin) {
    const bool goes_right =
        feature.categories > 0 ? forest.is_in_set(node, bin)
        : bin == 0             ? node.detail != 0
                   : (bin == 1 ? -kBeyondNumbers : feature.edges[bin - 2]) >= node.threshold;
    sides[bin] = goes_right ? 1 : 0;
  }
  return sides;
}

/// Gives the number that go left. Both sides keep their order, so memory is read forwards.
int64_t TableGrower::partition(const TreeNode& node, const Span& span) {
  const std::vector<uint8_t> sides = sides_of(node);
  const uint16_t* bins = &feature_bins_[node.feature * rows_];
  int32_t* rows = order_.data() + span.first;
  int32_t* right = spare_.data() + span.first;
  int64_t rights = 0;
  for (int64_t i = 0, count = span.count; i < count; ++i) {
    const int32_t row = rows[i];
    rows[i - rights] = right[rights] = row;
    rights += sides[bins[row]];
  }
  std::copy_n(right, rights, rows + span.count - rights);
  return span.count - rights;
}

void TableGrower::descend() {
  const std::vector<TreeNode>& nodes = context_.forest.nodes;
  std::vector<Leaf> parents = std::exchange(open_, {});
  const auto count = static_cast<int64_t>(parents.size());
  Integers lefts(count);
  parallel_for(rows_ < kRowsInATask ? 1 : context_.threads, count, [&](int64_t i) {
    const TreeNode& node = nodes[parents[i].node];
    if (node.feature != TreeNode::kLeaf) lefts[i] = partition(node, parents[i].rows);
  });
  for (int64_t i = 0; i < count; ++i) {
    auto& [node, rows, histogram] = parents[i];
    if (nodes[node].feature == TreeNode::kLeaf) {
      closed_.push_back({node, rows});
    } else {
      open_.push_back({nodes[node].left, {rows.first, lefts[i]}, std::move(histogram)});
      open_.push_back({nodes[node].left + 1, {rows.first + lefts[i], rows.count - lefts[i]}});
    }
  }
}

/// The leaf may just have been split in two, and its rows then need no partition.
void TableGrower::add_values(const Leaf& leaf) {
  const Forest& forest = context_.forest;
  const int64_t outputs = forest.outputs();
  const TreeNode& own = forest.nodes[leaf.node];
  const bool is_leaf = own.feature == TreeNode::kLeaf;
  const std::vector<uint8_t> sides = is_leaf ? std::vector<uint8_t>() : sides_of(own);
  const uint16_t* bins = &feature_bins_[is_leaf ? 0 : own.feature * rows_];
  const float* values = &forest.values[(is_leaf ? leaf.node : own.left) * outputs];
  for (int64_t i = leaf.rows.first; i < leaf.rows.first + leaf.rows.count; ++i) {
    const int64_t row = order_[i];
    const float* value = is_leaf ? values : values + sides[bins[row]] * outputs;
    for (int64_t k = 0; k < outputs; ++k) logits_[row * outputs + k] += value[k];
  }
}

}  // namespace tenterhook
