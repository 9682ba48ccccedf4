#include <gtest/gtest.h>

#include "graph/autodiff.h"
#include "support/support.h"

namespace tenterhook {
namespace {

const TensorType kScalar{DType::kFloat32, {}};

TEST(Graph, GivesUniqueScopedNames) {
  const auto graph = make_graph();
  EXPECT_EQ(graph->placeholder(kScalar, "x_1").name(), "x_1");
  EXPECT_EQ(graph->placeholder(kScalar, "x").name(), "x");
  EXPECT_EQ(graph->placeholder(kScalar, "x").name(), "x_2");
  const NameScope scope(*graph, "outer/inner");
  EXPECT_EQ(graph->placeholder(kScalar, "x").name(), "outer/inner/x");
  EXPECT_EQ(graph->global_step().name(), "global_step");
}

TEST(Graph, FindsByNameAndOffersTheNearest) {
  const auto graph = make_graph();
  const Value x = graph->placeholder(kScalar, "weights");
  const Value loss = graph->op("SquaredError", {x, x});
  graph->alias("loss", loss);
  EXPECT_EQ(graph->find("weights:0"), x);
  EXPECT_EQ(graph->find("loss"), loss);
  EXPECT_EQ(graph->find("SquaredError:1"), loss.node->output(1));
  EXPECT_FALSE(graph->lookup("weights:1"));
  EXPECT_ERROR(kNotFound, "nearest names are `weights`", graph->find("wieghts"));
}

TEST(Graph, RefusesChangesOnceFinalAndValuesOfOtherGraphs) {
  const auto graph = make_graph();
  const Value x = graph->placeholder(kScalar, "x");
  EXPECT_ERROR(kInvalidArgument, "another graph", make_graph()->add(x, 1));
  graph->set_finalized(true);
  EXPECT_ERROR(kInvalidArgument, "final", graph->add(x, x));
  EXPECT_ERROR(kInvalidArgument, "final", graph->add_to_collection("extra", x));
}

TEST(Graph, SortsVariablesIntoCollections) {
  const auto graph = make_graph();
  const Value zero = graph->scalar(DType::kFloat32, 0);
  const Value weight = graph->variable("weight", zero, VariableRole::kTrainable);
  const Value slot = graph->variable("slot", zero, VariableRole::kState);
  const Value total = graph->variable("total", zero, VariableRole::kLocal);
  EXPECT_EQ(graph->collection(collections::kTrainableVariables), Values({weight}));
  EXPECT_EQ(graph->collection(collections::kGlobalVariables), Values({weight, slot}));
  EXPECT_EQ(graph->collection(collections::kLocalVariables), Values({total}));
}

TEST(Graph, HandlesAVeryLongChainWithoutRecursion) {
  constexpr int kLength = 60'000;
  Value y;
  {
    const auto graph = make_graph();
    const Value x = graph->placeholder(kScalar, "x");
    y = x;
    for (int i = 0; i < kLength; ++i) y = graph->add(y, x);
    EXPECT_EQ(open_session(graph).run({y}, {{x, floats({}, {1})}})[0].at(0), kLength + 1);
  }
  y = {};
}

TEST(Autodiff, KeepsGatherGradientsSparse) {
  const auto graph = make_graph();
  const Value table = graph->constant(floats({3, 2}, {1, 2, 3, 4, 5, 6}));
  const auto rows = [&](DType dtype, const Numbers& ids) {
    return graph->sum(graph->gather(table, graph->constant(Tensor::from_values(dtype, {2}, ids))));
  };
  const Value both = graph->add(rows(DType::kInt32, {2, 2}), rows(DType::kInt64, {0, 2}));
  const Gradient sparse = gradients(*graph, both, {table})[0];
  const Gradient mixed = gradients(*graph, graph->add(both, graph->sum(table)), {table})[0];
  ASSERT_TRUE(sparse.ids);
  ASSERT_FALSE(mixed.ids);
  const Value dense = to_dense(*graph, sparse, table);
  const auto results = open_session(graph).run({dense, mixed.values});
  EXPECT_EQ(results[0].values(), Numbers({1, 1, 0, 0, 3, 3}));
  EXPECT_EQ(results[1].values(), Numbers({2, 2, 1, 1, 4, 4}));
}

TEST(Autodiff, BuildsNothingForInputsThatNeedNoGradient) {
  const auto graph = make_graph();
  const Value x = graph->placeholder({DType::kFloat32, {4, 3}}, "x");
  const Value w = graph->placeholder({DType::kFloat32, {3, 2}}, "w");
  const Value unused = graph->placeholder(kScalar, "unused");
  const Value blocked = graph->placeholder(kScalar, "blocked");
  const Value y = graph->add(graph->sum(graph->matmul(x, w)), graph->op("StopGradient", {blocked}));
  const auto found = gradients(*graph, y, {w, unused, blocked});
  EXPECT_TRUE(found[0]);
  EXPECT_FALSE(found[1]);
  EXPECT_FALSE(found[2]);
  EXPECT_TRUE(graph->lookup("MatMul_1"));
  EXPECT_FALSE(graph->lookup("MatMul_2"));
}

TEST(Autodiff, GivesSecondDerivativesOrSaysThatItCannot) {
  const auto graph = make_graph();
  const Value x = graph->scalar(DType::kFloat32, 2);
  const auto derive = [&](const Value& y) { return gradients(*graph, y, {x})[0].values; };
  const Value curvature = derive(derive(graph->mul(graph->mul(x, x), x)));
  EXPECT_EQ(open_session(graph).run({curvature})[0].at(0), 12);
  const Value error = graph->binary("SquaredError", 1, graph->mul(x, x));
  EXPECT_EQ(open_session(graph).run({derive(derive(derive(error)))})[0].at(0), 48);
  EXPECT_ERROR(kInvalidArgument, "no second derivative", derive(error.node->output(1)));
}

}  // namespace
}  // namespace tenterhook
