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

/// On the scale of the logits.
Value labels_of(Graph& graph, const Head& head, const Value& labels) {
  const Shape row{head.classes == 0 ? head.label_dimension : 1};
  Value matrix = graph.reshape_rest(graph.cast(labels, DType::kFloat32), 1, row);
  if (head.label_scale.empty()) return matrix;
  const auto constant = [&](const std::vector<double>& values) {
    return graph.constant(Tensor::from_values(DType::kFloat32, row, values));
  };
  return graph.div(graph.sub(matrix, constant(head.label_center)), constant(head.label_scale));
}

}  // namespace

TreeSpec build_tree_model(Graph& graph, const TreeModel& model, Mode mode, const Features& features,
                          const Targets& targets, const VariableStore& weights) {
  const Head& head = model.head;
  const int64_t outputs = head.logits_dimension();
  TreeTraining training{{}, {head.classes, outputs}, model.settings, {}, {}, {}, {}, {}};
  training.examples = examples_of(graph, model.columns, features, training.features);
  // By this, checkpoints of trees and of other models are told apart.
  graph.variable(kForestBias, graph.fill({DType::kFloat32, {outputs}}, 0),
                 VariableRole::kTrainable);

  if (mode != Mode::kTrain) {
    const Forest forest =
        load_forest(weights).value_or(Forest{training.features, std::vector<float>(outputs)});
    check_same_features(forest, training.features);
    if (forest.outputs() != outputs) {
      fail(ErrorCode::kCheckpointMismatch, "The trained trees belong to another model.\nThey have ",
           forest.outputs(), " outputs, not ", outputs, ".");
    }
    if (mode == Mode::kPredict) {
      graph.alias("contributions", forest_contributions(graph, forest, training.examples));
    }
    const Value logits = forest_logits(graph, forest, training.examples);
    return {apply_head(graph, head, mode, logits, targets).spec, std::nullopt};
  }

  training.logits =
      graph.placeholder({DType::kFloat32, {kUnknown, outputs}}, "boosted_trees/logits");
  ModelSpec spec = apply_head(graph, head, mode, training.logits, targets).spec;
  spec.train_op = graph.group({});
  training.labels = labels_of(graph, head, targets.labels);
  training.weights = targets.weights ? graph.cast(targets.weights, DType::kFloat32)
                                     : graph.fill_like(graph.slice(training.labels, 1, 0, 1), 1);
  require(training.weights.shape().slice(1, training.weights.rank()).elements() == 1,
          "Trees take one weight for each example.");
  training.learning_rate =
      graph.variable("learning_rate", graph.scalar(DType::kFloat32, model.settings.learning_rate),
                     VariableRole::kLocal);
  return {spec, training};
}

}  // namespace tenterhook
