#include "trees/walker.h"

#include <algorithm>
#include <array>

#include "core/thread_pool.h"

namespace tenterhook {
namespace {

constexpr int64_t kAbreast = 8;

uint32_t number_key(float value) { return is_missing_number(value) ? 0 : ordered_key(value); }

}  // namespace

Walker::Walker(const Forest& forest)
    : layout_(forest.features),
      key_indices_(layout_.places),
      key_count_(layout_.dense_count()),
      bias_(forest.bias) {
  for (const int32_t feature : layout_.dense) dense_features_.push_back(forest.features[feature]);
  add_new_trees(forest);
}

uint32_t Walker::key_index_of(int32_t feature) {
  if (key_indices_[feature] < 0) key_indices_[feature] = static_cast<int32_t>(key_count_++);
  return key_indices_[feature];
}

void Walker::add_new_trees(const Forest& forest) {
  const auto known_words = static_cast<std::ptrdiff_t>(sets_.size()) - 1;
  sets_.insert(sets_.end(), forest.sets.begin() + known_words, forest.sets.end());
  for (auto tree = static_cast<int64_t>(trees_.size()); tree < forest.growth.trees; ++tree) {
    const int64_t root = forest.roots[tree];
    const int64_t end = forest.end_of(tree);
    std::vector<int> depths(end - root);
    for (int64_t i = root; i < end; ++i) {
      const TreeNode& node = forest.nodes[i];
      Step& step = steps_.emplace_back(Step{0, 0, 0, static_cast<uint32_t>(i), 0, 0});
      if (node.feature == TreeNode::kLeaf) continue;
      step.key = key_index_of(node.feature);
      step.left = node.left;
      depths[node.left - root] = depths[node.left - root + 1] = depths[i - root] + 1;
      if (forest.features[node.feature].categories == 0) {
        step.low = ordered_key(node.threshold);
        step.span = 0 - step.low + (node.detail != 0 ? 1 : 0);
        continue;
      }
      step.set = node.detail + 1;
      step.word_mask = ~uint32_t{0};
    }
    values_.insert(values_.end(), forest.values.begin() + root * forest.outputs(),
                   forest.values.begin() + end * forest.outputs());
    trees_.push_back({static_cast<uint32_t>(root), depths.back()});
  }
}

void Walker::predict(const float* examples, int64_t rows, int64_t width, float* logits, int threads,
                     int64_t first_tree) const {
  const auto outputs = static_cast<int64_t>(bias_.size());
  // A task starts by clearing the keys of the sparse features, so it should have many rows.
  const int64_t chunk = layout_.has_sparse() ? 2048 : 128;
  parallel_chunks(threads, rows, chunk, [&](int64_t first, int64_t count) {
    predict_rows(examples + first * width, count, width, logits + first * outputs, first_tree);
  });
}

void Walker::predict_rows(const float* examples, int64_t rows, int64_t width, float* logits,
                          int64_t first_tree) const {
  const auto outputs = static_cast<int64_t>(bias_.size());
  const int64_t block = std::min<int64_t>(rows, layout_.has_sparse() ? 2 * kAbreast : 128);
  thread_local std::vector<uint32_t> keys;
  keys.assign(block * key_count_, ordered_key(0));
  FeatureReader reader(layout_, width);
  std::vector<uint32_t*> changed;
  for (int64_t first = 0; first < rows; first += block) {
    const int64_t count = std::min(block, rows - first);
    for (int64_t row = first; row < first + count; ++row) {
      if (first_tree == 0) std::copy(bias_.begin(), bias_.end(), logits + row * outputs);
      const float* value = examples + row * width;
      reader.read(value);
      uint32_t* own = keys.data() + (row - first) * key_count_;
      for (const FeatureReader::Entry& entry : reader.entries()) {
        if (key_indices_[entry.feature] < 0) continue;
        *changed.emplace_back(own + key_indices_[entry.feature]) = number_key(entry.value);
      }
      for (const TreeFeature& feature : dense_features_) {
        *own++ = feature.categories == 0 ? number_key(*value) : feature.bin_of(*value);
        ++value;
      }
    }
    walk(keys.data(), count, logits + first * outputs, first_tree);
    for (uint32_t* key : changed) *key = ordered_key(0);
    changed.clear();
  }
}

void Walker::walk(const uint32_t* keys, int64_t rows, float* logits, int64_t first_tree) const {
  const int64_t width = key_count_;
  const auto outputs = static_cast<int64_t>(bias_.size());
  const Step* steps = steps_.data();
  const uint32_t* sets = sets_.data();
  const auto descend = [=](uint32_t node, const uint32_t* example) {
    const Step& step = steps[node];
    const uint32_t key = example[step.key];
    const uint32_t is_in_set = sets[step.set + (key >> 5 & step.word_mask)] >> (key & 31) & 1;
    return step.left + is_in_set + (key - step.low < step.span ? 1 : 0);
  };
  const auto add = [&](int64_t row, uint32_t leaf) {
    for (int64_t k = 0; k < outputs; ++k) logits[row * outputs + k] += values_[leaf * outputs + k];
  };
  for (auto index = static_cast<size_t>(first_tree); index < trees_.size(); ++index) {
    const Tree& tree = trees_[index];
    int64_t row = 0;
    for (; row + kAbreast <= rows; row += kAbreast) {
      std::array<uint32_t, kAbreast> nodes{};
      nodes.fill(tree.root);
      for (int depth = 0; depth < tree.depth; ++depth) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < kAbreast; ++i)
          nodes[i] = descend(nodes[i], keys + (row + i) * width);
      }
      for (int64_t i = 0; i < kAbreast; ++i) add(row + i, nodes[i]);
    }
    for (; row < rows; ++row) {
      uint32_t node = tree.root;
      for (int depth = 0; depth < tree.depth; ++depth) node = descend(node, keys + row * width);
      add(row, node);
    }
  }
}

}  // namespace tenterhook
