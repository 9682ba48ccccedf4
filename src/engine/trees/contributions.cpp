#include "trees/contributions.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"

namespace tenterhook {
namespace {

int64_t column_count(const Forest& forest) { return forest.features.back().column + 1; }

/// Returns the point and the weight numbered `index` of Gauss and Legendre's rule on [0, 1].
std::pair<double, double> gauss_point(int index, int count) {
  double x = std::cos(3.141592653589793 * (index + 0.75) / (count + 0.5));
  double slope = 1;
  for (int round = 0; round < 8; ++round) {
    double value = 1;
    double previous = 0;
    for (int n = 1; n <= count; ++n) {
      previous = std::exchange(value, ((2 * n - 1) * x * value - (n - 1) * previous) / n);
    }
    slope = count * (x * value - previous) / (x * x - 1);
    x -= value / slope;
  }
  return {(1 + x) / 2, 1 / ((1 - x * x) * slope * slope)};
}

}  // namespace

void path_contributions(const Forest& forest, const FeatureReader& example, float* parts) {
  const int64_t outputs = forest.outputs();
  float* baseline = std::fill_n(parts, column_count(forest) * outputs, 0.0F);
  std::copy(forest.bias.begin(), forest.bias.end(), baseline);
  for (int64_t tree = 0; tree < forest.growth.trees; ++tree) {
    int32_t node = forest.roots[tree];
    for (int64_t k = 0; k < outputs; ++k) baseline[k] += forest.values[node * outputs + k];
    while (forest.nodes[node].feature != TreeNode::kLeaf) {
      const int32_t child = forest.next(node, example);
      float* part = parts + forest.features[forest.nodes[node].feature].column * outputs;
      for (int64_t k = 0; k < outputs; ++k) {
        part[k] += forest.values[child * outputs + k] - forest.values[node * outputs + k];
      }
      node = child;
    }
  }
}

// Let each column be known with the chance t. It then lets a share `absent + (present - absent) t`
// of the example through its splits on the way to a leaf, and the product of these shares weighs
// the leaf. A column's Shapley value is the integral over t of the derivative by its own chance.
struct TreeShap::Walk {
  struct Passage {
    double at(double t) const { return absent + (present - absent) * t; }

    double absent = 1;
    double present = 1;
  };

  const FeatureReader& example;
  /// These two have an entry for each column, and `parts` one for each of its outputs.
  std::vector<Passage> passages;
  std::vector<double> parts;
  /// For each depth and point: the product on the way to the node, and for each output the sum of
  /// the weighed leaves below it.
  std::vector<double> products;
  std::vector<double> sums;
};

TreeShap::TreeShap(const Forest& forest)
    : forest_(forest),
      shares_(forest.nodes.size(), 1),
      baseline_(forest.bias.begin(), forest.bias.end()) {
  // This floor keeps a product of twenty shares from vanishing.
  constexpr double kLeastShare = 1e-14;
  const int64_t outputs = forest.outputs();
  std::vector<double> reach(forest.nodes.size(), 1);
  std::vector<int> depths(forest.nodes.size());
  int deepest = 0;
  const int64_t end = forest.growth.trees == 0 ? 0 : forest.end_of(forest.growth.trees - 1);
  for (int64_t i = 0; i < end; ++i) {
    const TreeNode& node = forest.nodes[i];
    if (node.feature == TreeNode::kLeaf) {
      for (int64_t k = 0; k < outputs; ++k)
        baseline_[k] += reach[i] * forest.values[i * outputs + k];
      continue;
    }
    for (const int32_t child : {node.left, node.left + 1}) {
      if (!(forest.covers[child] > 0)) {
        fail(ErrorCode::kInvalidArgument,
             "These trees were stored without the sizes of their nodes, which SHAP values need."
             "\nTrain the model again, or use `method = \"path\"`.");
      }
      const double both = double{forest.covers[node.left]} + forest.covers[node.left + 1];
      shares_[child] = std::max(forest.covers[child] / both, kLeastShare);
      reach[child] = reach[i] * shares_[child];
      deepest = std::max(deepest, depths[child] = depths[i] + 1);
    }
  }
  for (int count = std::max(1, (deepest + 1) / 2), i = 0; i < count; ++i) {
    const auto [point, weight] = gauss_point(i, count);
    points_.push_back(point);
    weights_.push_back(weight);
  }
}

void TreeShap::visit(int32_t node, int64_t depth, Walk& walk) const {
  const int64_t outputs = forest_.outputs();
  const auto count = static_cast<int64_t>(points_.size());
  double* products = &walk.products[depth * count];
  double* sums = &walk.sums[depth * count * outputs];
  const TreeNode& split = forest_.nodes[node];
  const bool is_leaf = split.feature == TreeNode::kLeaf;
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t k = 0; k < outputs; ++k) {
      sums[i * outputs + k] = is_leaf ? products[i] * forest_.values[node * outputs + k] : 0;
    }
  }
  if (is_leaf) return;
  const int32_t column = forest_.features[split.feature].column;
  const Walk::Passage above = walk.passages[column];
  const int32_t taken = forest_.next(node, walk.example);
  for (const int32_t child : {split.left, split.left + 1}) {
    const Walk::Passage below{above.absent * shares_[child], child == taken ? above.present : 0};
    walk.passages[column] = below;
    for (int64_t i = 0; i < count; ++i) {
      products[count + i] = products[i] * below.at(points_[i]) / above.at(points_[i]);
    }
    visit(child, depth + 1, walk);
    for (int64_t i = 0; i < count; ++i) {
      // An earlier split on the column has counted these leaves too, which this takes back.
      const double slope = (below.present - below.absent) / below.at(points_[i]) -
                           (above.present - above.absent) / above.at(points_[i]);
      for (int64_t k = 0; k < outputs; ++k) {
        const double own = sums[(count + i) * outputs + k];
        walk.parts[column * outputs + k] += weights_[i] * slope * own;
        sums[i * outputs + k] += own;
      }
    }
  }
  walk.passages[column] = above;
}

void TreeShap::explain(const FeatureReader& example, float* parts) const {
  const int64_t columns = column_count(forest_);
  const size_t size = (kMaxTreeDepth + 1) * points_.size();
  Walk walk{example, std::vector<Walk::Passage>(columns),
            std::vector<double>(columns * forest_.outputs()), std::vector<double>(size, 1),
            std::vector<double>(size * forest_.outputs())};
  for (int64_t tree = 0; tree < forest_.growth.trees; ++tree) visit(forest_.roots[tree], 0, walk);
  for (const double part : walk.parts) *parts++ = static_cast<float>(part);
  for (const double part : baseline_) *parts++ = static_cast<float>(part);
}

}  // namespace tenterhook
