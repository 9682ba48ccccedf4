#include "estimator/estimator.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "cpu/cpu_device.h"
#include "data/table_source.h"
#include "estimator/canned.h"
#include "hooks/history_saver.h"
#include "hooks/nan_tensor.h"
#include "hooks/stop_at_step.h"
#include "support/allocation_counter.h"
#include "support/scripted_hook.h"
#include "support/support.h"

namespace tenterhook {
namespace {

/// A three-class network, wide enough to use threads. A row's class is the largest of its first
/// three inputs.
class Classifier {
 public:
  static constexpr int64_t kRows = 640;
  static constexpr int64_t kInputs = 150;

  Classifier(const KernelTable& kernels, int threads) : device_(make_cpu_device(kernels, threads)) {
    for (int64_t row = 0; row < kRows; ++row) {
      const Numbers scores = {x_[row], x_[kRows + row], x_[2 * kRows + row]};
      labels.push_back(
          static_cast<double>(std::max_element(scores.begin(), scores.end()) - scores.begin()));
    }
  }

  Job job(Mode mode, Batching batching, Hooks hooks = {}) {
    const BatchLayout layout({{"x", {DType::kFloat32, {kInputs}}}, {"y", {DType::kInt32, {}}, 1}});
    ColumnData inputs{DType::kFloat64, {}};
    for (int64_t i = 0; i < kInputs; ++i) inputs.lanes.push_back(&x_[i * kRows]);
    source_.emplace(layout, std::vector<ColumnData>{inputs, {DType::kFloat64, {labels.data()}}},
                    kRows, batching);
    const auto graph = make_graph();
    const BatchValues batch = declare_batch(*graph, layout);
    const Optimizer adam{{"adam", {{"beta_1", 0.9}, {"beta_2", 0.999}, {"epsilon", 1e-7}}}, 0.005};
    const NetworkPart network{
        {numeric_column({"x", {kInputs}})}, adam, {260, 33}, op_transform("Relu"), 0.1};
    const ModelSpec spec = build_canned_model(*graph, {{3}, std::nullopt, network}, mode,
                                              {{"x", batch.columns[0]}}, {batch.columns[1], {}});
    return {graph, spec, *source_, batch.blocks, std::move(hooks), {device_, weights, 7}, host_};
  }

  bool has_same_weights_as(const Classifier& other) const {
    const NamedTensors mine = weights->on_host();
    return std::all_of(mine.begin(), mine.end(), [&other](const auto& entry) {
      return entry.second.is_identical_to(*other.weights->find(entry.first));
    });
  }

  Numbers labels;
  std::shared_ptr<VariableStore> weights = std::make_shared<VariableStore>(make_device(1));

 private:
  Numbers x_ = random_numbers(kRows * kInputs, -1, 1, 0);
  std::shared_ptr<Device> device_;
  std::optional<TableSource> source_;
  FakeHost host_;
};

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
  Classifier model(*testable_kernels().front(), 2);
  EXPECT_ERROR(kCheckpointMismatch, "no variable", evaluate(model.job(Mode::kEvaluate, {})));
  train(model.job(Mode::kTrain, {64, 8, true}));
  EXPECT_EQ(trained_steps(*model.weights), 80);

  Numbers predicted;
  predict(model.job(Mode::kPredict, {100}), [&predicted](const RunValues& batch) {
    const Numbers ids = batch[2].values();
    predicted.insert(predicted.end(), ids.begin(), ids.end());
  });
  ASSERT_EQ(predicted.size(), model.labels.size());
  double right = 0;
  for (size_t i = 0; i < predicted.size(); ++i) right += predicted[i] == model.labels[i] ? 1 : 0;
  EXPECT_GT(right / Classifier::kRows, 0.98);

  const auto metrics = evaluate(model.job(Mode::kEvaluate, {128}));
  EXPECT_DOUBLE_EQ(metrics.at("accuracy").at(0), right / Classifier::kRows);
  EXPECT_NEAR(metrics.at("loss").at(0), 128 * metrics.at("average_loss").at(0), 1e-5);
}

TEST(Estimator, IsBitIdenticalForAnyThreadsAndAnyFetches) {
  for (const KernelTable* kernels : testable_kernels()) {
    Classifier alone(*kernels, 1);
    Classifier shared(*kernels, 2);
    Classifier watched(*kernels, 1);
    train(alone.job(Mode::kTrain, {100, 1, true}));
    train(shared.job(Mode::kTrain, {100, 1, true}));
    train(watched.job(Mode::kTrain, {100, 1, true}, {peeking_hook()}));
    EXPECT_TRUE(alone.has_same_weights_as(shared)) << kernels->name;
    EXPECT_TRUE(alone.has_same_weights_as(watched)) << kernels->name;
    train(shared.job(Mode::kTrain, {640, 1, true}));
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
    Classifier model(*kernels, 2);
    train(model.job(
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
