#include "trees/walker.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/thread_pool.h"

namespace tenterhook {
namespace {

constexpr int64_t kBlockRows = 128;
constexpr int64_t kAbreast = 8;

/// In the order of the numbers, and never 0.
uint32_t ordered_key(float number) {
  constexpr uint32_t kSign = 0x80000000;
  uint32_t bits = 0;
  std::memcpy(&bits, &number, sizeof bits);
  return bits > kSign ? ~bits : bits | kSign;
}

}  // namespace

Walker::Walker(const Forest& forest) : features_(forest.features), bias_(forest.bias) {
  add_new_trees(forest);
}

void Walker::add_new_trees(const Forest& forest) {
  for (auto tree = static_cast<int64_t>(trees_.size()); tree < forest.growth.trees; ++tree) {
    const int64_t root = forest.roots[tree];
    const int64_t end = forest.end_of(tree);
    std::vector<int> depths(end - root);
    for (int64_t i = root; i < end; ++i) {
      const TreeNode& node = forest.nodes[i];
      Step& step = steps_.emplace_back(Step{0, 0, 0, static_cast<uint32_t>(i), 0, 0});
      if (node.feature == TreeNode::kLeaf) continue;
      step.feature = node.feature;
      step.left = node.left;
      depths[node.left - root] = depths[node.left - root + 1] = depths[i - root] + 1;
      const TreeFeature& feature = features_[node.feature];
      if (feature.categories == 0) {
        step.low = ordered_key(node.threshold);
        step.span = 0 - step.low + (node.detail != 0 ? 1 : 0);
        continue;
      }
      step.set = sets_.size();
      step.word_mask = ~uint32_t{0};
      const auto set = forest.sets.begin() + node.detail;
      sets_.insert(sets_.end(), set, set + feature.set_words());
    }
    values_.insert(values_.end(), forest.values.begin() + root * forest.outputs(),
                   forest.values.begin() + end * forest.outputs());
    trees_.push_back({static_cast<uint32_t>(root), depths.back()});
  }
}

void Walker::predict(const float* examples, int64_t rows, float* logits, int threads,
                     int64_t first_tree) const {
  const auto width = static_cast<int64_t>(features_.size());
  const auto outputs = static_cast<int64_t>(bias_.size());
  parallel_chunks(threads, rows, kBlockRows, [&](int64_t first, int64_t count) {
    predict_block(examples + first * width, count, logits + first * outputs, first_tree);
  });
}

void Walker::predict_block(const float* examples, int64_t rows, float* logits,
                           int64_t first_tree) const {
  thread_local std::vector<uint32_t> key_memory;
  key_memory.resize(std::max(key_memory.size(), rows * features_.size()));
  uint32_t* keys = key_memory.data();
  const auto width = static_cast<int64_t>(features_.size());
  const auto outputs = static_cast<int64_t>(bias_.size());
  for (int64_t row = 0; row < rows; ++row) {
    if (first_tree == 0) std::copy(bias_.begin(), bias_.end(), logits + row * outputs);
    for (int64_t i = 0; i < width; ++i) {
      const float value = examples[row * width + i];
      const bool is_number = features_[i].categories == 0 && !is_missing_number(value);
      keys[row * width + i] = is_number ? ordered_key(value) : features_[i].bin_of(value);
    }
  }
  const Step* steps = steps_.data();
  const uint32_t* sets = sets_.data();
  const auto descend = [=](uint32_t node, const uint32_t* example) {
    const Step& step = steps[node];
    const uint32_t key = example[step.feature];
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
