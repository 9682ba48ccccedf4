#include <gtest/gtest.h>

#include "cpu/cpu_device.h"
#include "graph/autodiff.h"
#include "nn/attention.h"
#include "support/built_case.h"

namespace tenterhook {
namespace {

Value random_constant(Graph& graph, const Shape& shape, double bound, uint64_t stream) {
  const Numbers numbers = random_numbers(shape.elements(), -bound, bound, stream);
  return graph.variable("x", graph.constant(floats(shape, numbers)), VariableRole::kTrainable);
}

/// `y`, and the gradients of its squares with respect to the queries, keys and values.
Values with_three_gradients(Graph& graph, const Value& y, const Values& x) {
  Values results{y};
  for (const Gradient& found : gradients(graph, graph.op("Square", {y}), {x[0], x[1], x[2]})) {
    results.push_back(found.values);
  }
  return results;
}

// The products reach several hundred, so a query's peak keeps rising far past its earlier weights.
TEST(Attention, TilesGiveWhatTheWholeScoresDoWithMasksAndDropout) {
  for (const bool is_causal : {false, true}) {
    const auto g = make_graph();
    const auto mask = [&g](const Shape& shape, uint64_t stream) {
      return g->cast(g->less(-0.8, random_constant(*g, shape, 1, stream)), DType::kFloat32);
    };
    const auto [state, key] = g->random_source("dropout", false);
    const Values x{random_constant(*g, {2, 400, 2, 5}, is_causal ? 2 : 80, 1),
                   random_constant(*g, {2, 430, 2, 5}, 2, 2),
                   random_constant(*g, {2, 430, 2, 3}, 1, 3),
                   mask({2, 1, 1, 430}, 4),
                   mask({2, 1, 400, 1}, 5),
                   mask({400, 430}, 6),
                   state,
                   g->scalar(DType::kBool, 1)};
    const Attrs settings{{"scale", 0.5},
                         {"causal", is_causal},
                         {"masks", 3},
                         {"rate", 0.25},
                         {"key", static_cast<int64_t>(key)}};
    const Values tiled = with_three_gradients(*g, g->op("Attention", x, settings), x);
    const Values whole =
        with_three_gradients(*g, standard_ops().find("Attention").compose(*g, x, settings)[0], x);
    const auto expected = open_session(g).run(whole);
    for (const KernelTable* kernels : testable_kernels()) {
      const auto alone = Session(g, {make_cpu_device(*kernels, 1), nullptr, 1}).run(tiled);
      const auto shared = Session(g, {make_cpu_device(*kernels, 3), nullptr, 1}).run(tiled);
      for (size_t i = 0; i < tiled.size(); ++i) {
        EXPECT_TRUE(is_close(alone[i], expected[i], 1e-3)) << kernels->name << ", " << i;
        EXPECT_TRUE(alone[i].is_identical_to(shared[i])) << kernels->name << ", " << i;
      }
    }
  }
}

TEST(Attention, ANanInAKeyThatIsSeenReachesTheOutput) {
  for (const KernelTable* kernels : testable_kernels()) {
    const auto g = make_graph();
    const Value ones = g->fill({DType::kFloat32, {1, 3, 1, 1}}, 1);
    const Value keys = g->constant(floats({1, 3, 1, 1}, {1, std::nan(""), 2}));
    const Value y =
        g->op("Attention", {ones, keys, ones}, {{"scale", 1.0}, {"causal", true}, {"masks", 0}});
    const Tensor found = Session(g, {make_cpu_device(*kernels, 1), nullptr}).run({y})[0];
    EXPECT_EQ(found.at(0), 1) << kernels->name;
    EXPECT_TRUE(std::isnan(found.at(1)) && std::isnan(found.at(2))) << kernels->name;
  }
}

TEST(Attention, TheLayerNeedsMemoryInProportionToTheLength) {
  const auto arena_bytes = [](int64_t length) {
    const auto g = make_graph();
    const Value x = random_constant(*g, {1, length, 8}, 1, 1);
    const Value mask = random_constant(*g, {1, length}, 1, 2);
    AttentionOptions options{2, 4, 4};
    options.is_causal = true;
    options.dropout = 0.1;
    const Value y = multi_head_attention(*g, {x, x, x, mask, mask}, "attention", options)[0];
    const Values fetches{gradients(*g, y, {x})[0].values};
    return open_session(g).prepare(fetches, 1, {})->arena_bytes();
  };
  EXPECT_LT(arena_bytes(4000), 5 * arena_bytes(1000));
}

}  // namespace
}  // namespace tenterhook
