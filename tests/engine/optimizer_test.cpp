#include <gtest/gtest.h>

#include <cmath>

#include "cpu/cpu_device.h"
#include "nn/layers.h"
#include "nn/optimizer.h"
#include "runtime/eager.h"
#include "support/support.h"

// The R tests compare each rule with TensorFlow's trajectories. These show that every instruction
// set, and the sparse path, agree with one another.

namespace tenterhook {
namespace {

std::vector<Recipe> every_method() {
  std::vector<Recipe> methods = {
      {"sgd", {{"weight_decay", 0.1}}},
      {"adagrad", {{"epsilon", 1e-7}, {"initial_accumulator_value", 0.1}, {"clipnorm", 2.0}}},
      {"adadelta", {{"rho", 0.9}, {"epsilon", 1e-3}, {"global_clipnorm", 2.0}}}};
  for (const int first : {0, 1}) {
    methods.push_back(
        {"adam",
         {{"beta_1", 0.8}, {"beta_2", 0.9}, {"epsilon", 1e-3}, {"amsgrad", first}, {"lazy", 1}}});
    methods.push_back({"ftrl",
                       {{"learning_rate_power", first == 0 ? -0.5 : -0.3},
                        {"initial_accumulator_value", 0.1},
                        {"l1", 0.1},
                        {"l2", 0.2}}});
    for (const int second : {0, 1}) {
      methods.push_back({"sgd", {{"momentum", 0.9}, {"nesterov", first}, {"tf1", second}}});
      methods.push_back(
          {"rmsprop",
           {{"rho", 0.9}, {"epsilon", 1e-3}, {"centered", first}, {"momentum", 0.5 * second}}});
    }
  }
  return methods;
}

constexpr int64_t kRows = 3;
constexpr int64_t kWidth = 19;

/// Trains a table on a loss that uses the given rows, by a gather or by a product with one-hots.
Numbers trained_table(const Recipe& method, const KernelTable& kernels, DType dtype,
                      const Numbers& rows, bool sparse) {
  const auto graph = make_graph();
  const Tensor initial =
      Tensor::from_values(dtype, {kRows, kWidth}, random_numbers(kRows * kWidth, -1, 1, 0));
  const Value table = graph->variable("table", graph->constant(initial), VariableRole::kTrainable);
  const Value ids = graph->constant(
      Tensor::from_values(DType::kInt32, {static_cast<int64_t>(rows.size())}, rows));
  const Value used =
      sparse
          ? graph->gather(table, ids)
          : graph->matmul(graph->op("OneHot", {ids}, {{"depth", kRows}, {"dtype", dtype}}), table);
  const Value step =
      minimize(*graph, {method, 0.0625}, graph->sum(graph->op("Exp", {used})), {table});
  Session session(graph, {make_cpu_device(kernels, 1), nullptr, 1});
  for (int i = 0; i < 4; ++i) session.run({step});
  return session.read(table).values();
}

TEST(Optimizer, AgreesAcrossInstructionSetsAndWithTheSparsePath) {
  const Numbers every_row = {2, 0, 2, 1, 2};
  for (const Recipe& method : every_method()) {
    const Numbers want =
        trained_table(method, baseline_kernels(), DType::kFloat64, every_row, false);
    for (const KernelTable* kernels : testable_kernels()) {
      for (const bool sparse : {false, true}) {
        const Numbers got = trained_table(method, *kernels, DType::kFloat32, every_row, sparse);
        for (size_t i = 0; i < want.size(); ++i) {
          ASSERT_NEAR(got[i], want[i], 1e-5)
              << method.kind << " " << kernels->name << " " << sparse;
        }
      }
    }
  }
}

TEST(Optimizer, LeavesUnusedRowsAlone) {
  const Numbers initial = random_numbers(kRows * kWidth, -1, 1, 0);
  for (const Recipe& method : every_method()) {
    const Numbers got = trained_table(method, baseline_kernels(), DType::kFloat32, {2, 0, 2}, true);
    for (int64_t i = 0; i < kRows * kWidth; ++i) {
      ASSERT_EQ(got[i] == initial[i], i / kWidth == 1) << method.kind << " " << i;
    }
  }
}

TEST(Optimizer, CountsEachPenaltyOnce) {
  for (const bool added_by_hand : {false, true}) {
    const auto graph = make_graph();
    const Value w =
        add_weight(*graph, "w", {DType::kFloat32, {}}, {{"constant", {{"value", 2.0}}}, {0, 0.5}});
    const Value penalty = graph->collection(collections::kRegularizationLosses)[0];
    const Value step =
        minimize(*graph, {{"sgd", {}}, 0.25}, added_by_hand ? graph->add(w, penalty) : w, {w});
    EXPECT_EQ(open_session(graph).run({step, w})[1].at(0), 2 - 0.25 * (1 + 2));
  }
}

TEST(Optimizer, FtrlKeepsItsWeightsAtAnotherRateOnEveryInstructionSet) {
  for (const KernelTable* kernels : testable_kernels()) {
    for (const double power : {-0.5, -0.3}) {
      const auto graph = make_graph();
      const TensorType type{DType::kFloat32, {kWidth}};
      const Value w = graph->variable("w", graph->fill(type, 0), VariableRole::kTrainable);
      const Value slope = graph->variable("slope", graph->fill(type, 3), VariableRole::kState);
      const Recipe method{
          "ftrl",
          {{"learning_rate_power", power}, {"initial_accumulator_value", 0.1}, {"l1", 0.5}}};
      const Value step = apply_gradients(*graph, {method, 1}, {w}, {slope});
      Session session(graph, {make_cpu_device(*kernels, 1), nullptr, 1});
      const double learned = session.run({step, w})[1].at(kWidth - 1);
      session.assign(slope, Tensor::filled(type, 0));
      for (const double rate : {0.01, 0.0, 5.0}) {
        session.assign(graph->find("learning_rate"), Tensor::scalar(DType::kFloat32, rate));
        EXPECT_NEAR(session.run({step, w})[1].at(kWidth - 1), learned, 1e-5) << kernels->name;
      }
    }
  }
}

TEST(Initializer, CanBeInterruptedInASessionAndEagerly) {
  const Recipe orthogonal{"orthogonal", {{"gain", 1.0}}};
  const TensorType type{DType::kFloat32, {4, 6}};
  FakeHost host;
  host.interrupt_at = 0;
  const auto graph = make_graph();
  add_weight(*graph, "w", type, {orthogonal});
  SessionOptions options{make_device(1), nullptr};
  options.host = &host;
  EXPECT_THROW(Session(graph, options), FakeHost::Interrupt);

  EagerContext context{[] { return make_device(1); }, [] { return uint64_t{1}; }};
  context.host = &host;
  EagerGraph eager(standard_ops(), std::make_shared<EagerContext>(context));
  EXPECT_THROW(add_weight(eager, "w", type, {orthogonal}), FakeHost::Interrupt);
}

}  // namespace
}  // namespace tenterhook
