#include "trees/forest_ops.h"

#include <algorithm>
#include <vector>

#include "core/thread_pool.h"
#include "trees/contributions.h"
#include "trees/forest_store.h"
#include "trees/walker.h"

namespace tenterhook {
namespace {

using Tensors = std::vector<Tensor>;

Attrs settings_of(const Forest& forest, const Shape& row) {
  VariableStore store;
  save_forest(forest, store);
  Integers sparse_columns;
  for (const TreeFeature& feature : forest.features) {
    const bool is_listed = !sparse_columns.empty() && sparse_columns.back() == feature.column;
    if (feature.is_sparse && !is_listed) sparse_columns.push_back(feature.column);
  }
  Attrs settings{{"row", row}, {"sparse_columns", sparse_columns}};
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
    walker->predict(examples.data<float>(), examples.shape()[0], examples.shape()[1],
                    logits.data<float>(), threads);
  };
}

std::function<void()> bind_contributions(const Node& node, const Tensors& in, const Tensors& out,
                                         int threads) {
  constexpr int64_t kRowsInATask = 16;
  const auto forest = std::make_shared<Forest>(forest_of(node));
  const auto shap = node.attrs.flag("is_shap") ? std::make_shared<TreeShap>(*forest) : nullptr;
  return [forest, shap, layout = RowLayout(forest->features), examples = in[0], parts = out[0],
          threads] {
    const Shape& shape = parts.shape();
    const int64_t width = examples.shape()[1];
    parallel_chunks(threads, shape[0], kRowsInATask, [&](int64_t first, int64_t count) {
      FeatureReader example(layout, width);
      for (int64_t row = first; row < first + count; ++row) {
        example.read(examples.data<float>() + row * width);
        float* own = parts.data<float>() + row * shape[1] * shape[2];
        shap ? shap->explain(example, own) : path_contributions(*forest, example, own);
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

Value forest_contributions(Builder& b, const Forest& forest, const Value& examples, bool is_shap) {
  static const OpDef op = make_op("ForestContributions", bind_contributions);
  const Shape row{forest.features.back().column + 2, forest.outputs()};
  return b.apply(op, {examples}, settings_of(forest, row).set({"is_shap", is_shap}))[0];
}

Forest forest_of(const Node& node) {
  VariableStore store;
  for (const std::string& name : node.attrs.strings("names")) {
    store.insert(name, node.attrs.tensor(name));
  }
  Forest forest = load_forest(store).value_or(Forest());
  for (const int64_t column : node.attrs.integers("sparse_columns")) {
    for (TreeFeature& feature : forest.features) feature.is_sparse |= feature.column == column;
  }
  return forest;
}

}  // namespace tenterhook
