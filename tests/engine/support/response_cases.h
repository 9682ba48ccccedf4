#pragma once

#include <string>
#include <vector>

#include "estimator/head.h"
#include "graph/autodiff.h"
#include "responses/kinds.h"
#include "support/support.h"

namespace tenterhook {

/// A response with the labels of four examples.
struct ResponseCase {
  Recipe recipe;
  Numbers labels;
};

inline std::vector<ResponseCase> response_cases() {
  const Numbers counts{0, 3, 1.5, 40};
  const Numbers times{2, 1, 0.5, 1, 2, 1, 90, 0};
  const Attrs classes{{"names", Strings{"a", "b", "c", "d"}}};
  std::vector<ResponseCase> cases{
      {{"numeric", {{"outputs", 1}}}, counts},
      {{"huber", {{"delta", 2.0}}}, counts},
      {{"quantile", {{"levels", Tensor::from_values(DType::kFloat64, {2}, {0.2, 0.7})}}}, counts},
      {{"negative_binomial", {{"center", 0.5}}}, counts},
      {{"negative_binomial", {{"theta", 300.0}}}, counts},
      {{"tweedie", {{"power", 1.0}}}, counts},
      {{"tweedie", {{"power", 1.5}}}, counts},
      {{"tweedie", {{"power", 2.0}}}, {1, 3, 0.1, 40}},
      {{"binomial", {}}, {0, 2, 0.25, 4, 1, 1, 0.5, 8}},
      {{"multi_label", {{"outputs", 2}}}, {0, 1, 1, 1, 0, 0, 1, 0}},
      {{"classes", classes}, {0, 3, 1, 2}},
      {{"ordinal", classes}, {0, 3, 1, 2}},
      {{"cox", {}}, times}};
  for (const char* name : {"weibull", "exponential", "lognormal", "loglogistic"}) {
    cases.push_back({{"aft", {{"distribution", std::string(name)}, {"center", 0.2}}}, times});
  }
  return cases;
}

/// A case's summed loss in a graph, and its gradients by the logits and by any parameters.
struct BuiltResponse {
  static constexpr int64_t kRows = 4;

  BuiltResponse(const ResponseCase& given, DType dtype) : response(make_response(given.recipe)) {
    const ResponseTraits& traits = response->traits();
    for (int64_t i = 0; i < kRows * traits.outputs; ++i)
      logits.push_back(0.9 - 0.37 * static_cast<double>(i));
    for (int64_t i = 0; i < traits.parameters; ++i)
      parameters.push_back(0.3 * static_cast<double>(i) - 0.4);
    const auto fed = [&](const Shape& shape, const Numbers& values) {
      feeds.push_back(
          {graph->placeholder({dtype, shape}, "x"), Tensor::from_values(dtype, shape, values)});
      return feeds.back().target;
    };
    Values variables{fed({kRows, traits.outputs}, logits)};
    Targets targets{{"labels", fed({kRows, traits.label_width}, given.labels)}};
    if (!parameters.empty())
      variables.push_back(targets["parameters"] = fed({traits.parameters}, parameters));
    const Value loss = graph->sum(response->losses(*graph, variables[0], targets));
    fetches = {graph->cast(response->standard_labels(*graph, targets, dtype), dtype), loss};
    for (const Gradient& gradient : gradients(*graph, loss, variables))
      fetches.push_back(gradient.values);
  }

  ResponsePtr response;
  std::shared_ptr<Graph> graph = make_graph();
  Numbers logits;
  Numbers parameters;
  Feeds feeds;
  /// The standard labels, the loss, and the gradients.
  Values fetches;
};

}  // namespace tenterhook
