#include "bridge/graphs/nn-options.h"

#include "bridge/values/r-values.h"
#include "bridge/graphs/handles.h"
#include "bridge/values/r-calls.h"
#include "engine.h"
#include "graph/subgraph.h"

namespace tenterhook {

Regularizer as_regularizer(SEXP settings) {
  const Attrs penalty = as_attrs(settings);
  return {penalty.number("l1", 0), penalty.number("l2", 0)};
}

SubgraphPtr as_constraint(SEXP function, const TensorType& type) {
  const GraphPtr graph = make_graph();
  const Value weight = graph->placeholder(type, "weight");
  const Value result = as_transform(graph, function)(*graph, weight);
  require(result.type() == type, "A constraint must keep its variable ", type, ", but makes it ",
          result.type(), ".");
  const Closure closure = close_over(*graph, {weight, {weight}, {{result}}});
  require(closure.captured.empty(),
          "A constraint can't read other variables or draw random numbers.");
  return closure.functions[0];
}

WeightOptions as_weight_options(SEXP options) {
  WeightOptions result{as_recipe(field(options, "initializer")),
                       as_regularizer(field(options, "regularizer")),
                       as_flag(field(options, "trainable"))};
  if (SEXP function = field(options, "constraint"); !Rf_isNull(function)) {
    result.constraint = [function](const TensorType& type) {
      return as_constraint(function, type);
    };
  }
  return result;
}

std::optional<WeightOptions> as_optional_weight(SEXP options) {
  return Rf_isNull(options) ? std::nullopt : std::optional(as_weight_options(options));
}

Optimizer as_optimizer(SEXP optimizer) {
  Optimizer result{as_recipe(optimizer)};
  SEXP rate = field(optimizer, "learning_rate");
  if (TYPEOF(rate) == VECSXP) {
    result.schedule = as_recipe(rate);
  } else if (TYPEOF(rate) == EXTPTRSXP) {
    result.computed_rate = from_handle<TensorHandle>(rate).value;
  } else {
    result.learning_rate = as_number(rate);
  }
  return result;
}

}  // namespace tenterhook
