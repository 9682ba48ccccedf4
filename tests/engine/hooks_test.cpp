#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "data/table_source.h"
#include "hooks/checkpoint_saver.h"
#include "hooks/evaluation.h"
#include "hooks/history_saver.h"
#include "hooks/logging_tensor.h"
#include "hooks/monitored_session.h"
#include "hooks/nan_tensor.h"
#include "hooks/progress.h"
#include "hooks/stop_after.h"
#include "hooks/stop_at_step.h"
#include "support/memory_file_system.h"
#include "support/scripted_hook.h"
#include "support/support.h"

namespace tenterhook {
namespace {

using Counting = StopAtStepHook::Counting;

/// A toy model: batch n holds x = n, which is the loss and is added to `total`. A step takes two
/// seconds.
class LoopTest : public testing::Test {
 protected:
  void set_batches(int64_t count) {
    xs.resize(count);
    std::iota(xs.begin(), xs.end(), 1);
  }

  std::string train(const Hooks& hooks) {
    const auto graph = make_graph();
    const BatchLayout layout({{"x", {DType::kFloat32, {}}}});
    TableSource source(layout, {{DType::kFloat64, {xs.data()}}}, static_cast<int64_t>(xs.size()),
                       {1, 1, false});
    const BatchValues batch = declare_batch(*graph, layout);
    const Value x = graph->sum(batch.columns[0]);
    graph->alias("x", x);
    graph->alias("root", graph->op("Sqrt", {graph->sub(3, x)}));
    const Value total =
        graph->variable("total", graph->scalar(DType::kFloat32, 0), VariableRole::kState);
    const Step step{Mode::kTrain, {graph->op("AssignAdd", {total, x})}, x, &source, batch.blocks};
    MonitoredSession loop(graph, step, hooks, {make_device(1), store}, host);
    loop.run([this](const RunValues&, int64_t) { host.time += 2; });
    return loop.stop_reason();
  }

  double stored(const char* name) const { return store->on_host().at(name).at(0); }

  Numbers recorded_steps() const {
    Numbers steps;
    for (const auto& record : history->records) steps.push_back(static_cast<double>(record.step));
    return steps;
  }

  std::shared_ptr<Hook> saver(int64_t interval) const {
    return std::make_shared<HistorySaverHook>(interval, history);
  }

  static std::shared_ptr<Hook> logger(StepTimer timer, bool at_end = false) {
    return std::make_shared<LoggingTensorHook>(
        std::vector<LoggingTensorHook::Entry>{{"x", "x"}, {"sum", "total"}}, timer, at_end);
  }

  Numbers xs = {1, 2, 3, 4, 5};
  FakeHost host;
  std::shared_ptr<VariableStore> store = std::make_shared<VariableStore>();
  std::shared_ptr<ScriptedHook> scripted = std::make_shared<ScriptedHook>();
  std::shared_ptr<History> history = std::make_shared<History>();
};

TEST_F(LoopTest, CallsEachEventOnTheHooksInOrder) {
  std::string trace;
  const auto tracer = [&trace](const std::string& name) {
    auto hook = std::make_shared<ScriptedHook>();
    hook->on_begin = [&, name](RunSetup&) { trace += name + ":begin "; };
    hook->on_session = [&, name](RunContext&) { trace += name + ":session "; };
    hook->before = [&, name](RunContext& c, RunRequest&) {
      trace += text(name, "<", c.global_step(), " ");
    };
    hook->after = [&, name](RunContext& c, const RunValues&) {
      trace += text(name, ">", c.global_step(), " ");
    };
    hook->on_end = [&, name](RunContext&) { trace += name + ":end "; };
    return hook;
  };
  set_batches(2);
  EXPECT_EQ(train({tracer("a"), tracer("b")}), stop_reasons::kEndOfInput);
  EXPECT_EQ(trace,
            "a:begin b:begin a:session b:session a<0 b<0 a>1 b>1 a<1 b<1 a>2 b>2 a:end b:end ");
}

TEST_F(LoopTest, SkipsAHookUntilItIsDue) {
  Integers seen;
  scripted->due = [](RunContext& c) { return Due::after_steps(c.steps_run() + 3); };
  scripted->after = [&seen](RunContext& c, const RunValues&) { seen.push_back(c.steps_run()); };
  set_batches(13);
  train({scripted});
  EXPECT_EQ(seen, Integers({4, 8, 12}));
}

TEST_F(LoopTest, StillRunsAStepThatWasStoppedBeforeIt) {
  scripted->before = [](RunContext& c, RunRequest&) { c.request_stop("enough"); };
  EXPECT_EQ(train({scripted}), "enough");
  EXPECT_EQ(stored("global_step"), 1);
}

TEST_F(LoopTest, LetsHooksFeedAndReadTheCurrentBatch) {
  Numbers seen;
  scripted->before = [&seen](RunContext& c, RunRequest& request) {
    const Value x = c.session().graph()->find("x");
    seen.push_back(c.session().run({x})[0].at(0));
    if (c.steps_run() == 1) request.feeds.push_back({x, floats({}, {100})});
  };
  train({scripted});
  EXPECT_EQ(seen, xs);
  EXPECT_EQ(stored("total"), 113);
  EXPECT_ERROR(kInvalidArgument, "fed twice", train({scripted, scripted}));
}

TEST_F(LoopTest, HasNoBatchBeforeTheFirstStep) {
  scripted->on_session = [](RunContext& c) { c.session().run({c.session().graph()->find("x")}); };
  EXPECT_ERROR(kOutOfRange, "no batch", train({scripted}));
}

TEST_F(LoopTest, StopsAtAStep) {
  const auto three_more = std::make_shared<StopAtStepHook>(3, Counting::kFromNow);
  const auto at_eight = std::make_shared<StopAtStepHook>(8, Counting::kGlobalStep);
  for (const auto& [hook, step] : std::vector<std::pair<std::shared_ptr<Hook>, int>>{
           {three_more, 3}, {three_more, 6}, {at_eight, 8}, {at_eight, 8}}) {
    EXPECT_EQ(train({hook}), stop_reasons::kStepLimit);
    EXPECT_EQ(stored("global_step"), step);
  }
}

TEST_F(LoopTest, LogsByStepsBySecondsAndAtTheEnd) {
  set_batches(25);
  train({logger({12, std::nullopt})});
  EXPECT_EQ(host.lines, Strings({"x = 1, sum = 1", "x = 13, sum = 91 (24.000 sec)",
                                 "x = 25, sum = 325 (24.000 sec)"}));
  host.lines.clear();
  store = std::make_shared<VariableStore>();
  set_batches(8);
  train({logger({std::nullopt, 7.0}, true)});
  EXPECT_EQ(host.lines, Strings({"x = 1, sum = 1", "x = 6, sum = 21 (10.000 sec)",
                                 "x = 8, sum = 36 (6.000 sec)"}));
}

TEST_F(LoopTest, LeavesAWholeIntervalAfterAHookThatOutlastsIt) {
  Numbers seen;
  const auto slow = [&](const std::vector<Tensor>& values) {
    seen.push_back(values[0].at(0));
    host.time += 60;
    return std::string();
  };
  set_batches(12);
  train({std::make_shared<LoggingTensorHook>(std::vector<LoggingTensorHook::Entry>{{"x", "x"}},
                                             StepTimer(std::nullopt, 7.0), false, slow)});
  EXPECT_EQ(seen, Numbers({1, 6, 11}));
}

TEST_F(LoopTest, AppliesNoUpdateOnceTheLossIsNotFinite) {
  for (const double bad : {NAN, INFINITY}) {
    store = std::make_shared<VariableStore>();
    xs[2] = bad;
    EXPECT_ERROR(kNanLoss, "in step 3",
                 train({std::make_shared<NanTensorHook>("x", OnNan::kFail), saver(10)}));
    EXPECT_EQ(stored("total"), 3);
    EXPECT_EQ(stored("global_step"), 2);
    EXPECT_EQ(recorded_steps(), Numbers({1, 2}));
    EXPECT_EQ(history->records.back().total_loss, 2);
  }
  EXPECT_EQ(train({}), stop_reasons::kNanLoss);
}

TEST_F(LoopTest, CanWarnOfANanInAnotherTensor) {
  EXPECT_EQ(train({std::make_shared<NanTensorHook>("root", OnNan::kStop)}), stop_reasons::kNanLoss);
  EXPECT_EQ(host.lines, Strings({"warning: `root` was NaN or infinite at global step 4."}));
}

TEST_F(LoopTest, RecordsTheFirstEveryTenthAndLastStep) {
  set_batches(25);
  train({saver(10)});
  EXPECT_EQ(recorded_steps(), Numbers({1, 10, 20, 25}));
  set_batches(10);
  train({saver(10)});
  EXPECT_EQ(recorded_steps(), Numbers({26, 35}));
  EXPECT_EQ(history->steps_run, 10);
}

TEST_F(LoopTest, BoundsTheHistory) {
  set_batches(2 * HistorySaverHook::kMaxRecords + 1001);
  train({saver(1)});
  const Numbers steps = recorded_steps();
  EXPECT_LE(steps.size(), HistorySaverHook::kMaxRecords);
  EXPECT_EQ(Numbers(steps.begin(), steps.begin() + 3), Numbers({1, 4, 8}));
  EXPECT_EQ(steps.back(), xs.back());
}

TEST_F(LoopTest, KeepsTheWeightsAndHistoryThroughAnInterrupt) {
  bool ended = false;
  scripted->on_end = [&ended](RunContext&) { ended = true; };
  host.interrupt_at = 5;
  EXPECT_THROW(train({scripted, saver(10)}), FakeHost::Interrupt);
  EXPECT_FALSE(ended);
  EXPECT_EQ(stored("total"), 6);
  EXPECT_EQ(recorded_steps(), Numbers({1, 3}));
}

TEST_F(LoopTest, InterruptsASlowStepBeforeItsUpdates) {
  scripted->before = [this](RunContext& c, RunRequest& request) {
    request.fetches.push_back(c.session().graph()->find("root"));
    if (c.steps_run() == 2) host.interrupt_at = host.time;
  };
  EXPECT_THROW(train({scripted}), FakeHost::Interrupt);
  EXPECT_EQ(stored("global_step"), 2);
}

TEST_F(LoopTest, LooksAtTheClockAfterAStepToSaveEvaluateOrStop) {
  MemoryFileSystem files;
  const CheckpointDirectory directory(files, MemoryFileSystem::kDirectory);
  Integers saved;
  Numbers evaluated;
  CheckpointSaverHook::Options options{"model", {2, 10}, {CheckpointListener()}};
  options.listeners[0].before_save = [&saved](int64_t step) { saved.push_back(step); };
  const auto evaluation =
      std::make_shared<EvaluationHook>(EvaluationHook::Interval{std::nullopt, 3, 8}, [&] {
        evaluated.push_back(stored("global_step"));
        return Metrics();
      });
  set_batches(100);
  EXPECT_EQ(train({evaluation, std::make_shared<StopAfterHook>(25),
                   std::make_shared<CheckpointSaverHook>(directory, StepTimer(std::nullopt, 5.0),
                                                         options)}),
            "time limit");
  EXPECT_EQ(saved, Integers({0, 3, 6, 9, 12, 13}));
  EXPECT_EQ(evaluated, Numbers({2, 6, 10, 13}));
  EXPECT_EQ(directory.prefixes(), Strings({in_model("model-12"), in_model("model-13")}));
  EXPECT_TRUE(bundle_exists(files, in_model("model-6")));
  EXPECT_FALSE(bundle_exists(files, in_model("model-9")));
}

TEST_F(LoopTest, ReportsProgressAndItsTrueEnd) {
  Strings shown;
  set_batches(2);
  train({std::make_shared<ProgressHook>([&shown](int64_t steps, std::optional<double> loss) {
    shown.push_back(text(steps, ":", loss.value_or(-1)));
  })});
  EXPECT_EQ(shown.front(), "1:1");
  EXPECT_EQ(shown.back(), "2:2");
}

}  // namespace
}  // namespace tenterhook
