#include "estimator/estimator.h"

#include <gtest/gtest.h>

#include "cpu/cpu_device.h"
#include "estimator/canned.h"
#include "hooks/history_saver.h"
#include "hooks/nan_tensor.h"
#include "hooks/stop_at_step.h"
#include "support/allocation_counter.h"
#include "support/classifier.h"
#include "support/scripted_hook.h"
#include "support/support.h"

namespace tenterhook {
namespace {

/// Fetches a hidden layer, and its value before the activation, which the step fuses away.
std::shared_ptr<ScriptedHook> peeking_hook() {
  auto hook = std::make_shared<ScriptedHook>();
  const auto fetches = std::make_shared<Values>();
  hook->on_begin = [fetches](RunSetup& setup) {
    const Value layer = setup.graph.find("dnn/hiddenlayer_0");
    *fetches = {layer, layer.node->input(0), setup.graph.find("probabilities")};
  };
  hook->before = [fetches](RunContext& context, RunRequest& request) {
    if (context.steps_run() % 2 == 0) request.fetches = *fetches;
  };
  return hook;
}

TEST(Estimator, LearnsEvaluatesAndPredicts) {
  Classifier model(make_cpu_device(*testable_kernels().front(), 2));
  EXPECT_ERROR(kCheckpointMismatch, "no variable",
               Evaluation(model.run(Mode::kEvaluate, {})).compute());
  train(model.run(Mode::kTrain, {64, 8, true}));
  EXPECT_EQ(trained_steps(*model.weights), 80);

  Numbers predicted;
  PredictionLoop loop(model.run(Mode::kPredict, {100}));
  while (loop.next([&predicted](const RunValues& batch) {
    const Numbers ids = batch[2].values();
    predicted.insert(predicted.end(), ids.begin(), ids.end());
  })) {
  }
  ASSERT_EQ(predicted.size(), model.labels.size());
  double right = 0;
  for (size_t i = 0; i < predicted.size(); ++i) right += predicted[i] == model.labels[i] ? 1 : 0;
  EXPECT_GT(right / Classifier::kRows, 0.98);

  const auto metrics = Evaluation(model.run(Mode::kEvaluate, {128})).compute();
  EXPECT_DOUBLE_EQ(metrics.at("accuracy").at(0), right / Classifier::kRows);
  EXPECT_NEAR(metrics.at("loss").at(0), 128 * metrics.at("average_loss").at(0), 1e-5);
}

TEST(Estimator, AKeptEvaluationFollowsTheWeightsAndEqualsANewOne) {
  const auto device = make_cpu_device(*testable_kernels().front(), 1);
  Classifier trained(device, 5, {8});
  Classifier kept_data(device, 5, {8});
  kept_data.weights = trained.weights;
  Evaluation kept(kept_data.run(Mode::kEvaluate, {100, 1, true}));
  double last_loss = 0;
  for (int round = 0; round < 3; ++round) {
    train(trained.run(Mode::kTrain, {64, 1, true}));
    const NamedTensors expected =
        Evaluation(trained.run(Mode::kEvaluate, {100, 1, true})).compute();
    for (const auto& [name, value] : kept.compute()) {
      EXPECT_TRUE(value.is_identical_to(expected.at(name))) << name;
    }
    EXPECT_NE(std::exchange(last_loss, expected.at("loss").at(0)), expected.at("loss").at(0));
  }
}

TEST(Estimator, IsBitIdenticalForAnyThreadsAndAnyFetches) {
  for (const KernelTable* kernels : testable_kernels()) {
    Classifier alone(make_cpu_device(*kernels, 1));
    Classifier shared(make_cpu_device(*kernels, 2));
    Classifier watched(make_cpu_device(*kernels, 1));
    train(alone.run(Mode::kTrain, {100, 1, true}));
    train(shared.run(Mode::kTrain, {100, 1, true}));
    train(watched.run(Mode::kTrain, {100, 1, true}, {peeking_hook()}));
    EXPECT_TRUE(alone.has_same_weights_as(shared)) << kernels->name;
    EXPECT_TRUE(alone.has_same_weights_as(watched)) << kernels->name;
    train(shared.run(Mode::kTrain, {640, 1, true}));
    EXPECT_FALSE(alone.has_same_weights_as(shared)) << kernels->name;
  }
}

TEST(Estimator, AllocatesNothingInASteadyStep) {
  constexpr int64_t kWarmSteps = 4;
  constexpr int64_t kSteps = 25;  // Through the ends of several epochs.
  for (const KernelTable* kernels : testable_kernels()) {
    const int64_t at_start = heap_allocations();
    int64_t when_warm = 0;
    int64_t at_end = 0;
    const auto counter = std::make_shared<ScriptedHook>();
    counter->after = [&](RunContext& context, const RunValues&) {
      (context.steps_run() <= kWarmSteps ? when_warm : at_end) = heap_allocations();
    };
    Classifier model(make_cpu_device(*kernels, 2));
    train(model.run(
        Mode::kTrain, {150, Batching::kEndless, true},
        {peeking_hook(), std::make_shared<NanTensorHook>("loss", OnNan::kFail),
         std::make_shared<HistorySaverHook>(2, std::make_shared<History>()),
         std::make_shared<StopAtStepHook>(kSteps, StopAtStepHook::Counting::kFromNow), counter}));
    EXPECT_GT(when_warm, at_start);
    EXPECT_EQ(at_end, when_warm) << kernels->name;
  }
}

TEST(Estimator, ReadsNumericColumnsStraightFromTheBatch) {
  const auto graph = make_graph();
  const BatchLayout layout(
      {{"b", {DType::kFloat32, {2}}}, {"c", {DType::kFloat32, {}}}, {"a", {DType::kFloat32, {}}}});
  const BatchValues batch = declare_batch(*graph, layout);
  const Value matrix = input_layer(
      *graph, {{"b", batch.columns[0]}, {"c", batch.columns[1]}, {"a", batch.columns[2]}},
      {numeric_column({"c"}), numeric_column({"b", {2}}), numeric_column({"a"})});
  Session session = open_session(graph);
  const Tensor block = floats({2, 4}, {1, 2, 3, 4, 5, 6, 7, 8});
  session.attach(batch.blocks[0], block);
  const auto plan = session.prepare({matrix}, 1, {});
  EXPECT_TRUE(plan->kernel_names().empty());
  EXPECT_EQ(plan->result(0).raw(), block.raw());
}

}  // namespace
}  // namespace tenterhook
