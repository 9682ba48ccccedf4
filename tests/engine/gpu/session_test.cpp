#include <sys/wait.h>
#include <unistd.h>

#include "gpu/gpu_fixture.h"
#include "nn/optimizer.h"
#include "placement/probe.h"

namespace tenterhook {
namespace {

using GpuSession = OnGpu;

TEST_F(GpuSession, SharesItsVariablesWithOneOnTheCpu) {
  const auto graph = make_graph();
  const Value w = graph->variable("w", graph->constant(floats({2}, {1, 2})), VariableRole::kState);
  const Value doubling = graph->op("AssignAdd", {w, w});
  const auto store = std::make_shared<VariableStore>();
  Session on_cpu(graph, {make_device(1), store});
  {
    Session on_gpu(graph, {gpu(), store});
    on_gpu.run({doubling});
    on_cpu.run({doubling});
    EXPECT_EQ(on_gpu.read(w).values(), Numbers({4, 8}));
    on_gpu.run({doubling});
  }
  EXPECT_EQ(gpu_bytes_in_use(), 0);
  EXPECT_EQ(on_cpu.read(w).values(), Numbers({8, 16}));
}

TEST_F(GpuSession, WritesToItsOwnCopyOfAVariableThatItMayNotChange) {
  const auto graph = make_graph();
  const Value w = graph->variable("w", graph->constant(floats({2}, {1, 2})), VariableRole::kState);
  const Value doubling = graph->op("AssignAdd", {w, w});
  const Value sum = graph->sum(w);
  SessionOptions options{gpu(), std::make_shared<VariableStore>()};
  Session owner(graph, options);
  options.may_change_variables = false;
  Session reader(graph, options);
  owner.run({doubling});
  EXPECT_EQ(reader.run({sum})[0].at(0), 6);
  reader.run({doubling});
  EXPECT_EQ(reader.run({sum})[0].at(0), 12);
  EXPECT_EQ(owner.read(w).values(), Numbers({2, 4}));
  owner.assign(w, floats({2}, {5, 5}));
  reader.refresh_own_copies();
  EXPECT_EQ(reader.run({sum})[0].at(0), 10);
}

TEST_F(GpuSession, KeepsFtrlWeightsAtAnotherRate) {
  for (const bool is_sparse : {false, true}) {
    const auto graph = make_graph();
    const TensorType type{DType::kFloat32, {1, 3}};
    const Value w = graph->variable("w", graph->fill(type, 0), VariableRole::kTrainable);
    const Value slope = graph->variable("slope", graph->fill(type, 3), VariableRole::kState);
    const Value ids = is_sparse ? graph->fill({DType::kInt32, {1}}, 0) : Value();
    const Recipe method{"ftrl",
                        {{"learning_rate_power", -0.5}, {"initial_accumulator_value", 16.0}}};
    const Value step = apply_gradients(*graph, {method, 1}, {w}, {Gradient(slope, ids)});
    Session session(graph, {gpu(), nullptr});
    session.run({step});
    session.assign(slope, Tensor::filled(type, 0));
    for (const double rate : {0.01, 0.0, 5.0}) {
      session.assign(graph->find("learning_rate"), Tensor::scalar(DType::kFloat32, rate));
      EXPECT_NEAR(session.run({step, w})[1].at(2), -0.6, 1e-6);
    }
  }
}

TEST_F(GpuSession, UploadsMoreThanItsPinnedBuffersHold) {
  const auto graph = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat64);
  const Value x = graph->reals({1'700'001});
  const Tensor returned = Session(graph, {gpu(), nullptr}).run({x}, graph->feeds())[0];
  EXPECT_TRUE(returned.is_identical_to(graph->feeds()[0].value));
}

TEST_F(GpuSession, KeepsToItsMemoryLimit) {
  AcceleratorOptions options;
  options.memory_limit = 1'000'000;
  const auto graph = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
  const Value row = graph->reals({1, 1000});
  const Value square = graph->add(row, graph->reals({1000, 1}));
  Session session(graph, {gpu(options), nullptr});
  EXPECT_ERROR(kResourceExhausted, "`memory_limit` is 1 MB", session.run({square}, graph->feeds()));
  EXPECT_NO_THROW(session.run({graph->sum(row)}, graph->feeds()));
}

TEST_F(GpuSession, GivesTheSizesWhenMemoryRunsOut) {
  EXPECT_ERROR(kResourceExhausted, "Can't allocate 5000 GB on the GPU",
               gpu()->allocate(5'000'000'000'000));
}

TEST_F(GpuSession, LeavesTheTextOfIntegersToTheHostOnlyIfItMay) {
  const auto graph = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
  const Value ids = graph->op(
      "LookUp", {graph->integers({5, 1}, 0, 9)},
      {{"vocabulary", Tensor::from_strings({})}, {"hash_buckets", 5}, {"default_id", -1}});
  const Value counts = graph->op("CountIds", {ids}, {{"depth", 5}});
  Strings lines;
  SessionOptions logging{gpu(), nullptr};
  logging.log_placements = [&lines](const Strings& placements) { lines = placements; };
  Session(graph, logging).run({counts}, graph->feeds());
  ASSERT_EQ(lines.size(), 2);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "cpu", lines[0]);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "gpu", lines[1]);

  AcceleratorOptions strict;
  strict.allow_soft_placement = false;
  EXPECT_ERROR(kUnavailable, "allow_soft_placement",
               Session(graph, {gpu(strict), nullptr}).run({counts}, graph->feeds()));
}

TEST_F(GpuSession, TimesEachKernel) {
  const auto graph = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
  const Value y =
      graph->op("Softmax", {graph->matmul(graph->reals({64, 9}), graph->reals({9, 7}))});
  Session session(graph, {gpu(), nullptr});
  FakeHost host;
  Trace trace;
  session.execute(*session.prepare({y}, 1, graph->feeds()), &host, &trace);
  ASSERT_EQ(trace.size(), 2);
  EXPECT_GT(trace[0].seconds, 0);
  EXPECT_NEAR(trace[1].start, trace[0].seconds, 1e-9);
}

TEST_F(GpuSession, IsRefusedInAForkedChild) {
  const auto graph = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
  const Value y = graph->sum(graph->reals({9}));
  std::optional<Session> session(std::in_place, graph, SessionOptions{gpu(), nullptr});
  const double sum = session->run({y}, graph->feeds())[0].at(0);
  const auto is_refused = [](const std::function<void()>& use) {
    return error_message(ErrorCode::kUnavailable, use).find("forked") != std::string::npos;
  };
  const pid_t child = fork();
  if (child == 0) {
    const bool all_refused = is_refused([&] { session->run({y}, graph->feeds()); }) &&
                             is_refused([] { gpu(); }) && is_refused(find_gpus);
    session.reset();
    _exit(all_refused ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(session->run({y}, graph->feeds())[0].at(0), sum);
}

}  // namespace
}  // namespace tenterhook
