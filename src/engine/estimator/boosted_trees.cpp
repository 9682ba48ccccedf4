#include "estimator/boosted_trees.h"

#include <algorithm>
#include <numeric>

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

/// Returns the slots of trees/examples.h for a bag whose ids are the features from `first` on.
Value feature_slots(Graph& graph, const Bag& bag, int64_t first, int64_t count) {
  require(first + count < int64_t{1} << 24, "Trees take at most 16,777,215 features.");
  std::vector<double> slots(count);
  std::iota(slots.begin(), slots.end(), static_cast<double>(first + 1));
  return graph.op("Gather",
                  {graph.constant(Tensor::from_values(DType::kFloat32, {count}, slots)), bag.ids},
                  {{"axis", 0}, {"skips_negative", true}});
}

/// The matrix of all the features, each of which it adds to `described`.
Value examples_of(Graph& graph, const std::vector<TreeColumn>& columns, const Features& features,
                  std::vector<TreeFeature>& described) {
  // An indicator of more categories is quicker as sparse features.
  constexpr int64_t kMostDenseIndicators = 64;
  require(!columns.empty(), "A model needs at least one feature column.");
  Values parts;
  Values slots;
  Values slot_values;
  int32_t index = 0;
  for (const auto& [column, is_categorical, edges, direction, constraints] : columns) {
    const CategoricalColumn* ids = column->categorical();
    const int64_t categories = is_categorical ? ids->buckets() : 0;
    require(std::max<int64_t>(categories, edges.size() + 1) < kMaxTreeBins, "Column `",
            column->name(), "` has more than the ", kMaxTreeBins - 1,
            " buckets that trees can split.");
    const std::string_view edge_bytes(reinterpret_cast<const char*>(edges.data()),
                                      edges.size() * sizeof(float));
    const uint64_t hash = hash_bytes(edge_bytes, hash_bytes(column->name() + constraints));
    TreeFeature feature{
        index++,  static_cast<int32_t>(categories), static_cast<int32_t>(hash >> 33), edges, false,
        direction};
    const Bag bag = ids != nullptr && !is_categorical ? ids->bag(graph, features) : Bag();
    feature.is_sparse = bag.ids && (bag.weights || ids->buckets() > kMostDenseIndicators);
    if (feature.is_sparse) {
      slots.push_back(
          feature_slots(graph, bag, static_cast<int64_t>(described.size()), ids->buckets()));
      slot_values.push_back(bag.weights ? bag.weights : graph.fill_like(slots.back(), 1));
    } else {
      parts.push_back(is_categorical ? single_ids(graph, *ids, features)
                                     : column->dense(graph, features));
    }
    described.insert(described.end(), feature.is_sparse ? ids->buckets() : parts.back().shape()[1],
                     feature);
  }
  parts.insert(parts.end(), slots.begin(), slots.end());
  parts.insert(parts.end(), slot_values.begin(), slot_values.end());
  return graph.concat(parts, 1);
}

Value trained_logits(Graph& graph, const TreeGraph& parts, Mode mode, const VariableStore& weights,
                     bool explains_by_shap) {
  const int64_t outputs = parts.response->outputs();
  Forest forest =
      load_forest(weights).value_or(Forest{parts.features, std::vector<float>(outputs)});
  adopt_features(forest, parts.features);
  if (forest.outputs() != outputs) {
    fail(ErrorCode::kCheckpointMismatch, "The trained trees belong to another model.\nThey have ",
         forest.outputs(), " outputs, not ", outputs, ".");
  }
  if (mode == Mode::kPredict) {
    graph.alias("contributions",
                forest_contributions(graph, forest, parts.examples, explains_by_shap));
  }
  return forest_logits(graph, forest, parts.examples);
}

}  // namespace

TreeSpec build_tree_model(Graph& graph, const Head& head, const std::vector<TreeColumn>& columns,
                          Mode mode, const Features& features, const Targets& targets,
                          const VariableStore* trained, bool explains_by_shap) {
  const int64_t outputs = head.response->outputs();
  TreeGraph parts{head.response};
  parts.examples = examples_of(graph, columns, features, parts.features);
  for (const TreeColumn& each : columns) parts.column_names.push_back(each.column->name());
  // This variable tells the checkpoints of trees from those of other models.
  graph.variable(kForestBias, graph.fill({DType::kFloat32, {outputs}}, 0),
                 VariableRole::kTrainable);
  parts.logits = trained != nullptr ? trained_logits(graph, parts, mode, *trained, explains_by_shap)
                                    : graph.placeholder({DType::kFloat32, {kUnknown, outputs}},
                                                        "boosted_trees/logits");
  const auto has_direction = [](const TreeColumn& column) { return column.direction != 0; };
  require(outputs == 1 || std::none_of(columns.begin(), columns.end(), has_direction),
          "`monotone` needs a model with one output, but this one has ", outputs, ".");
  Head own = head;
  if (mode == Mode::kTrain) {
    own.relay_losses = [&](const Value& losses) {
      parts.losses = losses;
      return parts.kept_losses = graph.placeholder(losses.type(), "kept_losses");
    };
  }
  const auto [spec, objective, parameters] = apply_head(graph, own, mode, parts.logits, targets);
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

Values member_forest_logits(Graph& graph, const Head& head, const std::vector<TreeColumn>& columns,
                            const Features& features, const VariableStore& weights,
                            const Strings& prefixes) {
  TreeGraph parts{head.response};
  parts.examples = examples_of(graph, columns, features, parts.features);
  const NamedTensors stored = weights.on_host();
  Values logits;
  for (const std::string& prefix : prefixes) {
    VariableStore own;
    for (const auto& [name, value] : stored) {
      if (name.rfind(prefix, 0) == 0) own.insert(name.substr(prefix.size()), value);
    }
    if (own.type_of(kForestBias) == nullptr) {
      fail(ErrorCode::kDataLoss, "The weights lack the trees of `", prefix, "`.");
    }
    logits.push_back(trained_logits(graph, parts, Mode::kEvaluate, own, false));
  }
  return logits;
}

}  // namespace tenterhook
