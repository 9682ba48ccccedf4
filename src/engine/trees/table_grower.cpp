#include <algorithm>
#include <cmath>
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

TableGrower::TableGrower(const Garden& garden, Examples table)
    : garden_(garden),
      rows_(table.rows()),
      width_(static_cast<int64_t>(garden.forest.features.size())),
      labels_(std::move(table.labels)),
      weights_(std::move(table.weights)) {
  const Forest& forest = garden.forest;
  const int64_t outputs = forest.outputs();
  check_host_room(rows_ * (8 * width_ + 12 * outputs + 16));
  logits_.resize(rows_ * outputs);
  {
    std::vector<uint32_t> keys(table.features.size());
    Walker(forest).predict(table.features.data(), rows_, keys.data(), logits_.data(),
                           garden.threads);
  }
  row_bins_.resize(rows_ * width_);
  feature_bins_.resize(rows_ * width_);
  parallel_chunks(garden.threads, rows_, kRowsInATask, [&](int64_t first, int64_t count) {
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
  start_tree();
  for (int64_t layer = 0, node = forest.roots.back(); layer < forest.growth.layers; ++layer) {
    descend(std::exchange(node, node + static_cast<int64_t>(spans_.size())));
  }
}

void TableGrower::start_tree() {
  const int64_t outputs = garden_.forest.outputs();
  const int64_t label_width = garden_.objective.label_width();
  const int64_t tree = garden_.forest.growth.trees;
  std::vector<Derivatives> largest((rows_ + kRowsInATask - 1) / kRowsInATask);
  parallel_chunks(garden_.threads, rows_, kRowsInATask, [&](int64_t first, int64_t count) {
    Derivatives most;
    float any_nan = 0;
    std::vector<Derivatives> own(outputs);
    for (int64_t row = first; row < first + count; ++row) {
      garden_.objective.differentiate(&logits_[row * outputs], &labels_[row * label_width],
                                      garden_.splitter.sampled_weight(weights_[row], tree, row),
                                      own.data());
      for (int64_t k = 0; k < outputs; ++k) {
        const RowDerivatives kept{static_cast<float>(own[k].gradient),
                                  static_cast<float>(own[k].hessian)};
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
  parallel_chunks(garden_.threads, rows_ * outputs, kRowsInATask,
                  [&](int64_t first, int64_t count) {
                    for (int64_t i = first; i < first + count; ++i) {
                      RowDerivatives& own = derivatives_[i];
                      // A Hessian of 0 marks an empty bin.
                      const double least = own.hessian > 0 ? hessians.step() : 0;
                      own = {static_cast<float>(gradients.round(own.gradient)),
                             static_cast<float>(std::max(hessians.round(own.hessian), least))};
                    }
                  });
  std::iota(order_.begin(), order_.end(), 0);
  spans_ = {{0, rows_}};
  parents_.clear();
  leaves_.clear();
}

void TableGrower::add_up(const Span& span, Histogram& histogram) const {
  constexpr int64_t kRowsAhead = 32;
  const int64_t outputs = garden_.forest.outputs();
  const std::vector<int32_t>& features = garden_.splitter.sampled_features();
  const int64_t* starts = garden_.splitter.starts().data();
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
    parts[part].resize(garden_.splitter.histogram_size());
    add_up({span.first + first, span.count * (part + 1) / count - first}, parts[part]);
  });
  for (int64_t part = 1; part < count; ++part) {
    for (size_t i = 0; i < parts[0].size(); ++i) parts[0][i] += parts[part][i];
  }
  return std::move(parts[0]);
}

// That also bounds their memory by a multiple of the table's.
bool TableGrower::is_worth_keeping(const Span& span) const {
  return span.count * width_ >= 4 * garden_.splitter.histogram_size();
}

void TableGrower::grow_layer(double learning_rate) {
  Forest& forest = garden_.forest;
  const bool is_root = forest.growth.layers == 0;
  if (is_root) start_tree();
  const auto open = static_cast<int64_t>(spans_.size());
  const int64_t pairs = (open + 1) / 2;
  parents_.resize(pairs);
  std::vector<Split> splits(open);
  std::vector<Histogram> kept(open);
  const auto judge = [&](int64_t node, Histogram histogram) {
    splits[node] = garden_.splitter.find_split(histogram.data(), rows_);
    if (is_worth_keeping(spans_[node])) kept[node] = std::move(histogram);
  };
  const int all_threads = rows_ < kRowsInATask ? 1 : garden_.threads;
  const bool has_few_pairs = pairs < int64_t{2} * all_threads;
  const int threads = has_few_pairs ? all_threads : 1;
  parallel_for(has_few_pairs ? 1 : all_threads, pairs, [&](int64_t pair) {
    if (is_root) return judge(0, histogram_of(spans_[0], threads));
    const int64_t smaller =
        2 * pair + (spans_[2 * pair + 1].count < spans_[2 * pair].count ? 1 : 0);
    Histogram own = histogram_of(spans_[smaller], threads);
    Histogram other = std::move(parents_[pair]);
    for (size_t i = 0; i < other.size(); ++i) other[i] = other[i] - own[i];
    judge(smaller, std::move(own));
    judge(smaller ^ 1,
          other.empty() ? histogram_of(spans_[smaller ^ 1], threads) : std::move(other));
  });

  const int64_t first_node = is_root ? forest.node_count() : forest.node_count() - open;
  if (garden_.splitter.add_layer(splits, rows_, learning_rate)) {
    for (int64_t i = 0; i < open; ++i) leaves_.emplace_back(first_node + i, spans_[i]);
    parallel_for(all_threads, static_cast<int64_t>(leaves_.size()),
                 [this](int64_t i) { add_values(leaves_[i].first, leaves_[i].second); });
    return;
  }
  parents_.clear();
  for (int64_t i = 0; i < open; ++i) {
    if (splits[i].node.feature != TreeNode::kLeaf) parents_.push_back(std::move(kept[i]));
  }
  descend(first_node);
}

std::vector<uint8_t> TableGrower::sides_of(const TreeNode& node) const {
  const Forest& forest = garden_.forest;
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

void TableGrower::descend(int64_t first_node) {
  const std::vector<TreeNode>& nodes = garden_.forest.nodes;
  const std::vector<Span> spans = std::exchange(spans_, {});
  const auto count = static_cast<int64_t>(spans.size());
  Integers lefts(count);
  parallel_for(rows_ < kRowsInATask ? 1 : garden_.threads, count, [&](int64_t i) {
    const TreeNode& node = nodes[first_node + i];
    if (node.feature != TreeNode::kLeaf) lefts[i] = partition(node, spans[i]);
  });
  for (int64_t i = 0; i < count; ++i) {
    if (nodes[first_node + i].feature == TreeNode::kLeaf) {
      leaves_.emplace_back(first_node + i, spans[i]);
    } else {
      spans_.push_back({spans[i].first, lefts[i]});
      spans_.push_back({spans[i].first + lefts[i], spans[i].count - lefts[i]});
    }
  }
}

/// For a leaf, or for the parent of two, whose rows then need no partition.
void TableGrower::add_values(int64_t node, const Span& span) {
  const Forest& forest = garden_.forest;
  const int64_t outputs = forest.outputs();
  const TreeNode& own = forest.nodes[node];
  const bool is_leaf = own.feature == TreeNode::kLeaf;
  const std::vector<uint8_t> sides = is_leaf ? std::vector<uint8_t>() : sides_of(own);
  const uint16_t* bins = &feature_bins_[is_leaf ? 0 : own.feature * rows_];
  const float* values = &forest.values[(is_leaf ? node : own.left) * outputs];
  for (int64_t i = span.first; i < span.first + span.count; ++i) {
    const int64_t row = order_[i];
    const float* value = is_leaf ? values : values + sides[bins[row]] * outputs;
    for (int64_t k = 0; k < outputs; ++k) logits_[row * outputs + k] += value[k];
  }
}

}  // namespace tenterhook
