#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "cpu/cpu_device.h"
#include "graph/autodiff.h"
#include "support/support.h"

namespace tenterhook {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Numbers apply_op(const KernelTable& kernels, const std::string& op,
                 const std::vector<Tensor>& inputs) {
  const auto graph = make_graph();
  Values constants;
  for (const Tensor& input : inputs) constants.push_back(graph->constant(input));
  const Value y = graph->op(op, constants);
  return Session(graph, {make_cpu_device(kernels, 1), nullptr, 1}).run({y})[0].values();
}

Tensor vector_of(const Numbers& values) {
  return floats({static_cast<int64_t>(values.size())}, values);
}

TEST(VectorMaths, IsAccurateOverTheWholeRange) {
  Numbers x = {0, kInfinity, -kInfinity, kNan, 88.7, 88.8, -87, -104, -1, 1, 2.5, -0.5};
  for (const double exponent : random_numbers(3000, -30, 30, 0)) {
    x.push_back(static_cast<float>(std::pow(10, exponent)));
    x.push_back(-x.back());
    x.push_back(static_cast<float>(exponent * 2.8));
  }
  const Tensor input = vector_of(x);
  const std::map<std::string, double (*)(double)> functions = {
      {"Exp", std::exp},
      {"Expm1", std::expm1},
      {"Log", std::log},
      {"Log1p", std::log1p},
      {"Tanh", std::tanh},
      {"Floor", std::floor},
      {"Ceil", std::ceil},
      {"Round", std::nearbyint},
      {"Sigmoid", [](double v) { return 1 / (1 + std::exp(-v)); }},
      {"Softplus", [](double v) { return std::fmax(v, 0) + std::log1p(std::exp(-std::abs(v))); }}};
  for (const KernelTable* kernels : testable_kernels()) {
    for (const auto& [op, function] : functions) {
      const Numbers got = apply_op(*kernels, op, {input});
      for (int64_t i = 0; i < input.elements(); ++i) {
        const double exact = function(input.at(i));
        const double want =
            std::abs(exact) > std::numeric_limits<float>::max() ? exact * kInfinity : exact;
        const bool agrees = std::isfinite(want)
                                ? std::abs(got[i] - want) <= 6e-7 * std::abs(want) + 2e-38
                                : got[i] == want || (std::isnan(want) && std::isnan(got[i]));
        ASSERT_TRUE(agrees) << kernels->name << " " << op << "(" << input.at(i) << ") = " << got[i]
                            << ", not " << want;
      }
    }
  }
}

TEST(VectorMaths, NanSurvivesEveryActivationAndExtremum) {
  for (const KernelTable* kernels : testable_kernels()) {
    const Tensor nan = vector_of({kNan});
    for (const char* op : {"Relu", "Relu6", "Elu", "Selu", "Gelu", "Swish", "Softmax", "Sign"}) {
      EXPECT_TRUE(std::isnan(apply_op(*kernels, op, {nan})[0])) << op;
    }
    for (const char* op : {"Maximum", "Minimum", "HuberError"}) {
      EXPECT_TRUE(std::isnan(apply_op(*kernels, op, {nan, vector_of({1})})[0])) << op;
      EXPECT_TRUE(std::isnan(apply_op(*kernels, op, {vector_of({1}), nan})[0])) << op;
    }
  }
}

TEST(Losses, StayFiniteForExtremeLogits) {
  for (const KernelTable* kernels : testable_kernels()) {
    EXPECT_EQ(apply_op(*kernels, "SigmoidCrossEntropy",
                       {vector_of({1, 0, 1}), vector_of({1e4, 1e4, -1e4})}),
              Numbers({0, 1e4, 1e4}));
    EXPECT_EQ(apply_op(*kernels, "SoftmaxCrossEntropy",
                       {floats({1, 3}, {0, 1, 0}), floats({1, 3}, {1e4, -1e4, -kInfinity})}),
              Numbers({2e4}));
  }
}

// Kernels load past the elements that they use; what lies there must never reach a result.
TEST(Kernels, IgnoreTheMemoryAfterTheirInputs) {
  for (const KernelTable* kernels : testable_kernels()) {
    const auto graph = make_graph();
    const Value padded = graph->placeholder({DType::kFloat32, {40, 3}}, "padded");
    const Value x = graph->slice(padded, 0, 0, 3);
    const Value column = graph->reshape(graph->slice(padded, 0, 2, 1), {3, 1});
    const Values results = {graph->matmul(x, x),
                            graph->matmul(x, x, true, true),
                            graph->matmul(x, column),
                            graph->matmul(x, column, true),
                            graph->sum(x),
                            graph->reduce("Sum", x, {0}),
                            graph->op("Softmax", {x}),
                            graph->op("SoftmaxCrossEntropy", {x, x})};
    Numbers values(120, kNan);
    std::fill_n(values.begin(), 9, 1);
    Session session(graph, {make_cpu_device(*kernels, 1), nullptr, 1});
    for (const Tensor& result : session.run(results, {{padded, floats({40, 3}, values)}})) {
      EXPECT_TRUE(result.is_finite()) << kernels->name;
    }
  }
}

TEST(Ops, RefuseBadValuesWithoutCrashing) {
  const KernelTable& kernels = baseline_kernels();
  const auto whole = [](double value) { return Tensor::from_values(DType::kInt32, {1}, {value}); };
  EXPECT_ERROR(kBadData, "by zero", apply_op(kernels, "FloorDiv", {whole(1), whole(0)}));
  EXPECT_EQ(apply_op(kernels, "FloorMod", {whole(-0x1p31), whole(-1)}), Numbers({0}));
  EXPECT_ERROR(kBadData, "The label 2, in row 1",
               apply_op(kernels, "SparseSoftmaxCrossEntropy", {whole(2), floats({1, 2}, {0, 0})}));

  const auto graph = make_graph();
  const Value table = graph->constant(vector_of({1, 2}));
  for (const double id : {-1, 2}) {
    const Value row = graph->gather(table, graph->constant(whole(id)));
    EXPECT_ERROR(kBadData, "outside the range from 0 to 1", open_session(graph).run({row}));
  }
  const Value cast = graph->cast(graph->constant(vector_of({kNan, 1e20, -1e20})), DType::kInt32);
  EXPECT_EQ(open_session(graph).run({cast})[0].values(), Numbers({0, 0x1p31 - 1, -0x1p31}));
}

TEST(Ops, NameTheShapesAndDtypesThatDontFit) {
  const auto graph = make_graph();
  const Value x = graph->placeholder({DType::kFloat32, {kUnknown, 3}}, "x");
  const Value y = graph->placeholder({DType::kFloat32, {4, 2}}, "y");
  const Value ids = graph->placeholder({DType::kInt32, {4}}, "ids");
  EXPECT_ERROR(kInvalidArgument, "(NA, 3) and (4, 2)", graph->add(x, y));
  EXPECT_ERROR(kInvalidArgument, "(NA, 3) and (4, 2)", graph->matmul(x, y));
  EXPECT_ERROR(kInvalidArgument, "(NA, 3) and (4, 2)", graph->concat({x, y}, 0));
  EXPECT_ERROR(kInvalidArgument, "`ids` is int32", graph->add(y, ids));
  EXPECT_ERROR(kInvalidArgument, "(4, 2) to (3, NA)", graph->reshape(y, {3, kUnknown}));
  EXPECT_ERROR(kInvalidArgument, "elements 2 to 3", graph->slice(y, 1, 1, 2));
  EXPECT_ERROR(kInvalidArgument, "outside a tensor of 2", graph->reduce("Sum", x, {2}));
  EXPECT_ERROR(kInvalidArgument, "only a variable", graph->op("Assign", {y, y}));
}

TEST(Gradients, AreExactAtZerosAndTies) {
  const auto graph = make_graph();
  const Value x = graph->constant(floats({3, 3}, {2, 0, 3, 0, 0, 5, 4, 1, 4}));
  const auto gradient_of = [&](const Value& y) {
    const Value gradient = gradients(*graph, y, {x})[0].values;
    return open_session(graph).run({gradient})[0].values();
  };
  EXPECT_EQ(gradient_of(graph->reduce("Prod", x, {1})), Numbers({0, 6, 0, 0, 0, 0, 4, 16, 4}));
  EXPECT_EQ(gradient_of(graph->reduce("Max", x, {1})), Numbers({0, 0, 1, 0, 0, 1, 0.5, 0, 0.5}));
  EXPECT_EQ(gradient_of(graph->binary("Pow", x, 0)), Numbers(9, 0));
}

}  // namespace
}  // namespace tenterhook
