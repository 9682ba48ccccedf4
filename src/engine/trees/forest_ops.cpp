#include "trees/forest_ops.h"

#include <algorithm>
#include <vector>

#include "core/thread_pool.h"
#include "trees/forest_store.h"
#include "trees/walker.h"

namespace tenterhook {
namespace {

using Tensors = std::vector<Tensor>;

Attrs settings_of(const Forest& forest, const Shape& row) {
  VariableStore store;
  save_forest(forest, store);
  Attrs settings{{"row", row}};
  Strings names;
  for (const auto& [name, tensor] : store.on_host())
    settings.set({names.emplace_back(name), tensor});
  return settings.set({"names", names});
}

Types infer(const Node& node) {
  return {{DType::kFloat32, Shape{node.input(0).shape()[0]}.followed_by(node.attrs.shape("row"))}};
}

std::function<void()> bind_logits(const Node& node, const Tensors& in, const Tensors& out,
                                  int threads) {
  return [walker = std::make_shared<Walker>(forest_of(node)), examples = in[0], logits = out[0],
          threads] {
    walker->predict(examples.data<float>(), examples.shape()[0], logits.data<float>(), threads);
  };
}

/// `parts` has a row of the outputs for each feature column, and one for the baseline.
void explain(const Forest& forest, const float* example, int64_t columns, float* parts) {
  const int64_t outputs = forest.outputs();
  float* baseline = std::fill_n(parts, columns * outputs, 0.0F);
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

std::function<void()> bind_contributions(const Node& node, const Tensors& in, const Tensors& out,
                                         int threads) {
  constexpr int64_t kRowsInATask = 64;
  return [forest = std::make_shared<Forest>(forest_of(node)), examples = in[0], parts = out[0],
          threads] {
    const Shape& shape = parts.shape();
    parallel_chunks(threads, shape[0], kRowsInATask, [&](int64_t first, int64_t count) {
      for (int64_t row = first; row < first + count; ++row) {
        explain(*forest, examples.data<float>() + row * examples.shape()[1], shape[1] - 1,
                parts.data<float>() + row * shape[1] * shape[2]);
      }
    });
  };
}

OpDef make_op(const char* name, HostKernelFactory bind) {
  OpDef op(name, infer);
  op.no_gradient().host_kernel = std::move(bind);
  return op;
}

}  // namespace

Value forest_logits(Builder& b, const Forest& forest, const Value& examples) {
  static const OpDef op = make_op("ForestLogits", bind_logits);
  return b.apply(op, {examples}, settings_of(forest, {forest.outputs()}))[0];
}

Value forest_contributions(Builder& b, const Forest& forest, const Value& examples) {
  static const OpDef op = make_op("ForestContributions", bind_contributions);
  const Shape row{forest.features.back().column + 2, forest.outputs()};
  return b.apply(op, {examples}, settings_of(forest, row))[0];
}

Forest forest_of(const Node& node) {
  VariableStore store;
  for (const std::string& name : node.attrs.strings("names")) {
    store.insert(name, node.attrs.tensor(name));
  }
  return load_forest(store).value_or(Forest());
}

}  // namespace tenterhook
