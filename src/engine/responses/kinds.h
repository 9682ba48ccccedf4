#pragma once

#include "nn/recipe.h"
#include "responses/response.h"

namespace tenterhook {

/// Squared error on `outputs` numbers. With a `center` and a `scale` for each, the logits stand for
/// the standardised response. If the response `needs_float64`, its predictions have that type.
ResponsePtr numeric_response(const Attrs& settings);

/// Cross-entropy among the classes that `names` lists. A label is a position in that list, and two
/// classes share one logit.
ResponsePtr class_response(const Attrs& settings);

inline ResponsePtr make_response(const Recipe& recipe) {
  const std::map<std::string, ResponsePtr (*)(const Attrs&)> kinds{{"numeric", numeric_response},
                                                                   {"classes", class_response}};
  return kinds.at(recipe.kind)(recipe.settings);
}

}  // namespace tenterhook
