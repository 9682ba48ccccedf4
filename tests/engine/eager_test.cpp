#include "runtime/eager.h"

#include <gtest/gtest.h>

#include "core/memory.h"
#include "graph/autodiff.h"
#include "nn/optimizer.h"
#include "support/support.h"

namespace tenterhook {
namespace {

TEST(Eager, AGatherGivesAVariableASparseGradient) {
  const auto eager = make_eager_graph();
  const Value table = eager->variable("table", eager->constant(floats({3, 1}, {1, 2, 3})),
                                      VariableRole::kTrainable);
  const Value ids = eager->constant(Tensor::from_values(DType::kInt32, {2}, {2, 0}));
  const Value y = eager->sum(eager->op("Square", {eager->gather(table, ids)}));
  const Gradient gradient = gradients(*eager, y, {table})[0];
  EXPECT_EQ(eager->read(gradient.ids).values(), (Numbers{2, 0}));
  EXPECT_EQ(eager->read(gradient.values).values(), (Numbers{6, 2}));
}

TEST(Eager, OpsShareOneReadUntilTheVariableChanges) {
  const auto eager = make_eager_graph();
  const Value w = eager->variable("w", eager->scalar(DType::kFloat32, 1), VariableRole::kTrainable);
  const Value first = eager->op("Exp", {w});
  EXPECT_EQ(eager->op("Neg", {w}).node->input(0), first.node->input(0));
  eager->op("AssignAdd", {w, w});
  EXPECT_EQ(eager->read(eager->op("Neg", {w})).at(0), -2);
  EXPECT_EQ(eager->read(first.node->input(0)).at(0), 1);
}

TEST(Eager, AVariableIsCopiedOnlyIfItChangesWhileAHistoryNeedsIt) {
  const auto eager = make_eager_graph();
  const Value ones = eager->fill({DType::kFloat32, {1000, 4}}, 1);
  const Value w = eager->variable("w", ones, VariableRole::kTrainable);
  const Value ids = eager->constant(Tensor::from_values(DType::kInt32, {1}, {7}));
  const int64_t before = host_bytes_in_use();
  const auto copies = [&] { return (host_bytes_in_use() - before) / w.type().bytes(); };

  const Value row = eager->gather(w, ids);
  eager->op("AssignAdd", {w, ones});
  const Value total = eager->sum(w);
  EXPECT_EQ(copies(), 0);
  eager->op("AssignAdd", {w, ones});
  eager->op("AssignAdd", {w, ones});
  EXPECT_EQ(copies(), 1);
  EXPECT_EQ(eager->read(row).at(0), 1);
  EXPECT_EQ(eager->read(total.node->input(0)).at(0), 2);
}

TEST(Eager, NoViewOfAVariableSeesALaterWrite) {
  const auto eager = make_eager_graph();
  const Value w =
      eager->variable("w", eager->constant(floats({2, 1}, {1, 2})), VariableRole::kTrainable);
  const Values views{eager->reshape(w, {2}), eager->slice(w, 0, 1, 1),
                     eager->op("StopGradient", {w}), eager->op("BroadcastLike", {w, w}),
                     eager->current_value(w)};
  const std::vector<Tensor> taken{eager->read(w), eager->read(views.back())};
  eager->op("AssignAdd", {w, w});
  for (const Value& view : views) EXPECT_EQ(eager->read(view).values().back(), 2);
  for (const Tensor& tensor : taken) EXPECT_EQ(tensor.values(), (Numbers{1, 2}));
}

TEST(Eager, StepsLeaveNothingBehindAndAVariableTakesItsSlotsWithIt) {
  const auto eager = make_eager_graph();
  const Optimizer adam{{"adam", {{"beta_1", 0.9}, {"beta_2", 0.99}, {"epsilon", 1e-7}}}, 0.1};
  const int64_t at_start = host_bytes_in_use();
  {
    const Value w =
        eager->variable("w", eager->fill({DType::kFloat32, {100}}, 1), VariableRole::kTrainable);
    const auto step = [&] { minimize(*eager, adam, eager->sum(eager->op("Square", {w})), {w}); };
    step();
    const int64_t after_first = host_bytes_in_use();
    for (int i = 0; i < 10; ++i) step();
    EXPECT_EQ(host_bytes_in_use(), after_first);
    EXPECT_EQ(eager->collection(collections::kTrainableVariables), Values{w});
  }
  EXPECT_EQ(host_bytes_in_use(), at_start);
  EXPECT_TRUE(eager->collection(collections::kTrainableVariables).empty());
}

TEST(Eager, ALongHistoryIsDifferentiatedAndFreed) {
  const auto eager = make_eager_graph();
  const Value x = eager->scalar(DType::kFloat64, 1);
  Value y = x;
  for (int i = 0; i < 30'000; ++i) y = eager->add(y, x);
  EXPECT_EQ(eager->read(gradients(*eager, y, {x})[0].values).at(0), 30'001);
}

}  // namespace
}  // namespace tenterhook
