#include "estimator/boosted_trees.h"

#include "core/error.h"
#include "core/hash.h"
#include "features/categorical_column.h"
#include "trees/forest_ops.h"
#include "trees/forest_store.h"

namespace tenterhook {
namespace {

Value single_ids(Graph& graph, const CategoricalColumn& column, const Features& features) {
  const Value ids = column.bag(graph, features).ids;
  if (ids.shape()[1] != 1) {
    fail(ErrorCode::kBadData, "Column `", column.name(),
         "` has several values in a row, which a tree can't split on as one category.\nWrap it in "
         "column_indicator().");
  }
  return graph.cast(ids, DType::kFloat32);
}

/// The matrix of all the features, each of which it adds to `described`.
Value examples_of(Graph& graph, const std::vector<TreeColumn>& columns, const Features& features,
                  std::vector<TreeFeature>& described) {
  require(!columns.empty(), "A model needs at least one feature column.");
  Values parts;
  for (const auto& [column, is_categorical, edges] : columns) {
    const int64_t categories = is_categorical ? column->categorical()->buckets() : 0;
    require(std::max<int64_t>(categories, edges.size() + 1) < kMaxTreeBins, "Column `",
            column->name(), "` has more than the ", kMaxTreeBins - 1,
            " buckets that trees can split.");
    const std::string_view edge_bytes(reinterpret_cast<const char*>(edges.data()),
                                      edges.size() * sizeof(float));
    const TreeFeature feature{
        static_cast<int32_t>(parts.size()), static_cast<int32_t>(categories),
        static_cast<int32_t>(hash_bytes(edge_bytes, hash_bytes(column->name())) >> 33), edges};
    parts.push_back(is_categorical ? single_ids(graph, *column->categorical(), features)
                                   : column->dense(graph, features));
    described.insert(described.end(), parts.back().shape()[1], feature);
  }
  return graph.concat(parts, 1);
}

Value trained_logits(Graph& graph, const TreeGraph& parts, Mode mode,
                     const VariableStore& weights) {
  const int64_t outputs = parts.response->outputs();
  const Forest forest =
      load_forest(weights).value_or(Forest{parts.features, std::vector<float>(outputs)});
  check_same_features(forest, parts.features);
  if (forest.outputs() != outputs) {
    fail(ErrorCode::kCheckpointMismatch, "The trained trees belong to another model.\nThey have ",
         forest.outputs(), " outputs, not ", outputs, ".");
  }
  if (mode == Mode::kPredict) {
    graph.alias("contributions", forest_contributions(graph, forest, parts.examples));
  }
  return forest_logits(graph, forest, parts.examples);
}

}  // namespace

TreeSpec build_tree_model(Graph& graph, const Head& head, const std::vector<TreeColumn>& columns,
                          Mode mode, const Features& features, const Targets& targets,
                          const VariableStore* trained) {
  const int64_t outputs = head.response->outputs();
  TreeGraph parts{head.response};
  parts.examples = examples_of(graph, columns, features, parts.features);
  for (const TreeColumn& each : columns) parts.column_names.push_back(each.column->name());
  // This variable tells the checkpoints of trees from those of other models.
  graph.variable(kForestBias, graph.fill({DType::kFloat32, {outputs}}, 0),
                 VariableRole::kTrainable);
  parts.logits = trained != nullptr ? trained_logits(graph, parts, mode, *trained)
                                    : graph.placeholder({DType::kFloat32, {kUnknown, outputs}},
                                                        "boosted_trees/logits");
  const auto [spec, objective, parameters] = apply_head(graph, head, mode, parts.logits, targets);
  if (mode != Mode::kTrain) return {spec, parts};

  parts.parameters = parameters;
  parts.labels = head.response->standard_labels(graph, targets, DType::kFloat32);
  parts.weights = example_weights(graph, targets, parts.labels);
  if (const Value offsets = logit_offsets(graph, *head.response, targets, DType::kFloat32)) {
    const Value for_each_output = graph.add(offsets, graph.fill({DType::kFloat32, {outputs}}, 0));
    parts.labels = graph.concat({parts.labels, for_each_output}, 1);
  }
  return {spec, parts};
}

}  // namespace tenterhook
