#include "bridge/values/entry-points.h"
#include "estimator/boosted_trees.h"
#include "estimator/canned.h"
#include "bridge/graphs/nn-options.h"
#include "bridge/values/r-arrays.h"
#include "bridge/graphs/r-columns.h"
#include "bridge/values/r-values.h"
#include "bridge/values/r-calls.h"
#include "linear/solver.h"
#include "responses/kinds.h"
#include "bridge/runs/run.h"
#include "trees/forest_store.h"
#include "bridge/runs/weights.h"

using namespace tenterhook;

namespace {

struct TreeRecordHandle {
  static constexpr const char* kName = "record of trees";
  std::shared_ptr<TreeRecord> record = std::make_shared<TreeRecord>();
};

Mode as_mode(SEXP mode) {
  const std::string name = as_string(mode);
  if (name == "train") return Mode::kTrain;
  return name == "eval" ? Mode::kEvaluate : Mode::kPredict;
}

/// If it `is_expanded`, the response also serves trees or the solver in training.
Head as_head(const GraphPtr& graph, SEXP model, bool is_expanded) {
  SEXP response = field(model, "response");
  const auto loss = [graph, function = field(response, "loss")](const Value& labels,
                                                                const Value& logits) {
    const RObject losses = r_call(function, {r_tensor(graph, labels), r_tensor(graph, logits)});
    return as_value(*graph, losses);
  };
  const CustomLoss custom{loss, as_transform(graph, field(response, "inverse_link")),
                          is_expanded ? graph.get() : nullptr};
  const bool sums = as_string(field(model, "loss_reduction")) == "sum";
  return {make_response(as_recipe(response), custom),
          sums ? LossReduction::kSum : LossReduction::kSumOverBatchSize,
          is_set(field(model, "narrows_logits"))};
}

CannedModel as_canned_model(const GraphPtr& graph, SEXP model, bool is_solved) {
  CannedModel result{as_head(graph, model, is_solved),
                     {},
                     {},
                     as_flag(field(model, "is_combined")),
                     as_regularizer(field(model, "regularizer"))};
  if (SEXP part = field(model, "linear"); !Rf_isNull(part)) {
    result.linear = {as_feature_columns(graph, field(part, "columns")),
                     as_optimizer(field(part, "optimizer")),
                     is_set(field(model, "is_precise")) ? DType::kFloat64 : DType::kFloat32};
  }
  if (SEXP part = field(model, "network"); !Rf_isNull(part)) {
    result.network = {as_feature_columns(graph, field(part, "columns")),
                      as_optimizer(field(part, "optimizer")),
                      as_integers(field(part, "hidden_units")),
                      as_transform(graph, field(part, "activation")),
                      as_number(field(part, "dropout")),
                      as_optional_number(field(part, "batch_norm_momentum")),
                      is_set(field(part, "learns_scales"))};
  }
  return result;
}

TreeColumn as_unconstrained_column(const GraphPtr& graph, SEXP column) {
  const std::string kind = as_string(field(column, "kind"));
  const auto built = [&graph](SEXP one) {
    return as_feature_columns(graph, RList().add(one).finish()).front();
  };
  if (kind == "bucketized") {
    const std::vector<double> edges =
        as_tensor(field(column, "boundaries"), DType::kFloat32).values();
    return {built(field(column, "column")), false, {edges.begin(), edges.end()}};
  }
  if (kind == "indicator") {
    const bool has_weights = as_string(field(field(column, "column"), "kind")) == "weighted";
    return {built(column), false, has_weights ? std::vector<float>() : std::vector{0.5F}};
  }
  const FeatureColumnPtr own = built(column);
  return {own, own->categorical() != nullptr};
}

// A model that an earlier release saved lacks the fields that have come since.
double number_or_zero(SEXP list, const char* name) {
  return as_optional_number(field(list, name)).value_or(0);
}

std::vector<TreeColumn> as_tree_columns(const GraphPtr& graph, SEXP model) {
  std::vector<TreeColumn> columns;
  for (SEXP column : as_elements(field(model, "columns"))) {
    TreeColumn& own = columns.emplace_back(as_unconstrained_column(graph, column));
    own.direction = static_cast<int>(number_or_zero(column, "direction"));
    if (SEXP text = field(column, "constraints"); !Rf_isNull(text)) {
      own.constraints = as_string(text);
    }
  }
  return columns;
}

TreeSettings as_tree_settings(SEXP trees) {
  const auto number = [trees](const char* name) { return number_or_zero(trees, name); };
  const auto integer = [&](const char* name) { return static_cast<int64_t>(number(name)); };
  TreeSettings settings{integer("n_trees"),
                        integer("max_depth"),
                        integer("n_batches_per_layer"),
                        number("learning_rate"),
                        number("l1_regularization"),
                        number("l2_regularization"),
                        number("tree_complexity"),
                        number("min_node_weight"),
                        number("row_sample"),
                        number("column_sample"),
                        integer("max_leaves"),
                        integer("max_bins"),
                        is_set(field(trees, "symmetric")),
                        number("split_noise"),
                        number("category_smoothing"),
                        !Rf_isNull(field(trees, "groups"))};
  for (SEXP group : as_elements(field(trees, "groups"))) {
    settings.groups.push_back(as_integers(group));
  }
  return settings;
}

int threads_of(SEXP run) {
  return static_cast<int>(as_integer(field(field(run, "device_settings"), "threads")));
}

/// A training run has the `driver_input` that R's with_driver_input() gives it.
std::shared_ptr<StepDriver> tree_driver(SEXP run, const TreeGraph& parts,
                                        const TreeSettings& settings) {
  const int threads = threads_of(run);
  SEXP input = field(run, "driver_input");
  if (Rf_isNull(input)) return std::make_shared<TreeScorer>(parts, threads);
  const BatchHandle batch = as_batch(field(run, "batch_handles"));
  SEXP group = field(run, "group");
  SEXP chosen = field(input, "chosen");
  TreeData data{as_source(batch.layout, input),
                batch.blocks,
                Rf_isNull(chosen) ? as_optional_integer(field(input, "rows")) : Rf_xlength(chosen),
                as_optional_integer(field(input, "table_batch_size")),
                as_optional_integer(field(field(run, "input"), "num_epochs")),
                TreeRanks(Rf_isNull(group) ? nullptr : from_handle<GroupHandle>(group).group),
                Rf_isNull(group) || as_flag(field(run, "shares_input")),
                from_handle<TreeRecordHandle>(field(input, "record")).record};
  return std::make_shared<TreeTrainer>(*as_graph(field(run, "graph")), parts, settings,
                                       std::move(data), as_weights(field(run, "weights")).store,
                                       threads);
}

RObject r_spec(const GraphPtr& graph, const ModelSpec& spec, SEXP driver = R_NilValue) {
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
      .add("driver", driver)
      .finish();
}

}  // namespace

// Builds a linear model, a network or both, and returns the parts of its spec.
SEXP cpp_canned_spec(SEXP graph, SEXP model, SEXP mode, SEXP features, SEXP targets) {
  const GraphPtr& builder = as_graph(graph);
  return r_spec(
      builder, build_canned_model(*builder, as_canned_model(builder, model, false), as_mode(mode),
                                  as_features(*builder, features), as_features(*builder, targets)));
}

// Does the same for a linear model that the spec's `driver` is to solve.
SEXP cpp_solved_spec(SEXP graph, SEXP model, SEXP features, SEXP targets) {
  const GraphPtr& builder = as_graph(graph);
  const CannedModel canned = as_canned_model(builder, model, true);
  const SolvedSpec built = build_solved_model(*builder, canned, as_features(*builder, features),
                                              as_features(*builder, targets));
  const auto make = [parts = built.parts, penalty = canned.regularizer,
                     reduction = canned.head.reduction](SEXP run) {
    SEXP input = field(run, "driver_input");
    const BatchHandle batch = as_batch(field(run, "batch_handles"));
    LinearData data{as_source(batch.layout, input), batch.blocks, !Rf_isNull(field(input, "rows"))};
    return std::make_shared<LinearSolver>(parts, std::move(data), penalty,
                                          reduction == LossReduction::kSumOverBatchSize,
                                          as_weights(field(run, "weights")).store, threads_of(run));
  };
  return r_spec(builder, built.spec, make_handle(DriverHandle{make}));
}

// A response's parameters as a user knows them.
SEXP cpp_natural_parameters(SEXP response, SEXP parameters) {
  const std::vector<double> values = as_tensor(parameters, DType::kFloat64).values();
  return r_numbers(make_response(as_recipe(response))->natural_parameters(values));
}

// Builds boosted trees. With NULL for the `trained` weights, the spec has a `driver`.
SEXP cpp_tree_spec(SEXP graph, SEXP model, SEXP mode, SEXP features, SEXP targets, SEXP trained) {
  const GraphPtr& builder = as_graph(graph);
  const VariableStore* weights = Rf_isNull(trained) ? nullptr : as_weights(trained).store.get();
  const Head head = as_head(builder, model, as_mode(mode) == Mode::kTrain);
  const TreeSpec built =
      build_tree_model(*builder, head, as_tree_columns(builder, model), as_mode(mode),
                       as_features(*builder, features), as_features(*builder, targets), weights,
                       is_set(field(model, "explains_by_shap")));
  if (weights != nullptr) return r_spec(builder, built.spec);
  const auto make = [parts = built.parts, settings = as_tree_settings(field(model, "settings"))](
                        SEXP run) { return tree_driver(run, parts, settings); };
  return r_spec(builder, built.spec, make_handle(DriverHandle{make}));
}

// The logits of an ensemble's members that are this model, one for each of the `prefixes`. Only
// trees need the `trained` weights.
SEXP cpp_member_logits(SEXP graph, SEXP model, SEXP features, SEXP prefixes, SEXP trained) {
  const GraphPtr& builder = as_graph(graph);
  const Features tensors = as_features(*builder, features);
  if (!Rf_isNull(trained)) {
    return r_tensors(builder,
                     member_forest_logits(*builder, as_head(builder, model, false),
                                          as_tree_columns(builder, model), tensors,
                                          *as_weights(trained).store, as_strings(prefixes)));
  }
  const CannedModel canned = as_canned_model(builder, model, false);
  Values logits;
  for (const std::string& prefix : as_strings(prefixes)) {
    logits.push_back(member_logits(*builder, canned, tensors, prefix));
  }
  return r_tensors(builder, logits);
}

// The parts of the spec that a model's head makes of some logits.
SEXP cpp_head_spec(SEXP graph, SEXP model, SEXP mode, SEXP logits, SEXP targets) {
  const GraphPtr& builder = as_graph(graph);
  return r_spec(builder, apply_head(*builder, as_head(builder, model, false), as_mode(mode),
                                    as_value(*builder, logits), as_features(*builder, targets))
                             .spec);
}

// The finished `trees`, their `leaves`, and each feature column's `gains` and `splits`.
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

// A TreeRecord, for a run's `driver_input`.
SEXP cpp_tree_record_new() { return make_handle(TreeRecordHandle()); }

SEXP cpp_tree_record_read(SEXP handle) {
  const TreeRecord& record = *from_handle<TreeRecordHandle>(handle).record;
  return RList()
      .add("first", r_number(static_cast<double>(record.first)))
      .add("ends", r_numbers(record.ends))
      .finish();
}

// Drops all but the first `count` trees from the weights.
SEXP cpp_trees_keep(SEXP weights, SEXP count) {
  VariableStore& store = *as_weights(weights).store;
  if (std::optional<Forest> forest = load_forest(store)) {
    forest->keep_trees(as_integer(count));
    save_forest(*forest, store);
  }
  return R_NilValue;
}

// Multiplies the logits of the trees by a `factor`, and adds a `shift` for each output.
void cpp_trees_rescale(SEXP weights, double factor, SEXP shift) {
  VariableStore& store = *as_weights(weights).store;
  Forest forest = load_forest(store).value();
  const Tensor shifts = as_tensor(shift, DType::kFloat64);
  for (float& value : forest.values) value *= factor;
  for (int64_t k = 0; k < forest.outputs(); ++k) {
    forest.bias[k] = forest.bias[k] * factor + shifts.at(k);
  }
  save_forest(forest, store);
}

const EntryPoints kCannedEntries{
    ENTRY(cpp_canned_spec),     ENTRY(cpp_solved_spec),      ENTRY(cpp_natural_parameters),
    ENTRY(cpp_tree_spec),       ENTRY(cpp_trees_summary),    ENTRY(cpp_trees_keep),
    ENTRY(cpp_tree_record_new), ENTRY(cpp_tree_record_read), ENTRY(cpp_member_logits),
    ENTRY(cpp_head_spec),       ENTRY(cpp_trees_rescale)};
