#include "estimator/boosted_trees.h"
#include "estimator/canned.h"
#include "hook-factory.h"
#include "nn-options.h"
#include "r-arrays.h"
#include "r-columns.h"
#include "r-values.h"
#include "trees/forest_store.h"
#include "weights.h"

using namespace tenterhook;

namespace {

Mode as_mode(SEXP mode) {
  const std::string name = as_string(mode);
  if (name == "train") return Mode::kTrain;
  return name == "eval" ? Mode::kEvaluate : Mode::kPredict;
}

CannedModel as_canned_model(const GraphPtr& graph, SEXP model) {
  CannedModel result{as_head(field(model, "head")),
                     {},
                     {},
                     as_string(field(model, "family")) == "dnn_linear_combined",
                     as_regularizer(field(model, "regularizer"))};
  if (SEXP part = field(model, "linear"); !Rf_isNull(part)) {
    result.linear = {as_feature_columns(graph, field(part, "columns")),
                     as_optimizer(field(part, "optimizer"))};
  }
  if (SEXP part = field(model, "network"); !Rf_isNull(part)) {
    result.network = {as_feature_columns(graph, field(part, "columns")),
                      as_optimizer(field(part, "optimizer")),
                      as_integers(field(part, "hidden_units")),
                      as_transform(graph, field(part, "activation")),
                      as_number(field(part, "dropout")),
                      as_optional_number(field(part, "batch_norm_momentum"))};
  }
  return result;
}

TreeColumn as_tree_column(const GraphPtr& graph, SEXP column) {
  const std::string kind = as_string(field(column, "kind"));
  const auto built = [&graph](SEXP one) {
    return as_feature_columns(graph, RList().add(one).finish()).front();
  };
  if (kind == "bucketized") {
    const std::vector<double> edges =
        as_tensor(field(column, "boundaries"), DType::kFloat32).values();
    return {built(field(column, "column")), false, {edges.begin(), edges.end()}};
  }
  if (kind == "indicator") return {built(column), false, {0.5F}};
  const FeatureColumnPtr own = built(column);
  return {own, own->categorical() != nullptr};
}

TreeModel as_tree_model(const GraphPtr& graph, SEXP model) {
  SEXP trees = field(model, "trees");
  const auto integer = [trees](const char* name) { return as_integer(field(trees, name)); };
  const auto number = [trees](const char* name) { return as_number(field(trees, name)); };
  TreeModel result{as_head(field(model, "head")),
                   {},
                   {integer("n_trees"), integer("max_depth"), integer("n_batches_per_layer"),
                    number("learning_rate"), number("l1_regularization"),
                    number("l2_regularization"), number("tree_complexity"),
                    number("min_node_weight"), number("row_sample"), number("column_sample")}};
  for (SEXP column : as_elements(field(trees, "columns"))) {
    result.columns.push_back(as_tree_column(graph, column));
  }
  return result;
}

RObject r_spec(const GraphPtr& graph, const ModelSpec& spec) {
  RList predictions;
  for (const auto& [key, value] : spec.predictions) predictions.add(key, r_tensor(graph, value));
  RList metrics;
  for (const auto& [name, metric] : spec.metrics) {
    metrics.add(name, r_tensors(graph, {metric.value, metric.update}));
  }
  return RList()
      .add("loss", r_tensor(graph, spec.loss))
      .add("train_op", r_tensor(graph, spec.train_op))
      .add("predictions", predictions.finish())
      .add("eval_metric_ops", metrics.finish())
      .finish();
}

}  // namespace

// Builds a canned model, and gives its spec's parts.
// [[Rcpp::export(rng = false)]]
SEXP cpp_canned_spec(SEXP graph, SEXP model, SEXP mode, SEXP features, SEXP labels, SEXP weights) {
  const GraphPtr& builder = as_graph(graph);
  const Targets targets{as_value(*builder, labels), as_value(*builder, weights)};
  return r_spec(builder,
                build_canned_model(*builder, as_canned_model(builder, model), as_mode(mode),
                                   as_features(*builder, features), targets));
}

// The same for trees, as `parts`. In training it also gives the `growth` for their hook.
// [[Rcpp::export(rng = false)]]
SEXP cpp_tree_spec(SEXP graph, SEXP model, SEXP mode, SEXP features, SEXP labels, SEXP weights,
                   SEXP trained) {
  const GraphPtr& builder = as_graph(graph);
  const Targets targets{as_value(*builder, labels), as_value(*builder, weights)};
  const TreeSpec built =
      build_tree_model(*builder, as_tree_model(builder, model), as_mode(mode),
                       as_features(*builder, features), targets, *as_weights(trained).store);
  return RList()
      .add("parts", r_spec(builder, built.spec))
      .add("growth", built.training ? make_handle(GrowthHandle{*built.training}) : RObject())
      .finish();
}

// The finished `trees`, their `leaves`, and each feature column's `gains` and `splits`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_trees_summary(SEXP weights) {
  const Forest forest = load_forest(*as_weights(weights).store).value_or(Forest());
  int32_t columns = 0;
  for (const TreeFeature& feature : forest.features)
    columns = std::max(columns, feature.column + 1);
  std::vector<double> gains(columns);
  std::vector<double> splits(columns);
  const int64_t trees = forest.growth.trees;
  const int64_t nodes = trees == 0 ? 0 : forest.end_of(trees - 1);
  for (int64_t i = 0; i < nodes; ++i) {
    const TreeNode& node = forest.nodes[i];
    if (node.feature == TreeNode::kLeaf) continue;
    gains[forest.features[node.feature].column] += node.gain;
    ++splits[forest.features[node.feature].column];
  }
  return RList()
      .add("trees", r_number(static_cast<double>(trees)))
      .add("leaves", r_number(static_cast<double>(nodes + trees) / 2))
      .add("gains", r_numbers(gains))
      .add("splits", r_numbers(splits))
      .finish();
}
