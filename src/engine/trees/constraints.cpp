#include "trees/constraints.h"

#include <algorithm>

#include "core/random.h"

namespace tenterhook {

std::vector<ValueBounds> monotone_bounds(const Forest& forest) {
  const int64_t root = forest.roots.back();
  std::vector<ValueBounds> bounds(forest.node_count() - root);
  for (int64_t i = root; i < forest.node_count(); ++i) {
    const TreeNode& node = forest.nodes[i];
    if (node.feature == TreeNode::kLeaf) continue;
    ValueBounds* children = &bounds[node.left - root];
    children[0] = children[1] = bounds[i - root];
    const int direction = forest.features[node.feature].direction;
    // A split that only sets the missing values apart puts no numbers in order.
    if (direction == 0 || is_missing_number(node.threshold)) continue;
    const int lower = direction > 0 ? 0 : 1;
    const float low = forest.values[node.left + lower];
    const float high = forest.values[node.left + 1 - lower];
    const float middle = std::max(low, std::min(low / 2 + high / 2, high));
    children[lower].greatest = children[1 - lower].least = middle;
  }
  return bounds;
}

std::vector<uint8_t> best_first_nodes(const Forest& forest, int64_t max_leaves) {
  const int32_t root = forest.roots.back();
  std::vector<uint8_t> kept(forest.node_count() - root);
  const auto is_worse = [&](int32_t a, int32_t b) {
    const float gap = forest.nodes[a].gain - forest.nodes[b].gain;
    return gap < 0 || (gap == 0 && a > b);
  };
  std::vector<int32_t> heap;
  const auto keep = [&](int32_t node) {
    kept[node - root] = 1;
    if (forest.nodes[node].feature == TreeNode::kLeaf) return;
    heap.push_back(node);
    std::push_heap(heap.begin(), heap.end(), is_worse);
  };
  keep(root);
  for (int64_t leaves = 1; leaves < max_leaves && !heap.empty(); ++leaves) {
    std::pop_heap(heap.begin(), heap.end(), is_worse);
    const int32_t left = forest.nodes[heap.back()].left;
    heap.pop_back();
    keep(left);
    keep(left + 1);
  }
  return kept;
}

void prune_last_tree(Forest& forest, const std::vector<uint8_t>& kept) {
  const int32_t root = forest.roots.back();
  const int64_t outputs = forest.outputs();
  int32_t end = root;
  int32_t next_child = root + 1;
  for (int64_t i = root; i < forest.node_count(); ++i) {
    if (kept[i - root] == 0) continue;
    TreeNode node = forest.nodes[i];
    if (node.feature == TreeNode::kLeaf || kept[node.left - root] == 0) {
      node = {};
    } else {
      node.left = next_child;
      next_child += 2;
    }
    forest.nodes[end] = node;
    forest.covers[end] = forest.covers[i];
    for (int64_t k = 0; k < outputs; ++k) {
      forest.values[end * outputs + k] = forest.values[i * outputs + k];
    }
    ++end;
  }
  forest.nodes.resize(end);
  forest.covers.resize(end);
  forest.values.resize(end * outputs);
}

std::vector<uint8_t> allowed_columns(const Forest& forest, const TreeSettings& settings,
                                     uint64_t seed) {
  const bool is_free = !settings.limits_interactions || forest.growth.layers == 0;
  std::vector<uint8_t> allowed(forest.features.back().column + 1, is_free ? 1 : 0);
  if (is_free) return allowed;
  const int64_t column = forest.features[forest.nodes[forest.roots.back()].feature].column;
  allowed[column] = 1;
  std::vector<const std::vector<int64_t>*> choices;
  for (const std::vector<int64_t>& group : settings.groups) {
    if (std::count(group.begin(), group.end(), column) > 0) choices.push_back(&group);
  }
  if (choices.empty()) return allowed;
  const RandomStream random(seed, random_key("tree group"), forest.growth.trees);
  for (const int64_t member : *choices[random.below(0, choices.size())]) allowed.at(member) = 1;
  return allowed;
}

}  // namespace tenterhook
