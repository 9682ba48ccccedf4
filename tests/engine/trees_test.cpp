#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "core/random.h"
#include "responses/kinds.h"
#include "support/support.h"
#include "trees/forest_store.h"
#include "trees/grower.h"
#include "trees/walker.h"

namespace tenterhook {
namespace {

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
constexpr int64_t kFeatureCount = 3;
constexpr int32_t kCategories = 5;

/// A response with some `classes`, or with none and so many numeric `outputs`.
struct Objective {
  Objective(int64_t its_classes, int64_t its_outputs)
      : classes(its_classes),
        outputs(its_outputs),
        response(classes > 0 ? class_response({{"names", Strings(classes)}})
                             : numeric_response({{"outputs", outputs}})) {}

  int64_t classes;
  int64_t outputs;
  ResponsePtr response;
};

/// Two numbers with few values and a category, any of which may be missing.
Examples draw_examples(int64_t rows, const Objective& objective, uint64_t round) {
  const RandomStream random(5, 0, round);
  uint64_t draw = 0;
  const auto below = [&](uint32_t bound) {
    return static_cast<float>(random.below(draw++, bound));
  };
  Examples examples;
  for (int64_t row = 0; row < rows; ++row) {
    examples.features.insert(examples.features.end(), {below(6) == 0 ? kNaN : below(7) - 3,
                                                       below(9) / 4, below(kCategories + 1) - 1});
    for (int64_t k = 0; k < objective.response->traits().label_width; ++k) {
      examples.labels.push_back(objective.classes > 0 ? below(objective.classes)
                                                      : below(1000) / 100);
    }
    examples.weights.push_back(row == 0 ? 1 : below(8) / 3);
  }
  return examples;
}

Forest initial_forest(const Examples& examples, const Objective& objective) {
  Forest forest{{{0}, {1}, {2, kCategories}},
                objective.response->starting_logits(examples.labels, examples.weights)};
  for (int64_t i = 0; i < 2; ++i) {
    std::vector<float> numbers;
    numbers.reserve(examples.rows());
    for (int64_t row = 0; row < examples.rows(); ++row) {
      numbers.push_back(examples.features[row * kFeatureCount + i]);
    }
    forest.features[i].edges = quantile_edges(numbers);
  }
  return forest;
}

std::vector<float> logits_of(const Forest& forest, const Examples& examples) {
  std::vector<float> logits(examples.rows() * forest.outputs());
  Walker(forest).predict(examples.features.data(), examples.rows(), kFeatureCount, logits.data(),
                         2);
  return logits;
}

void grow_on_table(Forest& forest, const Examples& examples, const Objective& objective,
                   const TreeSettings& settings, int64_t layers, int threads = 1) {
  Splitter splitter(forest, *objective.response, settings, 1, feature_axes(forest), false);
  Session session(make_graph(), {make_device(1), nullptr});
  TreeLoss loss(*objective.response, false, session, {});
  BinnedTable table(forest, examples.rows());
  table.append(examples, threads);
  // The grower sends the rows through the earlier trees by their bins.
  Forest bare = forest;
  bare.keep_trees(0);
  TableGrower grower({forest, splitter, loss, threads}, table, logits_of(bare, examples), 0);
  for (int64_t i = 0; i < layers; ++i) grower.grow_layer(settings.learning_rate);
  EXPECT_EQ(grower.logits(), logits_of(forest, examples));
}

void grow_on_batches(Forest& forest, const Examples& examples, const Objective& objective,
                     const TreeSettings& settings, int64_t layers) {
  Splitter splitter(forest, *objective.response, settings, 1, feature_axes(forest), false);
  VariableStore store;
  Session session(make_graph(), {make_device(1), nullptr});
  TreeLoss loss(*objective.response, false, session, {});
  BatchGrower grower({forest, splitter, loss, 1}, store);
  for (int64_t i = 0; i < layers; ++i) {
    grower.add_batch(examples, logits_of(forest, examples).data(), i);
    grower.grow_layer(settings.learning_rate);
  }
}

/// Tries every threshold, direction and subset on the rows themselves.
class BruteForce {
 public:
  using Rows = std::vector<int64_t>;

  BruteForce(const Examples& examples, const Objective& objective, const TreeSettings& settings,
             const Forest& forest)
      : examples_(examples), objective_(objective), settings_(settings), forest_(forest) {}

  void check(int32_t index, const Rows& rows, int64_t depth) const {
    const TreeNode& node = forest_.nodes[index];
    for (int64_t k = 0; k < objective_.outputs; ++k) {
      EXPECT_NEAR(forest_.values[index * objective_.outputs + k],
                  settings_.learning_rate * step(mean(rows, k)), 1e-5);
    }
    if (depth == settings_.max_depth) return;
    const double best = best_gain(rows);
    if (node.feature == TreeNode::kLeaf) {
      EXPECT_LE(best, settings_.min_gain + 1e-7);
      return;
    }
    const auto [left, right] =
        parted(rows, node.feature, [&](float x) { return forest_.goes_right(node, x); });
    EXPECT_NEAR(gain(rows, left, right), best, 1e-7);
    EXPECT_NEAR(node.gain, best, 1e-5);
    EXPECT_GT(best, settings_.min_gain);
    check(node.left, left, depth + 1);
    check(node.left + 1, right, depth + 1);
  }

 private:
  Derivatives mean(const Rows& rows, int64_t output) const {
    Derivatives total;
    std::vector<Derivatives> own(objective_.outputs);
    for (const int64_t row : rows) {
      const Response& response = *objective_.response;
      response.differentiate(1, forest_.bias.data(),
                             &examples_.labels[row * response.traits().label_width], own.data());
      total += own[output] * (examples_.weights[row] / static_cast<double>(examples_.rows()));
    }
    return total;
  }

  double shrunk(double g) const {
    return g > settings_.l1 ? g - settings_.l1 : std::min(g + settings_.l1, 0.0);
  }
  double step(const Derivatives& sums) const {
    const double newton = -shrunk(sums.gradient) / (sums.hessian + settings_.l2);
    return objective_.classes > 0 ? std::clamp(newton, -10.0, 10.0) : newton;
  }

  double gain(const Rows& all, const Rows& left, const Rows& right) const {
    double total = 0;
    for (const Rows* rows : {&all, &left, &right}) {
      double hessian = 0;
      for (int64_t k = 0; k < objective_.outputs; ++k) {
        const Derivatives sums = mean(*rows, k);
        total += (rows == &all ? -1 : 1) * std::pow(shrunk(sums.gradient), 2) /
                 (sums.hessian + settings_.l2);
        hessian += sums.hessian;
      }
      if (hessian == 0 || hessian < settings_.min_hessian) return 0;
    }
    return total;
  }

  std::pair<Rows, Rows> parted(const Rows& rows, int64_t feature,
                               const std::function<bool(float)>& goes_right) const {
    std::pair<Rows, Rows> sides;
    for (const int64_t row : rows) {
      (goes_right(examples_.features[row * kFeatureCount + feature]) ? sides.second : sides.first)
          .push_back(row);
    }
    return sides;
  }

  double best_gain(const Rows& rows) const {
    double best = 0;
    const auto consider = [&](int64_t feature, const std::function<bool(float)>& goes_right) {
      const auto [left, right] = parted(rows, feature, goes_right);
      best = std::max(best, gain(rows, left, right));
    };
    for (int64_t i = 0; i < 4 * static_cast<int64_t>(rows.size()); ++i) {
      const float limit = examples_.features[rows[i / 4] * kFeatureCount + i % 2];
      consider(i % 2, [&](float x) { return std::isnan(x) ? i % 4 >= 2 : x > limit; });
    }
    for (int subset = 0; subset < 2 << kCategories; ++subset) {
      consider(2, [subset](float id) { return (subset >> static_cast<int>(id + 1) & 1) != 0; });
    }
    return best;
  }

  const Examples& examples_;
  Objective objective_;
  TreeSettings settings_;
  const Forest& forest_;
};

TEST(Trees, SplitAsABruteForceSearchDoes) {
  const std::vector<Objective> objectives{{0, 1}, {2, 1}, {0, 2}, {3, 3}};
  for (uint64_t round = 0; round < 96; ++round) {
    const Objective& objective = objectives[round % 4];
    Examples examples = draw_examples(1 + static_cast<int64_t>(round % 37), objective, round);
    TreeSettings settings{1, 3};
    settings.l1 = round / 4 % 2 == 0 ? 0 : 0.013;
    settings.l2 = round / 8 % 2 == 0 ? 0 : 0.1;
    settings.min_gain = round % 5 == 0 ? 0.0123 : 0;
    settings.min_hessian = round % 3 == 0 ? 0.0567 : 0;
    // Sorting the categories is then only a good guess at the best subset.
    if (objective.outputs > 1 || settings.min_hessian > 0) {
      for (int64_t row = 0; row < examples.rows(); ++row) {
        float& id = examples.features[row * kFeatureCount + 2];
        id = id > 1 ? 1 : 0;
      }
    }
    BruteForce::Rows rows;
    for (int64_t row = 0; row < examples.rows(); ++row) rows.push_back(row);
    for (const bool takes_table : {true, false}) {
      SCOPED_TRACE(text("round ", round, takes_table ? ", on a table" : ", on batches"));
      Forest forest = initial_forest(examples, objective);
      takes_table ? grow_on_table(forest, examples, objective, settings, 3)
                  : grow_on_batches(forest, examples, objective, settings, 3);
      BruteForce(examples, objective, settings, forest).check(0, rows, 0);
    }
  }
}

NamedTensors tensors_of(const Forest& forest) {
  VariableStore store;
  save_forest(forest, store);
  return store.on_host();
}

TEST(Trees, AreTheSameOnAnyThreadsAndWhenResumed) {
  for (const Objective& objective : {Objective{2, 1}, Objective{3, 3}}) {
    const Examples examples = draw_examples(70000, objective, 0);
    TreeSettings settings{9, 5};
    settings.max_leaves = objective.classes == 2 ? 11 : 0;
    settings.row_sample = objective.classes == 2 ? 1 : 0.7;
    settings.column_sample = settings.row_sample;
    Forest alone = initial_forest(examples, objective);
    Forest shared = alone;
    grow_on_table(alone, examples, objective, settings, 12);
    grow_on_table(shared, examples, objective, settings, 8, 2);
    VariableStore store;
    save_forest(shared, store);
    shared = load_forest(store).value_or(Forest());
    grow_on_table(shared, examples, objective, settings, 4, 2);
    const NamedTensors expected = tensors_of(alone);
    for (const auto& [name, tensor] : tensors_of(shared)) {
      EXPECT_TRUE(tensor.is_identical_to(expected.at(name))) << name;
    }
  }
}

TEST(Trees, AreLoadedAndWalkedPieceByPieceAsAtOnce) {
  const Objective objective{3, 3};
  const Examples examples = draw_examples(300, objective, 0);
  Forest grown = initial_forest(examples, objective);
  Forest followed;
  std::vector<float> logits(examples.rows() * 3);
  for (int64_t layers = 1; layers < 6; ++layers) {
    grow_on_table(grown, examples, objective, {9, 3}, layers);
    VariableStore store;
    save_forest(grown, store);
    const int64_t known = followed.growth.trees;
    load_new_trees(store, followed);
    const NamedTensors expected = tensors_of(grown);
    for (const auto& [name, tensor] : tensors_of(followed)) {
      EXPECT_TRUE(tensor.is_identical_to(expected.at(name))) << name;
    }
    Walker(followed).predict(examples.features.data(), examples.rows(), kFeatureCount,
                             logits.data(), 1, known);
    EXPECT_EQ(logits, logits_of(grown, examples));
  }
}

TEST(Trees, GoBackToAnEarlierLayerWithoutTheVariablesThatOnlyGrow) {
  const Objective objective{0, 1};
  const Examples examples = draw_examples(300, objective, 0);
  Forest forest = initial_forest(examples, objective);
  grow_on_table(forest, examples, objective, {9, 3}, 4);
  const NamedTensors earlier = tensors_of(forest);
  grow_on_table(forest, examples, objective, {9, 3}, 6);
  VariableStore store;
  save_forest(forest, store);
  for (const auto& [name, tensor] : earlier) {
    if (!is_appended_while_growing(name)) store.insert(name, tensor);
  }
  for (const auto& [name, tensor] : tensors_of(load_forest(store).value_or(Forest()))) {
    EXPECT_TRUE(tensor.is_identical_to(earlier.at(name))) << name;
  }
}

TEST(Trees, GiveZeroABinOfItsOwnInASparseFeature) {
  EXPECT_EQ(sparse_edges({4, -2, kNaN, 1}), (std::vector<float>{-1, 0.5, 2.5}));
}

TEST(Trees, KeepABinInAByteUntilItNeedsTwo) {
  BinColumn column(3, 257);
  column.set(0, 256);
  column.set(1, 1);
  EXPECT_EQ(column.lowest(), 1);
  column.set(2, 0);
  EXPECT_EQ((Integers{column.at(0), column.at(1), column.at(2)}), (Integers{256, 1, 0}));
}

TEST(Trees, BinsAreQuantilesOrElseEachValue) {
  EXPECT_EQ(quantile_edges({3, 1, kNaN, 1, 2, std::numeric_limits<float>::infinity()}),
            (std::vector<float>{1.5, 2.5}));
  std::vector<float> numbers(30000);
  for (int i = 0; i < 25500; ++i) numbers[i] = static_cast<float>(i + 1);
  const TreeFeature feature{0, 0, 0, quantile_edges(numbers)};
  Integers counts(feature.bins());
  for (const float number : numbers) ++counts.at(feature.bin_of(number));
  Integers expected(257, 100);
  expected[0] = 0;
  expected[1] = 4500;
  EXPECT_EQ(counts, expected);
}

TEST(Trees, ThatAreDamagedAreRefusedOrStillEnd) {
  const Objective objective{2, 1};
  const Examples examples = draw_examples(200, objective, 0);
  Forest intact = initial_forest(examples, objective);
  grow_on_table(intact, examples, objective, {9, 3}, 8);
  const NamedTensors tensors = tensors_of(intact);
  int refusals = 0;
  for (uint64_t round = 0; round < 3000; ++round) {
    const RandomStream random(9, 0, round);
    VariableStore store;
    for (const auto& [name, tensor] : tensors) store.insert(name, tensor);
    const auto victim = std::next(tensors.begin(), random.below(0, tensors.size()));
    const Tensor damaged = victim->second.clone();
    damaged.data<int32_t>()[random.below(1, damaged.bytes() / 4)] =
        round % 3 == 0 ? static_cast<int32_t>(random.bits(2))
                       : static_cast<int32_t>(random.below(2, 50)) - 3;
    store.insert(victim->first, damaged);
    try {
      Forest forest = load_forest(store).value_or(Forest());
      adopt_features(forest, intact.features);
      grow_on_batches(forest, examples, objective, {9, 3}, 1);
    } catch (const Error& error) {
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 600);

  Forest cyclic = intact;
  cyclic.nodes[1].left = 0;
  VariableStore store;
  save_forest(cyclic, store);
  EXPECT_ERROR(kDataLoss, "child's index", load_forest(store));
}

}  // namespace
}  // namespace tenterhook
