#include "bridge/graphs/nn-options.h"

#include "bridge/values/r-values.h"

namespace tenterhook {

Regularizer as_regularizer(SEXP settings) {
  const Attrs penalty = as_attrs(settings);
  return {penalty.number("l1", 0), penalty.number("l2", 0)};
}

WeightOptions as_weight_options(SEXP options) {
  return {as_recipe(field(options, "initializer")), as_regularizer(field(options, "regularizer")),
          as_flag(field(options, "trainable"))};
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
