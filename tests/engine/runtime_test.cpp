#include <gtest/gtest.h>

#include <cmath>

#include "core/random.h"
#include "nn/layers.h"
#include "support/support.h"

namespace tenterhook {
namespace {

class SessionTest : public testing::Test {
 protected:
  Value variable(const char* name, const Numbers& values) {
    const Tensor initial = floats({static_cast<int64_t>(values.size())}, values);
    return graph->variable(name, graph->constant(initial), VariableRole::kTrainable);
  }

  Feeds batch(int64_t rows) const {
    return {{x, floats({rows, 4}, random_numbers(rows * 4, -1, 1, 0))}};
  }

  Strings kernels(const Values& fetches, size_t step_fetches = 1) {
    return open_session(graph).prepare(fetches, step_fetches, batch(8))->kernel_names();
  }

  std::shared_ptr<Graph> graph = make_graph();
  Value x = graph->placeholder({DType::kFloat32, {kUnknown, 4}}, "x");
};

TEST_F(SessionTest, PrunesFoldsAndMerges) {
  graph->op("Exp", {x});
  const Value three = graph->add(graph->scalar(DType::kFloat32, 1), 2);
  const Value y = graph->concat({graph->mul(x, three), graph->mul(graph->mul(x, 1), 3)}, 1);
  EXPECT_EQ(kernels({y}), Strings({"Mul", "Concat"}));
}

TEST_F(SessionTest, FusesLayersAndChains) {
  const Value hidden = dense(*graph, x, "hidden", {5, op_transform("Relu")});
  EXPECT_EQ(kernels({hidden}), Strings({"FusedMatMul"}));
  EXPECT_EQ(kernels({graph->op("Exp", {graph->add(graph->mul(x, 2), 1)})}),
            Strings({"ElementwiseChain"}));
}

TEST_F(SessionTest, RecomputesAFusedValueBesideTheStep) {
  const Value hidden = dense(*graph, x, "hidden", {5, op_transform("Tanh")});
  const Value before_activation = hidden.node->input(0);
  EXPECT_EQ(kernels({hidden, before_activation}), Strings({"FusedMatMul", "FusedMatMul"}));
  Session session = open_session(graph);
  const auto both = session.run({hidden, before_activation}, batch(8));
  EXPECT_TRUE(both[0].is_identical_to(session.run({hidden}, batch(8))[0]));
  EXPECT_NEAR(both[0].at(7), std::tanh(both[1].at(7)), 1e-6);
}

TEST_F(SessionTest, ReusesTheArena) {
  Value y = x;
  for (int i = 0; i < 20; ++i) y = graph->op("Softmax", {y});
  EXPECT_EQ(open_session(graph).prepare({y}, 1, batch(64))->arena_bytes(), 2 * 64 * 4 * 4);
}

// Each node of a random graph, fetched alone, must have the bits that it has when all are fetched,
// which leaves nothing to fuse and no memory to reuse.
TEST_F(SessionTest, CompilingNeverChangesAResult) {
  for (uint64_t round = 0; round < 25; ++round) {
    const RandomStream random(1, 0, round);
    uint64_t draws = 0;
    Values values = {x};
    const auto recent = [&] {
      return values[values.size() - 1 - random.below(draws++, std::min<size_t>(values.size(), 3))];
    };
    const std::vector<std::function<Value(const Value&, const Value&)>> makers = {
        [&](const Value& a, const Value& b) { return graph->sub(a, b); },
        [&](const Value& a, const Value& b) { return graph->mul(a, b); },
        [&](const Value& a, const Value&) { return graph->op("Tanh", {a}); },
        [&](const Value& a, const Value&) { return graph->op("Relu", {a}); },
        [&](const Value& a, const Value&) {
          return graph->div(0.5, graph->add(graph->mul(a, a), 1));
        },
        [&](const Value& a, const Value& b) { return graph->add(a, graph->slice(b, 0, 2, 1)); },
        [&](const Value& a, const Value& b) { return graph->matmul(a, graph->slice(b, 0, 1, 4)); }};
    while (values.size() < 25) {
      const Value a = recent();
      const Value b = recent();
      values.push_back(makers[random.below(draws++, makers.size())](a, b));
    }
    Session session = open_session(graph);
    const auto all = session.run(values, batch(9));
    for (size_t i = 0; i < values.size(); ++i) {
      ASSERT_TRUE(session.run({values[i]}, batch(9))[0].is_identical_to(all[i]))
          << round << " " << i;
    }
  }
}

TEST_F(SessionTest, CachesABoundedNumberOfPlans) {
  const Value y = graph->sum(x);
  Session session = open_session(graph);
  const auto first = session.prepare({y}, 1, batch(1));
  for (int64_t rows = 2; rows < 100; ++rows) {
    session.run({y}, batch(rows));
    ASSERT_EQ(session.prepare({y}, 1, batch(1)), first);
  }
  EXPECT_EQ(session.cached_plans(), Session::kMaxPlans);
}

TEST_F(SessionTest, ShowsVariablesAfterTheStepAndAllElseBefore) {
  const Value a = variable("a", {1, 2});
  const Value b = variable("b", {10, 20});
  const Value swap = graph->group({graph->op("Assign", {a, b}), graph->op("Assign", {b, a})});
  const Values fetches = {
      swap, a, b, graph->op("Identity", {a}), graph->slice(b, 0, 1, 1), graph->add(a, b)};
  const auto results = open_session(graph).run(fetches);
  EXPECT_FALSE(results[0]);
  EXPECT_EQ(results[1].values(), Numbers({10, 20}));
  EXPECT_EQ(results[2].values(), Numbers({1, 2}));
  EXPECT_EQ(results[3].values(), Numbers({1, 2}));
  EXPECT_EQ(results[4].values(), Numbers({20}));
  EXPECT_EQ(results[5].values(), Numbers({11, 22}));
}

TEST_F(SessionTest, ChangesNoVariableWhenAKernelFails) {
  const Value w = variable("w", {1, 2});
  const Value id = graph->placeholder({DType::kInt32, {}}, "id");
  const Values fetches = {graph->op("AssignAdd", {w, w}), graph->gather(w, id)};
  Session session = open_session(graph);
  EXPECT_ERROR(kBadData, "The id 5",
               session.run(fetches, {{id, Tensor::scalar(DType::kInt32, 5)}}));
  EXPECT_EQ(session.read(w).values(), Numbers({1, 2}));
}

TEST_F(SessionTest, FeedsAnyTensorAndChecksEachFeed) {
  const Value total = graph->sum(x);
  const Value y = graph->mul(total, 2);
  const Value w = variable("w", {1});
  Session session = open_session(graph);
  const Feed five{total, floats({}, {5})};
  EXPECT_EQ(session.run({y}, {five})[0].at(0), 10);
  EXPECT_ERROR(kInvalidArgument, "`x` has no value", session.run({y}));
  EXPECT_ERROR(kInvalidArgument, "fed twice", session.run({y}, {five, five}));
  EXPECT_ERROR(kInvalidArgument, "float32 (NA, 4)", session.run({y}, {{x, floats({1}, {0})}}));
  EXPECT_ERROR(kInvalidArgument, "feed the variable", session.run({w}, {{w, floats({1}, {0})}}));
}

TEST_F(SessionTest, NamesTheNodeWhoseShapesClashOnlyWhenFed) {
  const Value y = graph->add(x, graph->constant(Tensor::filled({DType::kFloat32, {3, 4}}, 0)));
  EXPECT_ERROR(kInvalidArgument, "(2, 4) and (3, 4).\nThis happened at `Add`",
               open_session(graph).run({y}, batch(2)));
}

TEST_F(SessionTest, SharesAStoreAndChecksItsShapes) {
  const auto store = std::make_shared<VariableStore>();
  const Value w = variable("w", {1, 2});
  Session(graph, {make_device(1), store}).assign(w, floats({2}, {7, 8}));
  EXPECT_EQ(Session(graph, {make_device(1), store}).read(w).values(), Numbers({7, 8}));

  variable("extra", {0});
  EXPECT_ERROR(kCheckpointMismatch, "no variable `extra`",
               Session(graph, {make_device(1), store, 0, false}));
  graph = make_graph();
  variable("w", {1, 2, 3});
  EXPECT_ERROR(kCheckpointMismatch, "(2), but the model now makes it float32 (3)",
               Session(graph, {make_device(1), store}));
}

TEST_F(SessionTest, RefusesAnImpossibleModelBeforeFillingAnyOfIt) {
  const auto store = std::make_shared<VariableStore>();
  variable("small", {1});
  graph->variable("huge", graph->fill({DType::kFloat32, {int64_t{1} << 44}}, 0),
                  VariableRole::kState);
  EXPECT_ERROR(kResourceExhausted, "Can't allocate", Session(graph, {make_device(1), store}));
  EXPECT_EQ(store->type_of("small"), nullptr);
}

TEST_F(SessionTest, DrawsBySeedAndCounter) {
  const Value masked = dropout(*graph, graph->fill({DType::kFloat32, {20'000}}, 1), 0.25);
  Session session = open_session(graph, 1);
  const Tensor first = session.run({masked})[0];
  const Numbers values = first.values();
  EXPECT_NEAR(static_cast<double>(std::count(values.begin(), values.end(), 0)) / 20'000, 0.25,
              0.015);
  EXPECT_FLOAT_EQ(*std::max_element(values.begin(), values.end()), 4.0 / 3);
  EXPECT_FALSE(session.run({masked})[0].is_identical_to(first));
  EXPECT_FALSE(open_session(graph, 2).run({masked})[0].is_identical_to(first));
  EXPECT_TRUE(open_session(graph, 1).run({masked})[0].is_identical_to(first));
}

}  // namespace
}  // namespace tenterhook
