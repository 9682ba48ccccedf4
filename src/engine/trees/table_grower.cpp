#include <algorithm>
#include <array>
#include <iterator>
#include <numeric>
#include <utility>

#include "core/memory.h"
#include "core/thread_pool.h"
#include "trees/grower.h"

namespace tenterhook {
namespace {

constexpr int64_t kLeastShardRows = 8192;

RowSpan part_of(RowSpan whole, int64_t index, int64_t count) {
  const int64_t first = whole.count * index / count;
  return {whole.first + first, whole.count * (index + 1) / count - first};
}

/// Returns the number of rows that go left. Both sides keep their order, so memory is read
/// forwards.
template <typename Side>
int64_t partition_rows(int32_t* rows, int64_t count, int32_t* spare, Side side_of) {
  int64_t rights = 0;
  int64_t i = 0;
  // Four sides are read before any row is written, so that no read waits to learn of a write's
  // place.
  for (; i + 4 <= count; i += 4) {
    const std::array<int32_t, 4> some{rows[i], rows[i + 1], rows[i + 2], rows[i + 3]};
    const std::array<int64_t, 4> sides{side_of(some[0]), side_of(some[1]), side_of(some[2]),
                                       side_of(some[3])};
#pragma GCC unroll 4
    for (int64_t j = 0; j < 4; ++j) {
      rows[i + j - rights] = spare[rights] = some[j];
      rights += sides[j];
    }
  }
  for (; i < count; ++i) {
    const int32_t row = rows[i];
    rows[i - rights] = spare[rights] = row;
    rights += side_of(row);
  }
  std::copy_n(spare, rights, rows + count - rights);
  return count - rights;
}

}  // namespace

// Ranks would have to exchange a sum for every sparse feature, which costs more than it saves.
TableGrower::TableGrower(const GrowerContext& context, const BinnedTable& table,
                         std::vector<float> logits, int64_t first_tree, const TreeRanks& ranks)
    : context_(context),
      table_(table),
      ranks_(context.splitter.layout().sparse_size() > 0 ? TreeRanks() : ranks),
      own_(part_of({0, table.rows()}, ranks_.rank(), ranks_.size())),
      sums_(table, context.splitter, own_, ranks_, context.forest.outputs(), context.threads),
      logits_(std::move(logits)),
      order_(own_.count + TableSums::kRowsAhead),
      spare_(own_.count) {
  const int64_t shards = std::clamp<int64_t>(own_.count / kLeastShardRows, 1, context.threads);
  for (int64_t i = 0; i < shards; ++i) shards_.push_back(part_of({0, own_.count}, i, shards));
  sparse_scratch_.resize(shards);
  const Forest& forest = context.forest;
  for (int64_t tree = first_tree; tree < forest.growth.trees; ++tree) {
    start_at_root(tree, forest.roots[tree]);
    while (!open_.empty()) descend();
    add_leaf_values();
  }
  if (forest.growth.layers == 0) return;
  sums_.start_tree(forest.growth.trees, context_.loss, examples());
  start_at_root(forest.growth.trees, forest.roots.back());
  for (int64_t layer = 0; layer < forest.growth.layers; ++layer) descend();
}

void TableGrower::start_at_root(int64_t tree, int64_t root) {
  tree_ = tree;
  parallel_for(context_.threads, shard_count(), [this](int64_t i) {
    const auto [first, count] = shards_[i];
    std::iota(order_.begin() + first, order_.begin() + first + count, first);
  });
  open_ = {{root, shards_, rows()}};
  closed_.clear();
}

// New memory would cost a fault on each of its pages, so histograms are used again.
TableGrower::Histogram TableGrower::take_histogram() {
  if (spare_histograms_.empty()) return {};
  Histogram histogram = std::move(spare_histograms_.back());
  spare_histograms_.pop_back();
  return histogram;
}

void TableGrower::give_back(Histogram& histogram) {
  if (!histogram.empty()) spare_histograms_.push_back(std::exchange(histogram, {}));
}

void TableGrower::add_up(const std::vector<Leaf*>& leaves) {
  const int64_t size = context_.splitter.layout().dense_size();
  const auto count = static_cast<int64_t>(leaves.size());
  // If the leaves are too few to keep the threads busy, each shard gets a histogram of its own.
  const int64_t parts = count < 4 * shard_count() ? shard_count() : 1;
  std::vector<Histogram> histograms(count * parts);
  for (Histogram& histogram : histograms) histogram = take_histogram();
  const auto threads = static_cast<int>(shard_count());
  parallel_for(threads, count * parts, [&](int64_t task) {
    const int64_t part = task / count;
    histograms[task].assign(size, {});
    for (int64_t shard = part; shard < shard_count(); shard += parts) {
      const RowSpan span = leaves[task % count]->spans[shard];
      sums_.add_dense(order_.data() + span.first, span.count, histograms[task].data());
    }
  });
  parallel_for(parts > 1 ? threads : 1, count, [&](int64_t leaf) {
    for (int64_t other = leaf + count; other < count * parts; other += count) {
      for (int64_t i = 0; i < size; ++i) histograms[leaf][i] += histograms[other][i];
    }
  });
  for (int64_t leaf = 0; leaf < count; ++leaf) {
    ranks_.add_up(&histograms[leaf][0].gradient, 2 * size);
    leaves[leaf]->histogram.swap(histograms[leaf]);
  }
  for (Histogram& histogram : histograms) give_back(histogram);
}

void TableGrower::make_histograms(int64_t first, int64_t end) {
  if (open_.size() == 1) return add_up({open_.data()});
  std::vector<Leaf*> counted;
  std::vector<int64_t> subtracted;
  for (int64_t left = first; left < end; left += 2) {
    if (!context_.splitter.may_split(left)) continue;
    const int64_t larger = left + (open_[left + 1].count < open_[left].count ? 0 : 1);
    if (larger != left) open_[left].histogram.swap(open_[larger].histogram);
    counted.push_back(&open_[larger ^ 1]);
    open_[larger].histogram.empty() ? counted.push_back(&open_[larger])
                                    : subtracted.push_back(larger);
  }
  add_up(counted);
  const auto count = static_cast<int64_t>(subtracted.size());
  parallel_for(static_cast<int>(shard_count()), count, [&](int64_t task) {
    Histogram& own = open_[subtracted[task]].histogram;
    const Derivatives* sibling = open_[subtracted[task] ^ 1].histogram.data();
    for (Derivatives& sums : own) {
      const Derivatives other = *sibling++;
      sums = sums - other;
    }
  });
}

std::vector<Split> TableGrower::find_splits() {
  // This many sums fit into a processor's own cache, and this many are no burden on memory.
  constexpr int64_t kSumsAtOnce = int64_t{1} << 15;
  constexpr int64_t kSumsToKeep = int64_t{1} << 21;
  const Splitter& splitter = context_.splitter;
  const int64_t size = splitter.layout().dense_size();
  const auto open = static_cast<int64_t>(open_.size());
  if (splitter.settings().is_symmetric) {
    if (open * size > kSumsToKeep) check_host_room(open * size * int64_t{sizeof(Derivatives)});
    make_histograms(0, open);
    std::vector<const Derivatives*> histograms;
    histograms.reserve(open);
    for (const Leaf& leaf : open_) histograms.push_back(leaf.histogram.data());
    return splitter.find_shared_splits(histograms);
  }
  std::vector<Split> splits(open);
  const int64_t at_once = 2 * shard_count() * (1 + kSumsAtOnce / size / 2);
  for (int64_t first = 0; first < open; first += at_once) {
    const int64_t end = std::min(first + at_once, open);
    make_histograms(first, end);
    parallel_for(context_.threads, shard_count(), [&](int64_t task) {
      TableSums::SparseScratch& scratch = sparse_scratch_[task];
      for (int64_t i = first + task; i < end; i += shard_count()) {
        if (!splitter.may_split(i)) continue;
        for (const RowSpan& span : open_[i].spans) {
          if (splitter.layout().sparse_size() == 0) break;
          sums_.add_sparse(order_.data() + span.first, span.count, scratch);
        }
        splits[i] = splitter.find_split(i, open_[i].histogram.data(),
                                        {scratch.sums.data(), &scratch.features});
        sums_.clear(scratch);
      }
    });
    // In a wide layer, a histogram is kept only if rebuilding it costs more than storing it. This
    // bounds the histograms' memory by a multiple of the table's.
    const auto width = static_cast<int64_t>(splitter.layout().segments().size());
    for (int64_t i = first; i < end; ++i) {
      const bool is_worth_keeping =
          open * size <= kSumsToKeep || open_[i].count * width >= 4 * size;
      if (!is_worth_keeping || context_.forest.growth.layers + 1 == splitter.settings().max_depth) {
        give_back(open_[i].histogram);
      }
    }
  }
  return splits;
}

void TableGrower::grow_layer(double learning_rate) {
  const Forest& forest = context_.forest;
  Splitter& splitter = context_.splitter;
  if (forest.growth.layers == 0) {
    sums_.start_tree(forest.growth.trees, context_.loss, examples());
    start_at_root(forest.growth.trees, forest.node_count());
  }
  splitter.start_layer(rows(), learning_rate);
  if (!splitter.add_layer(find_splits())) return descend();
  for (Leaf& leaf : open_) give_back(leaf.histogram);
  std::move(open_.begin(), open_.end(), std::back_inserter(closed_));
  add_leaf_values();
  splitter.finish_tree();
}

template <typename Use>
void TableGrower::with_sides(const TreeNode& node, const Use& use) const {
  const Forest& forest = context_.forest;
  const TreeFeature& feature = forest.features[node.feature];
  const bool is_category = feature.categories > 0;
  const bool has_code = is_category && node.threshold > 0 && node.threshold < 0x1p30F;
  const auto code = static_cast<int32_t>(has_code ? node.threshold : 0);
  const BinColumn* statistic =
      has_code ? table_.column(node.feature, code / Axis::kCodeUnit, tree_) : nullptr;
  const bool is_by_statistic = statistic != nullptr && code >= Axis::kCodeUnit;
  thread_local std::vector<uint8_t> memory;
  memory.assign(is_by_statistic ? Axis::kCodeUnit : feature.bins(), 0);
  if (is_by_statistic) {
    std::fill(memory.begin() + code % Axis::kCodeUnit, memory.end(), 1);
  } else if (is_category) {
    for (int64_t bin = 0; bin < feature.bins(); ++bin) memory[bin] = forest.is_in_set(node, bin);
  } else {
    const auto below = std::lower_bound(feature.edges.begin(), feature.edges.end(), node.threshold);
    const int64_t first_right =
        node.threshold <= -kBeyondNumbers ? 1 : 2 + (below - feature.edges.begin());
    std::fill(memory.begin() + first_right, memory.end(), 1);
    memory[0] = node.detail != 0 ? 1 : 0;
  }
  const uint8_t* sides = memory.data();
  if (feature.is_sparse) {
    return use([&, zero = feature.bin_of(0)](int32_t row) {
      const BinnedTable::SparseBin* end = table_.sparse_end(own_.first + row);
      const auto* found =
          std::partition_point(table_.sparse_begin(own_.first + row), end,
                               [&](const auto& x) { return x.feature < node.feature; });
      return sides[found != end && found->feature == node.feature ? found->bin : zero];
    });
  }
  const BinColumn& column = is_by_statistic ? *statistic : *table_.column(node.feature, 0, tree_);
  column.visit([&, sides = sides + column.lowest()](const auto* bins) {
    use([sides, own = bins + own_.first](int32_t row) { return sides[own[row]]; });
  });
}

void TableGrower::descend() {
  const std::vector<TreeNode>& nodes = context_.forest.nodes;
  std::vector<Leaf> parents = std::exchange(open_, {});
  open_.reserve(2 * parents.size());
  std::vector<const TreeNode*> splits;
  for (Leaf& parent : parents) {
    const TreeNode& node = nodes[parent.node];
    if (node.feature == TreeNode::kLeaf) {
      give_back(parent.histogram);
      closed_.push_back(std::move(parent));
      continue;
    }
    splits.push_back(&node);
    open_.push_back({node.left, parent.spans, 0, std::move(parent.histogram)});
    open_.push_back({node.left + 1, std::move(parent.spans)});
  }
  parallel_for(context_.threads, shard_count(), [&](int64_t shard) {
    for (size_t i = 0; i < splits.size(); ++i) {
      RowSpan& left = open_[2 * i].spans[shard];
      const RowSpan whole = left;
      with_sides(*splits[i], [&](const auto& side_of) {
        left.count = partition_rows(order_.data() + whole.first, whole.count,
                                    spare_.data() + shards_[shard].first, side_of);
      });
      open_[2 * i + 1].spans[shard] = {whole.first + left.count, whole.count - left.count};
    }
  });
  std::vector<double> counts(open_.size());
  for (size_t i = 0; i < open_.size(); ++i) {
    for (const RowSpan& span : open_[i].spans) counts[i] += static_cast<double>(span.count);
  }
  ranks_.add_up(counts.data(), static_cast<int64_t>(counts.size()));
  for (size_t i = 0; i < open_.size(); ++i) open_[i].count = static_cast<int64_t>(counts[i]);
}

// A closed leaf may just have been split in two, and its rows then need no partition.
void TableGrower::add_leaf_values() {
  const Forest& forest = context_.forest;
  const int64_t outputs = forest.outputs();
  parallel_for(context_.threads, shard_count(), [&](int64_t shard) {
    for (const Leaf& leaf : closed_) {
      const TreeNode& node = forest.nodes[leaf.node];
      const bool is_leaf = node.feature == TreeNode::kLeaf;
      const auto add = [outputs, logits = logits_.data() + own_.first * outputs,
                        values = &forest.values[(is_leaf ? leaf.node : node.left) * outputs],
                        rows = order_.data() + leaf.spans[shard].first,
                        count = leaf.spans[shard].count](const auto& side_of) {
        int64_t i = 0;
        for (; outputs == 1 && i + 4 <= count; i += 4) {
          const std::array<int32_t, 4> some{rows[i], rows[i + 1], rows[i + 2], rows[i + 3]};
          std::array<float, 4> sums{};
#pragma GCC unroll 4
          for (int64_t j = 0; j < 4; ++j) sums[j] = logits[some[j]] + values[side_of(some[j])];
#pragma GCC unroll 4
          for (int64_t j = 0; j < 4; ++j) logits[some[j]] = sums[j];
        }
        for (; i < count; ++i) {
          const float* own = values + side_of(rows[i]) * outputs;
          for (int64_t k = 0; k < outputs; ++k) logits[rows[i] * outputs + k] += own[k];
        }
      };
      is_leaf ? add([](int32_t /*row*/) { return 0; }) : with_sides(node, add);
    }
  });
  if (ranks_.size() == 1) return;
  const std::vector<float> all =
      ranks_.join(logits_.data() + own_.first * outputs, own_.count * outputs);
  std::copy(all.begin(), all.end(), logits_.begin());
}

}  // namespace tenterhook
