#include "core/thread_pool.h"
#include "trees/forest_store.h"
#include "trees/grower.h"

namespace tenterhook {

void forget_histograms(VariableStore& store) {
  store.insert(kForestHistograms, Tensor::filled({DType::kFloat64, {1}}, 0));
}

Derivatives* BatchGrower::histograms() {
  Growth& growth = context_.forest.growth;
  const TensorType type{DType::kFloat64,
                        {growth.open_nodes, context_.splitter.histogram_size(), 2}};
  const TensorType* stored = store_.type_of(kForestHistograms);
  Tensor staging;
  if (stored == nullptr || !(*stored == type)) {
    store_.insert(kForestHistograms, Tensor::filled(type, 0));
    growth.rows = 0;
  }
  return store_.read(kForestHistograms, staging).data<Derivatives>();
}

void BatchGrower::add_batch(const Examples& batch, const float* logits, int64_t draw) {
  const auto& [forest, splitter, loss, threads] = context_;
  const int64_t outputs = forest.outputs();
  const auto width = static_cast<int64_t>(forest.features.size());
  Derivatives* all = histograms();
  const bool has_root = forest.growth.layers > 0;
  const int64_t first_open = has_root ? forest.node_count() - forest.growth.open_nodes : 0;
  const LabelledLogits examples{batch.rows(), logits, batch.labels.data(), batch.weights.data()};
  std::vector<Derivatives> unweighted(batch.rows() * outputs);
  loss.prepare(examples);
  loss.differentiate(examples, 0, batch.rows(), unweighted.data());
  std::vector<Derivatives> derivatives(outputs);
  for (int64_t row = 0; row < batch.rows(); ++row) {
    const float* example = &batch.features[row * width];
    int32_t node = has_root ? forest.roots.back() : 0;
    for (int64_t layer = 0; layer < forest.growth.layers; ++layer)
      node = forest.next(node, example);
    if (node < first_open) continue;
    const double weight = splitter.sampled_weight(batch.weights[row], draw, row);
    for (int64_t k = 0; k < outputs; ++k) derivatives[k] = unweighted[row * outputs + k] * weight;
    Derivatives* histogram = all + (node - first_open) * splitter.histogram_size();
    for (const int32_t feature : splitter.sampled_features()) {
      Derivatives* sums = histogram + splitter.starts()[feature] +
                          forest.features[feature].bin_of(example[feature]) * outputs;
      for (int64_t k = 0; k < outputs; ++k) sums[k] += derivatives[k];
    }
  }
  forest.growth.rows += batch.rows();
}

void BatchGrower::grow_layer(double learning_rate) {
  const Derivatives* all = histograms();
  const Growth growth = context_.forest.growth;
  Splitter& splitter = context_.splitter;
  std::vector<Split> splits(growth.open_nodes);
  parallel_for(context_.threads, growth.open_nodes, [&](int64_t node) {
    splits[node] = splitter.find_split(all + node * splitter.histogram_size(), growth.rows);
  });
  splitter.add_layer(splits, growth.rows, learning_rate);
  forget_histograms(store_);
}

}  // namespace tenterhook
