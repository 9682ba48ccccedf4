#include "trees/forest_store.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "core/error.h"

namespace tenterhook {
namespace {

constexpr int64_t kForestVersion = 2;
constexpr int64_t kCounts = 9;
constexpr int64_t kCountsInVersion1 = 7;
/// In the open tree, a node and its cover take this many words.
constexpr int64_t kNodeWords = 6;
static_assert(sizeof(TreeNode) == 4 * (kNodeWords - 1));

std::string full_name(const char* name) { return text("boosted_trees/", name); }

void expect(bool condition, const char* problem) {
  if (!condition) fail(ErrorCode::kDataLoss, "The stored trees are damaged: ", problem, ".");
}

/// Returns a variable's rows from `first` up to `rows`.
template <typename T>
std::vector<T> stored(const VariableStore& store, const char* name, DType dtype, int64_t rows,
                      int64_t width = 1, int64_t first = 0) {
  const TensorType* type = store.type_of(full_name(name));
  if (type == nullptr || type->dtype != dtype || rows < first ||
      rows > type->shape.elements() / width) {
    fail(ErrorCode::kDataLoss, "The stored trees are damaged: `", full_name(name),
         "` is missing or too short.");
  }
  Tensor staging;
  const T* data = store.read(full_name(name), staging).data<T>();
  return {data + first * width, data + rows * width};
}

/// Keeps the first `kept` rows of `to`, and adds the variable's later rows up to `rows`.
template <typename T>
void load_rows(const VariableStore& store, const char* name, DType dtype, int64_t kept,
               int64_t rows, int64_t width, std::vector<T>& to) {
  const std::vector<T> later = stored<T>(store, name, dtype, rows, width, kept);
  to.resize(kept * width);
  to.insert(to.end(), later.begin(), later.end());
}

int64_t rows_of(const VariableStore& store, const char* name) {
  const TensorType* type = store.type_of(full_name(name));
  return type == nullptr || type->shape.rank() == 0 ? 0 : type->shape[0];
}

std::vector<TreeFeature> load_features(const VariableStore& store) {
  const int64_t count = rows_of(store, "features");
  const auto table = stored<int32_t>(store, "features", DType::kInt32, count, 4);
  const auto edges =
      stored<float>(store, "forest/edges", DType::kFloat32, rows_of(store, "forest/edges"));
  std::vector<TreeFeature> features;
  auto next_edge = edges.begin();
  for (auto row = table.begin(); row != table.end(); row += 4) {
    expect(row[0] >= 0 && row[0] < count && row[1] >= 0 && row[1] < kMaxTreeBins && row[3] >= 0 &&
               row[3] < kMaxTreeBins - 1 && row[3] <= edges.end() - next_edge,
           "a feature is out of range");
    features.push_back({row[0], row[1], row[2], {next_edge, next_edge + row[3]}});
    expect(std::is_sorted(next_edge, next_edge + row[3]), "a feature's bins are out of order");
    next_edge += row[3];
  }
  expect(count > 0, "they have no features");
  return features;
}

/// Children come in the order of their parents, and after them, so there is no cycle.
void check_tree(const Forest& forest, int64_t tree) {
  const int64_t end = forest.end_of(tree);
  int64_t next_child = forest.roots[tree] + 1;
  int64_t layer_start = forest.roots[tree];
  int64_t layer_end = next_child;
  int64_t depth = 0;
  for (int64_t i = layer_start; i < end; ++i) {
    expect(i < next_child, "a node has no parent");
    if (i == layer_end) {
      layer_start = std::exchange(layer_end, next_child);
      expect(++depth <= kMaxTreeDepth, "a tree is too deep");
    }
    const TreeNode& node = forest.nodes[i];
    if (node.feature == TreeNode::kLeaf) continue;
    expect(node.left == next_child && next_child + 1 < end, "a child's index is out of place");
    next_child += 2;
    expect(node.feature >= 0 && node.feature < static_cast<int64_t>(forest.features.size()),
           "a node's feature is out of range");
    const TreeFeature& feature = forest.features[node.feature];
    const int64_t set_end = node.detail + feature.set_words();
    expect(feature.categories == 0 ||
               (node.detail >= 0 && set_end <= static_cast<int64_t>(forest.sets.size())),
           "a set of categories is out of range");
  }
  const Growth& growth = forest.growth;
  expect(tree < growth.trees || (depth == growth.layers && end - layer_start == growth.open_nodes),
         "the unfinished tree has other layers than it should");
}

/// Gives the variable room for `rows` rows, or with `is_exact` for just those. Keeps what it has.
template <typename T>
T* room_in(VariableStore& store, const char* name, DType dtype, int64_t rows, int64_t width,
           bool is_exact) {
  const std::string full = full_name(name);
  Tensor staging;
  const int64_t held = rows_of(store, name);
  if (is_exact || held < rows) {
    const Tensor larger =
        Tensor::filled({dtype, {std::max<int64_t>(1, is_exact ? rows : 2 * rows), width}}, 0);
    if (!is_exact && held > 0) {
      const Tensor& old = store.read(full, staging);
      std::memcpy(larger.raw(), old.raw(), std::min(old.bytes(), larger.bytes()));
    }
    store.insert(full, larger);
  }
  return store.read(full, staging).data<T>();
}

void load_open_tree(const VariableStore& store, int64_t count, Forest& forest) {
  const int64_t outputs = forest.outputs();
  const int64_t width = kNodeWords + outputs;
  const auto words = stored<int32_t>(store, "forest/open_tree", DType::kInt32, count, width);
  for (int64_t i = 0; i < count; ++i) {
    const int32_t* row = &words[i * width];
    std::memcpy(static_cast<void*>(&forest.nodes.emplace_back()), row, sizeof(TreeNode));
    std::memcpy(&forest.covers.emplace_back(), row + kNodeWords - 1, sizeof(float));
    for (int64_t k = 0; k < outputs; ++k) {
      std::memcpy(&forest.values.emplace_back(), row + kNodeWords + k, sizeof(float));
    }
  }
}

void save_open_tree(const Forest& forest, int64_t root, VariableStore& store) {
  const int64_t outputs = forest.outputs();
  auto* row = room_in<int32_t>(store, "forest/open_tree", DType::kInt32, forest.node_count() - root,
                               kNodeWords + outputs, true);
  for (int64_t i = root; i < forest.node_count(); ++i, row += kNodeWords + outputs) {
    std::memcpy(row, &forest.nodes[i], sizeof(TreeNode));
    std::memcpy(row + kNodeWords - 1, &forest.covers[i], sizeof(float));
    std::memcpy(row + kNodeWords, &forest.values[i * outputs], outputs * sizeof(float));
  }
}

/// Writes the rows of `values` from `first` up to `rows`.
template <typename T>
void save_rows(VariableStore& store, const char* name, DType dtype, const std::vector<T>& values,
               int64_t first, int64_t rows, int64_t width, bool is_whole) {
  std::copy(values.begin() + first * width, values.begin() + rows * width,
            room_in<T>(store, name, dtype, rows, width, is_whole) + first * width);
}

void save_nodes(const Forest& forest, VariableStore& store, bool is_whole) {
  const Growth& growth = forest.growth;
  const auto trees = static_cast<int64_t>(forest.roots.size());
  const int64_t first = is_whole || trees == 0 ? 0 : forest.roots.back();
  const int64_t count = growth.layers > 0 ? forest.roots.back() : forest.node_count();
  if (is_whole || first < count) {
    auto* links = room_in<int32_t>(store, "forest/links", DType::kInt32, count, 3, is_whole);
    auto* splits = room_in<float>(store, "forest/splits", DType::kFloat32, count, 2, is_whole);
    for (int64_t i = first; i < count; ++i) {
      const TreeNode& node = forest.nodes[i];
      links[3 * i] = node.feature;
      links[3 * i + 1] = node.left;
      links[3 * i + 2] = node.detail;
      splits[2 * i] = node.threshold;
      splits[2 * i + 1] = node.gain;
    }
    save_rows(store, "forest/values", DType::kFloat32, forest.values, first, count,
              forest.outputs(), is_whole);
    save_rows(store, "forest/covers", DType::kFloat32, forest.covers, first, count, 1, is_whole);
  }
  save_open_tree(forest, count, store);
  const auto words = static_cast<int64_t>(forest.sets.size());
  const int64_t saved_words =
      is_whole ? 0 : stored<int64_t>(store, "forest/counts", DType::kInt64, kCounts)[1];
  save_rows(store, "forest/sets", DType::kInt32, forest.sets,
            std::clamp<int64_t>(saved_words, 0, words), words, 1, is_whole);
  save_rows(store, "forest/roots", DType::kInt32, forest.roots,
            is_whole ? 0 : std::max<int64_t>(trees - 1, 0), trees, 1, is_whole);

  const Tensor counts({DType::kInt64, {kCounts}});
  const auto [fingerprint, first_tree] = forest.statistics;
  const Integers numbers{forest.node_count(), words,          growth.trees, growth.layers,
                         growth.open_nodes,   growth.batches, growth.rows,  fingerprint,
                         first_tree};
  std::copy(numbers.begin(), numbers.end(), counts.data<int64_t>());
  store.insert(full_name("forest/counts"), counts);
}

}  // namespace

std::optional<Forest> load_forest(const VariableStore& store) {
  if (store.type_of(full_name("format_version")) == nullptr) return std::nullopt;
  Forest forest;
  load_new_trees(store, forest);
  return forest;
}

void load_new_trees(const VariableStore& store, Forest& forest) {
  const int64_t version = stored<int64_t>(store, "format_version", DType::kInt64, 1)[0];
  if (version < 1 || version > kForestVersion) {
    fail(ErrorCode::kDataLoss, "The stored trees have format version ", version,
         ", which this version of tenterhook can't read.");
  }
  if (forest.features.empty()) forest.features = load_features(store);
  forest.bias = stored<float>(store, "bias", DType::kFloat32, rows_of(store, "bias"));
  expect(forest.outputs() > 0, "they have no outputs");
  auto counts = stored<int64_t>(store, "forest/counts", DType::kInt64,
                                version == 1 ? kCountsInVersion1 : kCounts);
  counts.resize(kCounts);
  const auto is_count = [](int64_t count) { return count >= 0 && count < int64_t{1} << 60; };
  expect(std::all_of(counts.begin(), counts.end(), is_count), "a count is out of range");

  const int64_t first_tree = forest.growth.trees;
  const int64_t first = first_tree == 0 ? 0 : forest.end_of(first_tree - 1);
  const Growth& growth = forest.growth = {counts[2], counts[3], counts[4], counts[5], counts[6]};
  forest.statistics = {counts[7], counts[8]};
  const int64_t apart = version > 1 && growth.layers > 0 ? rows_of(store, "forest/open_tree") : 0;
  const int64_t nodes = counts[0] - apart;
  const auto links = stored<int32_t>(store, "forest/links", DType::kInt32, nodes, 3, first);
  const auto splits = stored<float>(store, "forest/splits", DType::kFloat32, nodes, 2, first);
  // Open nodes are leaves. Version 1 has them split if early stopping has set the counts back.
  const int64_t closed = nodes - (version == 1 && growth.layers > 0 ? growth.open_nodes : 0);
  forest.nodes.resize(first);
  for (int64_t i = 0; i < closed - first; ++i) {
    forest.nodes.push_back(
        {links[3 * i], links[3 * i + 1], links[3 * i + 2], splits[2 * i], splits[2 * i + 1]});
  }
  forest.nodes.resize(nodes);
  const int64_t trees = growth.trees + (growth.layers > 0 ? 1 : 0);
  const auto words = static_cast<int64_t>(forest.sets.size());
  load_rows(store, "forest/values", DType::kFloat32, first, nodes, forest.outputs(), forest.values);
  forest.covers.resize(nodes);
  if (version > 1) {
    load_rows(store, "forest/covers", DType::kFloat32, first, nodes, 1, forest.covers);
    load_open_tree(store, apart, forest);
  }
  load_rows(store, "forest/sets", DType::kInt32, words, counts[1], 1, forest.sets);
  load_rows(store, "forest/roots", DType::kInt32, first_tree, trees, 1, forest.roots);

  const std::vector<int32_t>& roots = forest.roots;
  expect(trees == first_tree ? counts[0] == first
                             : roots[first_tree] == first && roots.back() < counts[0] &&
                                   std::adjacent_find(roots.begin() + first_tree, roots.end(),
                                                      std::greater_equal<>()) == roots.end(),
         "a root is out of place");
  expect(growth.layers < kMaxTreeDepth && (growth.layers > 0 || growth.open_nodes == 1),
         "a count is out of range");
  for (int64_t tree = first_tree; tree < trees; ++tree) check_tree(forest, tree);
}

bool is_appended_while_growing(const std::string& variable) {
  return variable.rfind(full_name("forest/"), 0) == 0 && variable != full_name("forest/counts") &&
         variable != full_name("forest/open_tree") && variable != kForestHistograms;
}

void save_forest(const Forest& forest, VariableStore& store) {
  std::vector<double> features;
  std::vector<float> edges;
  for (const TreeFeature& feature : forest.features) {
    features.insert(
        features.end(),
        {static_cast<double>(feature.column), static_cast<double>(feature.categories),
         static_cast<double>(feature.fingerprint), static_cast<double>(feature.edges.size())});
    edges.insert(edges.end(), feature.edges.begin(), feature.edges.end());
  }
  const Shape shape{static_cast<int64_t>(forest.features.size()), 4};
  store.insert(full_name("features"), Tensor::from_values(DType::kInt32, shape, features));
  std::copy(edges.begin(), edges.end(),
            room_in<float>(store, "forest/edges", DType::kFloat32,
                           static_cast<int64_t>(edges.size()), 1, true));
  // In place, if a graph has it.
  if (store.type_of(kForestBias) == nullptr) {
    store.insert(kForestBias, Tensor({DType::kFloat32, {forest.outputs()}}));
  }
  Tensor staging;
  std::copy(forest.bias.begin(), forest.bias.end(), store.read(kForestBias, staging).data<float>());
  save_nodes(forest, store, true);
  store.insert(full_name("format_version"), Tensor::scalar(DType::kInt64, kForestVersion));
}

void save_last_tree(const Forest& forest, VariableStore& store) {
  save_nodes(forest, store, false);
}

void adopt_features(Forest& forest, const std::vector<TreeFeature>& features) {
  const auto is_same = [](const TreeFeature& a, const TreeFeature& b) {
    return a.column == b.column && a.categories == b.categories && a.fingerprint == b.fingerprint;
  };
  if (!std::equal(features.begin(), features.end(), forest.features.begin(), forest.features.end(),
                  is_same)) {
    fail(ErrorCode::kCheckpointMismatch,
         "The trained trees belong to another model.\nThey were grown on other feature columns, or "
         "under other constraints.");
  }
  for (size_t i = 0; i < features.size(); ++i) {
    forest.features[i].is_sparse = features[i].is_sparse;
    forest.features[i].direction = features[i].direction;
  }
}

}  // namespace tenterhook
