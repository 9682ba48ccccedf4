#include "bridge/values/entry-points.h"
#include "bridge/graphs/nn-options.h"
#include "nn/losses.h"
#include "nn/metrics.h"
#include "nn/schedules.h"
#include "nn/special_functions.h"
#include "bridge/graphs/r-columns.h"
#include "bridge/values/r-values.h"

using namespace tenterhook;

SEXP cpp_weight(SEXP graph, SEXP name, SEXP dtype, SEXP shape, SEXP options) {
  const TensorType type{parse_dtype(as_string(dtype)), Shape(as_integers(shape))};
  return r_tensor(as_graph(graph),
                  add_weight(*as_graph(graph), as_string(name), type, as_weight_options(options)));
}

// The draws have the shape of `like`, unless that is NULL.
SEXP cpp_random(SEXP graph, SEXP op, SEXP settings, SEXP like) {
  Graph& builder = *as_graph(graph);
  return r_tensor(as_graph(graph), draw(builder, as_string(op), "random", as_attrs(settings),
                                        as_value(builder, like)));
}

void cpp_constrain(SEXP variable, SEXP function) {
  Graph& graph = *graph_of(variable);
  const Value value = as_value(graph, variable);
  graph.set_constraint(value, as_constraint(function, value.type()));
}

SEXP cpp_input_layer(SEXP graph, SEXP scope, SEXP features, SEXP columns) {
  const GraphPtr& builder = as_graph(graph);
  const NameScope within(*builder, as_string(scope));
  return r_tensor(builder, input_layer(*builder, as_features(*builder, features),
                                       as_feature_columns(builder, columns)));
}

// The weighted loss of each element, or of each row for the categorical kinds.
SEXP cpp_losses(SEXP loss, SEXP labels, SEXP predictions, SEXP weights) {
  Graph& graph = *graph_of(predictions);
  const Value losses =
      unreduced_loss(graph, as_recipe(loss), as_value(graph, labels), as_value(graph, predictions));
  return r_tensor(graph_of(predictions), weighted(graph, losses, as_value(graph, weights)));
}

SEXP cpp_weighted(SEXP losses, SEXP weights) {
  Graph& graph = *graph_of(losses);
  return r_tensor(graph_of(losses),
                  weighted(graph, as_value(graph, losses), as_value(graph, weights)));
}

SEXP cpp_log_gamma(SEXP x, bool takes_derivative) {
  Graph& graph = *graph_of(x);
  return r_tensor(graph_of(x), (takes_derivative ? digamma : log_gamma)(graph, as_value(graph, x)));
}

SEXP cpp_class_ids(SEXP labels, SEXP scores) {
  Graph& graph = *graph_of(scores);
  return r_tensor(graph_of(scores),
                  class_ids_for(graph, as_value(graph, labels), as_value(graph, scores)));
}

SEXP cpp_metric(SEXP metric, SEXP labels, SEXP values, SEXP weights) {
  Graph& graph = *graph_of(values);
  const Recipe recipe = as_recipe(metric);
  const Attrs& settings = recipe.settings;
  const Value truth = as_value(graph, labels);
  const Value x = as_value(graph, values);
  const Value w = as_value(graph, weights);
  const auto build = [&](const std::string& kind) {
    if (kind == "mean") return mean_metric(graph, x, w);
    if (kind == "sum") return sum_metric(graph, x, w);
    if (kind == "accuracy") return accuracy_metric(graph, truth, x, w);
    if (kind == "precision")
      return precision_metric(graph, truth, x, settings.number("threshold"), w);
    if (kind == "recall") return recall_metric(graph, truth, x, settings.number("threshold"), w);
    const Curve curve = settings.string("curve") == "ROC" ? Curve::kRoc : Curve::kPrecisionRecall;
    return auc_metric(graph, truth, x, curve, settings.integer("thresholds"), w);
  };
  const Metric built = build(recipe.kind);
  return RList()
      .add("value", r_tensor(graph_of(values), built.value))
      .add("update", r_tensor(graph_of(values), built.update))
      .finish();
}

// The rate at the global step.
SEXP cpp_scheduled_rate(SEXP graph, SEXP schedule) {
  Graph& builder = *as_graph(graph);
  return r_tensor(as_graph(graph),
                  scheduled_rate(builder, as_recipe(schedule), builder.global_step()));
}

SEXP cpp_minimize(SEXP optimizer, SEXP loss, SEXP variables) {
  Graph& graph = *graph_of(loss);
  return r_tensor(graph_of(loss), minimize(graph, as_optimizer(optimizer), as_value(graph, loss),
                                           as_values(graph, variables)));
}

// An element of `given` is NULL where a variable has no gradient.
SEXP cpp_apply_gradients(SEXP graph, SEXP optimizer, SEXP given, SEXP variables) {
  Graph& builder = *as_graph(graph);
  std::vector<Gradient> found;
  Values behind;
  for (SEXP gradient : as_elements(given)) {
    if (found.emplace_back(as_value(builder, gradient))) behind.push_back(found.back().values);
  }
  return r_tensor(as_graph(graph), take_step(builder, as_optimizer(optimizer),
                                             as_values(builder, variables), found, behind));
}

const EntryPoints kNnEntries{ENTRY(cpp_constrain), ENTRY(cpp_apply_gradients), ENTRY(cpp_weight),
                             ENTRY(cpp_random),    ENTRY(cpp_input_layer),     ENTRY(cpp_losses),
                             ENTRY(cpp_weighted),  ENTRY(cpp_class_ids),       ENTRY(cpp_log_gamma),
                             ENTRY(cpp_metric),    ENTRY(cpp_scheduled_rate),  ENTRY(cpp_minimize)};
