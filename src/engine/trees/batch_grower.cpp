#include "core/thread_pool.h"
#include "trees/forest_store.h"
#include "trees/grower.h"

namespace tenterhook {

void forget_histograms(VariableStore& store) {
  store.insert(kForestHistograms, Tensor::filled({DType::kFloat64, {1}}, 0));
}

BatchGrower::BatchGrower(const GrowerContext& context, VariableStore& store)
    : context_(context), store_(store), row_layout_(context.forest.features) {
  for (int32_t feature = 0; feature < static_cast<int32_t>(row_layout_.places.size()); ++feature) {
    if (row_layout_.places[feature] < 0 && context.splitter.layout().sparse_size() > 0)
      sparse_features_.push_back(feature);
  }
}

int64_t BatchGrower::histogram_size() const {
  return context_.splitter.layout().dense_size() + context_.splitter.layout().sparse_size();
}

Derivatives* BatchGrower::histograms() {
  Growth& growth = context_.forest.growth;
  const TensorType type{DType::kFloat64, {growth.open_nodes, histogram_size(), 2}};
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
  const HistogramLayout& layout = splitter.layout();
  Derivatives* all = histograms();
  const bool has_root = forest.growth.layers > 0;
  const int64_t first_open = has_root ? forest.node_count() - forest.growth.open_nodes : 0;
  const LabelledLogits examples{batch.rows(), logits, batch.labels.data(), batch.weights.data()};
  std::vector<Derivatives> unweighted(batch.rows() * outputs);
  loss.prepare(examples);
  loss.differentiate(examples, 0, batch.rows(), unweighted.data());
  std::vector<Derivatives> derivatives(outputs);
  const auto add_to = [&derivatives](Derivatives* sums) {
    for (const Derivatives& own : derivatives) *sums++ += own;
  };
  const auto is_sampled = splitter.row_sampler(draw);
  FeatureReader example(row_layout_, batch.width());
  for (int64_t row = 0; row < batch.rows(); ++row) {
    example.read(batch.row(row));
    int32_t node = has_root ? forest.roots.back() : 0;
    for (int64_t layer = 0; layer < forest.growth.layers; ++layer)
      node = forest.next(node, example);
    if (node < first_open) continue;
    const double weight = is_sampled(row) ? batch.weights[row] : 0;
    for (int64_t k = 0; k < outputs; ++k) derivatives[k] = unweighted[row * outputs + k] * weight;
    Derivatives* histogram = all + (node - first_open) * histogram_size();
    for (const Segment& segment : layout.segments()) {
      const int32_t feature = layout.axes()[segment.axis].feature;
      const int64_t bin = segment.bin_for(forest.features[feature].bin_of(example[feature]));
      add_to(histogram + segment.start + bin * outputs);
    }
    if (sparse_features_.empty()) continue;
    add_to(histogram + layout.totals_start());
    for (const auto [feature, value] : example.entries()) {
      add_to(histogram + layout.dense_size() + layout.sparse_start(feature) +
             forest.features[feature].bin_of(value) * outputs);
    }
  }
  forest.growth.rows += batch.rows();
}

void BatchGrower::grow_layer(double learning_rate) {
  const Derivatives* all = histograms();
  const Growth growth = context_.forest.growth;
  Splitter& splitter = context_.splitter;
  splitter.start_layer(growth.rows, learning_rate);
  std::vector<const Derivatives*> of_nodes(growth.open_nodes);
  for (int64_t i = 0; i < growth.open_nodes; ++i) of_nodes[i] = all + i * histogram_size();
  std::vector<Split> splits(growth.open_nodes);
  if (splitter.settings().is_symmetric) {
    splits = splitter.find_shared_splits(of_nodes);
  } else {
    parallel_for(context_.threads, growth.open_nodes, [&](int64_t i) {
      const SparseSums sparse{of_nodes[i] + splitter.layout().dense_size(), &sparse_features_};
      if (splitter.may_split(i)) splits[i] = splitter.find_split(i, of_nodes[i], sparse);
    });
  }
  if (splitter.add_layer(splits)) splitter.finish_tree();
  forget_histograms(store_);
}

}  // namespace tenterhook
