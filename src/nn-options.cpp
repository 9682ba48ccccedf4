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

FeatureColumns as_feature_columns(const GraphPtr& graph, SEXP columns) {
  FeatureColumns result;
  for (SEXP column : as_elements(columns)) {
    NumericColumnOptions options{as_string(field(column, "key")),
                                 Shape(as_integers(field(column, "shape")))};
    if (as_string(field(column, "dtype")) == "float64") options.dtype = DType::kFloat64;
    if (SEXP fallback = field(column, "default_value"); !Rf_isNull(fallback)) {
      options.default_value = as_tensor(fallback, DType::kFloat64).values();
    }
    options.normalizer = as_transform(graph, field(column, "normalizer_fn"));
    result.push_back(numeric_column(std::move(options)));
  }
  return result;
}

Features as_features(Graph& graph, SEXP named_tensors) {
  const Strings names = names_of(named_tensors);
  const Values values = as_values(graph, named_tensors);
  Features features;
  for (size_t i = 0; i < values.size(); ++i) features.emplace(names[i], values[i]);
  return features;
}

}  // namespace tenterhook
