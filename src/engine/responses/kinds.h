#pragma once

#include <functional>

#include "core/error.h"
#include "nn/layers.h"
#include "nn/recipe.h"
#include "responses/response.h"

namespace tenterhook {

/// Squared error on `outputs` numbers. This and the next two are a StandardizedResponse.
ResponsePtr numeric_response(const Attrs& settings);
/// Half the squared error up to `delta`, and linear beyond.
ResponsePtr huber_response(const Attrs& settings);
/// The pinball loss at each of some rising `levels`. The predictions are sorted.
ResponsePtr quantile_response(const Attrs& settings);

/// Half the deviance of a mean whose variance is its `power`: 1 for Poisson, and 2 for gamma.
ResponsePtr tweedie_response(const Attrs& settings);
/// Minus the log-likelihood of a count, with a fixed `theta` or a learned one.
ResponsePtr negative_binomial_response(const Attrs& settings);
/// Half the deviance. The labels are the share of successes, and the number of trials.
ResponsePtr binomial_response(const Attrs& settings);

/// Proportional hazards, with Efron's rule for ties.
ResponsePtr cox_response(const Attrs& settings);
/// Accelerated failure time, with a `distribution` that is named as in survreg().
ResponsePtr aft_response(const Attrs& settings);

/// Cross-entropy among the classes that `names` lists. A label is a position in that list, and two
/// classes share one logit.
ResponsePtr class_response(const Attrs& settings);
/// The same for classes in order, under proportional odds.
ResponsePtr ordinal_response(const Attrs& settings);
/// A cross-entropy for each of `outputs` labels of 0 or 1.
ResponsePtr multi_label_response(const Attrs& settings);

/// The user's own parts of a response, which are called only while the model is built.
struct CustomLoss {
  std::function<Value(const Value& labels, const Value& logits)> loss;
  Transform inverse_link;
  /// The model's graph if expand() will be called, and otherwise null.
  Graph* expansion_graph;
};

/// Has `outputs` logits, and labels of `label_width` columns.
ResponsePtr custom_response(const Attrs& settings, const CustomLoss& loss);

inline ResponsePtr make_response(const Recipe& recipe, const CustomLoss& custom = {}) {
  if (recipe.kind == "custom") return custom_response(recipe.settings, custom);
  const std::pair<const char*, ResponsePtr (*)(const Attrs&)> kinds[] = {
      {"numeric", numeric_response},
      {"huber", huber_response},
      {"quantile", quantile_response},
      {"tweedie", tweedie_response},
      {"negative_binomial", negative_binomial_response},
      {"binomial", binomial_response},
      {"cox", cox_response},
      {"aft", aft_response},
      {"classes", class_response},
      {"ordinal", ordinal_response},
      {"multi_label", multi_label_response}};
  for (const auto& [kind, make] : kinds) {
    if (recipe.kind == kind) return make(recipe.settings);
  }
  fail(ErrorCode::kInvalidArgument, "There is no response of kind `", recipe.kind, "`.");
}

}  // namespace tenterhook
