#include <cmath>

#include "gpu/gpu_fixture.h"
#include "hooks/checkpoint_saver.h"
#include "hooks/history_saver.h"
#include "hooks/nan_tensor.h"
#include "support/built_case.h"
#include "support/classifier.h"
#include "support/memory_file_system.h"
#include "support/scripted_hook.h"

namespace tenterhook {
namespace {

using GpuTraining = OnGpu;

Classifier small_classifier(std::shared_ptr<Device> device) {
  return Classifier(std::move(device), 6, {16});
}

void expect_close_weights(const Classifier& got, const Classifier& want) {
  const NamedTensors weights = got.weights->on_host();
  for (const auto& [name, value] : want.weights->on_host()) {
    EXPECT_TRUE(is_close(weights.at(name), value, 2e-3)) << name;
  }
}

/// What the hooks of a run saw.
struct Observed {
  std::shared_ptr<History> history = std::make_shared<History>();
  Numbers fetched_losses;

  Hooks hooks() {
    const auto fetcher = std::make_shared<ScriptedHook>();
    fetcher->due = [](RunContext& context) { return Due::after_steps(context.steps_run() + 6); };
    fetcher->before = [](RunContext& context, RunRequest& request) {
      request.fetches = {context.session().graph()->find("loss")};
    };
    fetcher->after = [this](RunContext&, const RunValues& values) {
      fetched_losses.push_back(values[0].at(0));
    };
    return {fetcher, std::make_shared<HistorySaverHook>(2, history),
            std::make_shared<NanTensorHook>("loss", OnNan::kFail)};
  }

  void expect_like(const Observed& want) const {
    EXPECT_EQ(history->steps_run, want.history->steps_run);
    EXPECT_EQ(history->stop_reason, want.history->stop_reason);
    ASSERT_EQ(history->records.size(), want.history->records.size());
    for (size_t i = 0; i < history->records.size(); ++i) {
      EXPECT_EQ(history->records[i].step, want.history->records[i].step);
      EXPECT_NEAR(history->records[i].mean_loss, want.history->records[i].mean_loss, 1e-3);
    }
    ASSERT_EQ(fetched_losses.size(), want.fetched_losses.size());
    for (size_t i = 0; i < fetched_losses.size(); ++i) {
      if (std::isnan(want.fetched_losses[i])) continue;
      EXPECT_NEAR(fetched_losses[i], want.fetched_losses[i], 1e-3 * want.fetched_losses[i]);
    }
  }
};

TEST_F(GpuTraining, FollowsTheCpuThroughTrainingEvaluationAndPrediction) {
  Classifier models[] = {small_classifier(gpu()), small_classifier(make_device(1))};
  Observed observed[2];
  std::map<std::string, Tensor> metrics[2];
  Tensor logits[2];
  for (int i = 0; i < 2; ++i) {
    train(models[i].run(Mode::kTrain, {50, 3, true}, observed[i].hooks()));
    metrics[i] = Evaluation(models[i].run(Mode::kEvaluate, {100})).compute();
    PredictionLoop(models[i].run(Mode::kPredict, {100})).next([&](const RunValues& batch) {
      logits[i] = batch[0].clone();
    });
  }
  EXPECT_EQ(observed[0].history->steps_run, 39);
  observed[0].expect_like(observed[1]);
  expect_close_weights(models[0], models[1]);
  for (const auto& [name, value] : metrics[1]) {
    EXPECT_TRUE(is_close(metrics[0].at(name), value, 5e-3)) << name;
  }
  EXPECT_TRUE(is_close(logits[0], logits[1], 5e-3));
  EXPECT_EQ(gpu_bytes_in_use(), 0);
}

TEST_F(GpuTraining, IsTheSameWhetherTheTableFitsOrHooksWait) {
  AcceleratorOptions tight;
  tight.memory_limit = 1'400'000;
  tight.use_libraries = false;
  AcceleratorOptions roomy = tight;
  roomy.memory_limit.reset();
  Classifier resident(gpu(roomy), 150, {8});
  Classifier streamed(gpu(tight), 150, {8});
  Classifier watched(gpu(roomy), 150, {8});
  train(resident.run(Mode::kTrain, {50, 2, true}));
  train(streamed.run(Mode::kTrain, {50, 2, true}));
  train(watched.run(Mode::kTrain, {50, 2, true}, {std::make_shared<ScriptedHook>()}));
  EXPECT_TRUE(resident.has_same_weights_as(streamed));
  EXPECT_TRUE(resident.has_same_weights_as(watched));
}

// A fetched tensor outlives the step, which moves the others in the arena.
TEST_F(GpuTraining, IsTheSameWhateverAHookFetches) {
  const Integers widths{47, 33};
  Classifier unwatched(gpu(), 61, widths);
  train(unwatched.run(Mode::kTrain, {70}));
  for (const char* op : {"Relu", "MatMul", "Add", "Mul"}) {
    const auto fetcher = std::make_shared<ScriptedHook>();
    fetcher->before = [op](RunContext& context, RunRequest& request) {
      for (const NodePtr& node : context.session().graph()->nodes()) {
        if (node->op.name == op) request.fetches.push_back(node->output());
      }
      EXPECT_FALSE(request.fetches.empty());
    };
    Classifier watched(gpu(), 61, widths);
    train(watched.run(Mode::kTrain, {70}, {fetcher}));
    EXPECT_TRUE(watched.has_same_weights_as(unwatched)) << op;
  }
}

/// Spoils each step in turn, whether a hook waits for it or not.
void expect_same_failures(const std::shared_ptr<Device>& device, ErrorCode code,
                          const std::function<void(Classifier&, int64_t row)>& spoil) {
  constexpr int64_t kBatch = 40;
  for (int64_t step = 0; step < Classifier::kRows / kBatch; ++step) {
    SCOPED_TRACE(step);
    Classifier models[] = {small_classifier(device), small_classifier(make_device(1))};
    Observed observed[2];
    std::string messages[2];
    for (int i = 0; i < 2; ++i) {
      spoil(models[i], step * kBatch + 3);
      messages[i] = error_message(
          code, [&] { train(models[i].run(Mode::kTrain, {kBatch}, observed[i].hooks())); });
    }
    EXPECT_EQ(trained_steps(*models[0].weights), step);
    EXPECT_TRUE(models[0].weights->is_finite());
    EXPECT_EQ(messages[0], messages[1]);
    observed[0].expect_like(observed[1]);
    expect_close_weights(models[0], models[1]);
  }
}

TEST_F(GpuTraining, StopsWhereTheCpuDoesIfItDiverges) {
  expect_same_failures(gpu(), ErrorCode::kNanLoss,
                       [](Classifier& model, int64_t row) { model.inputs[row] = std::nan(""); });
}

TEST_F(GpuTraining, StopsWhereTheCpuDoesAtABadLabel) {
  expect_same_failures(gpu(), ErrorCode::kBadData,
                       [](Classifier& model, int64_t row) { model.labels[row] = 7; });
}

/// Trains on `first` until the process is lost, and from its last checkpoint on `second`.
Classifier resumed(const std::shared_ptr<Device>& first, const std::shared_ptr<Device>& second) {
  MemoryFileSystem files;
  CheckpointDirectory directory(files, MemoryFileSystem::kDirectory);
  const auto saver = std::make_shared<CheckpointSaverHook>(directory, StepTimer(10, {}),
                                                           CheckpointSaverHook::Options{});
  const auto crash = std::make_shared<ScriptedHook>();
  crash->due = [](RunContext&) { return Due::after_steps(25); };
  crash->after = [](RunContext&, const RunValues&) { throw FakeHost::Interrupt(); };
  Classifier lost = small_classifier(first);
  RunMemory memory;
  ModelRun run = lost.run(Mode::kTrain, {50, 3, true}, {saver, crash});
  run.memory = &memory;
  EXPECT_THROW(train(run), FakeHost::Interrupt);

  NamedTensors contents = directory.restore(lost.host).value().tensors;
  memory = unpack_checkpoint(contents);
  Classifier model = small_classifier(second);
  for (const auto& [name, value] : contents) model.weights->insert(name, value);
  ModelRun rest = model.run(Mode::kTrain, {50, 3, true});
  rest.memory = &memory;
  EXPECT_EQ(trained_steps(*model.weights), 20);
  train(rest);
  return model;
}

TEST_F(GpuTraining, ResumesExactlyAndOnEitherDevice) {
  Classifier unbroken = small_classifier(gpu());
  train(unbroken.run(Mode::kTrain, {50, 3, true}));
  EXPECT_TRUE(resumed(gpu(), gpu()).has_same_weights_as(unbroken));
  expect_close_weights(resumed(gpu(), make_device(1)), unbroken);
  expect_close_weights(resumed(make_device(1), gpu()), unbroken);
}

}  // namespace
}  // namespace tenterhook
