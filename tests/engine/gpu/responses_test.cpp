#include <gtest/gtest.h>

#include "gpu/gpu_fixture.h"
#include "support/response_cases.h"

namespace tenterhook {
namespace {

using GpuResponse = OnGpu;

TEST_F(GpuResponse, HasInFloat32TheLossAndGradientsThatTheCpuHasInFloat64) {
  for (const ResponseCase& each : response_cases()) {
    SCOPED_TRACE(each.recipe.kind);
    const BuiltResponse precise(each, DType::kFloat64);
    const BuiltResponse plain(each, DType::kFloat32);
    const auto expected =
        Session(precise.graph, {make_device(1), nullptr}).run(precise.fetches, precise.feeds);
    const auto results = Session(plain.graph, {gpu(), nullptr}).run(plain.fetches, plain.feeds);
    for (size_t i = 0; i < results.size(); ++i) {
      for (int64_t j = 0; j < results[i].elements(); ++j) {
        EXPECT_NEAR(results[i].at(j), expected[i].at(j), 1e-4 * (1 + std::abs(expected[i].at(j))));
      }
    }
  }
}

}  // namespace
}  // namespace tenterhook
