#include "nn-options.h"

#include "r-arrays.h"
#include "r-values.h"

namespace tenterhook {

WeightOptions as_weight_options(SEXP options) {
  const Attrs penalty = as_attrs(field(options, "regularizer"));
  return {as_recipe(field(options, "initializer")),
          {penalty.number("l1", 0), penalty.number("l2", 0)},
          as_integer(field(options, "trainable")) != 0};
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
