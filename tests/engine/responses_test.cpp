#include <gtest/gtest.h>

#include "support/response_cases.h"

namespace tenterhook {
namespace {

Expansion expansion_at(const BuiltResponse& built, const Numbers& labels, double smoothing) {
  const ResponseTraits& traits = built.response->traits();
  const Numbers weights(BuiltResponse::kRows, 1);
  Expansion expansion;
  expansion.reset(BuiltResponse::kRows, traits.outputs + traits.parameters, !traits.is_coupled);
  built.response->expand({BuiltResponse::kRows, built.logits.data(), labels.data(), weights.data(),
                          built.parameters.data(), Curvature::kObserved, nullptr, smoothing},
                         expansion);
  return expansion;
}

TEST(Response, ExpandsTheLossThatItsGraphHas) {
  for (const ResponseCase& each : response_cases()) {
    SCOPED_TRACE(each.recipe.kind);
    const BuiltResponse built(each, DType::kFloat64);
    const auto results =
        Session(built.graph, {make_device(1), nullptr}).run(built.fetches, built.feeds);
    Expansion expansion = expansion_at(built, results[0].values(), 1e-12);
    const int64_t outputs = built.response->outputs();
    double loss = 0;
    Numbers by_parameters(built.parameters.size());
    for (int64_t row = 0; row < BuiltResponse::kRows; ++row) {
      loss += expansion.loss(row);
      for (int64_t i = 0; i < expansion.size(); ++i) {
        if (i < outputs) {
          EXPECT_NEAR(expansion.gradient(row, i), results[2].at(row * outputs + i), 1e-7);
        } else {
          by_parameters[i - outputs] += expansion.gradient(row, i);
        }
      }
    }
    if (!built.response->traits().has_risk_sets) {
      EXPECT_NEAR(loss, results[1].at(0), 1e-7);
    }
    for (size_t i = 0; i < by_parameters.size(); ++i) {
      EXPECT_NEAR(by_parameters[i], results[3].at(static_cast<int64_t>(i)), 1e-6);
    }
  }
}

TEST(Response, HasTheCurvatureOfItsGradient) {
  constexpr double kStep = 1e-7;
  for (const ResponseCase& each : response_cases()) {
    SCOPED_TRACE(each.recipe.kind);
    // These two give a bound instead.
    if (each.recipe.kind == "cox" || each.recipe.kind == "huber") continue;
    BuiltResponse built(each, DType::kFloat64);
    const Numbers labels =
        Session(built.graph, {make_device(1), nullptr}).run(built.fetches, built.feeds)[0].values();
    Expansion before = expansion_at(built, labels, 0.5);
    for (size_t i = 0; i < built.logits.size(); i += built.response->outputs())
      built.logits[i] += kStep;
    Expansion after = expansion_at(built, labels, 0.5);
    for (int64_t row = 0; row < BuiltResponse::kRows; ++row) {
      for (int64_t i = 0; i < (before.is_diagonal() ? 1 : before.size()); ++i) {
        const double curvature = before.hessian(row, i, 0);
        EXPECT_NEAR((after.gradient(row, i) - before.gradient(row, i)) / kStep, curvature,
                    1e-5 * (1 + std::abs(curvature)));
      }
    }
  }
}

}  // namespace
}  // namespace tenterhook
