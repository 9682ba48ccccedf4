#include <gtest/gtest.h>

#include <numeric>

#include "core/random.h"
#include "data/table_source.h"
#include "hooks/checkpoint_saver.h"
#include "hooks/stop_at_step.h"
#include "monitor/eager_monitor.h"
#include "monitor/graph_monitor.h"
#include "support/allocation_counter.h"
#include "support/memory_file_system.h"
#include "support/scripted_hook.h"
#include "support/support.h"

namespace tenterhook {
namespace {

class MonitorTest : public testing::Test {
 protected:
  MonitorTest() { std::iota(xs.begin(), xs.end(), 1); }

  std::shared_ptr<TableSource> source(Batching batching, int64_t rows = 20) const {
    return std::make_shared<TableSource>(
        layout, std::vector<ColumnData>{{DType::kFloat64, {xs.data()}}}, rows, batching);
  }

  std::shared_ptr<Iterator> iterator(uint64_t seed) {
    return std::make_shared<Iterator>(layout, source({2, 2, true}), seed, host);
  }

  /// Depends on the order of the batches.
  static Value fold(Graph& graph, const Value& total, const Value& x) {
    return graph.op("Assign", {total, graph.add(graph.mul(total, 0.5), graph.sum(x))});
  }

  static Value make_total(Graph& graph) {
    return graph.variable("total", graph.scalar(DType::kFloat32, 0), VariableRole::kState);
  }

  void restore(Monitor& monitor) {
    std::optional<Checkpoint> checkpoint = directory.restore(host);
    if (!checkpoint) return;
    const RunMemory memory = unpack_checkpoint(checkpoint->tensors);
    monitor.restore(checkpoint->tensors, memory, checkpoint->prefix, host);
  }

  Hooks saving_hooks(int64_t steps) const {
    CheckpointSaverHook::Options options;
    options.model_may_grow = true;
    return {std::make_shared<StopAtStepHook>(steps, StopAtStepHook::Counting::kFromNow),
            std::make_shared<CheckpointSaverHook>(directory, StepTimer(3, std::nullopt), options)};
  }

  // Each of these two builds everything anew, as a new process would, and gives the total.

  double run_graph(uint64_t seed, int64_t steps) {
    const auto graph = make_graph();
    const auto read = std::make_shared<BatchRead>(*graph, iterator(seed));
    const Value total = make_total(*graph);
    const Value step = fold(*graph, total, read->columns()[0]);
    GraphMonitor monitor(std::make_shared<Session>(graph, SessionOptions{make_device(1), nullptr}),
                         {read});
    restore(monitor);
    monitor.open({step}, {}, saving_hooks(steps), host)->run();
    return monitor.session().read(total).at(0);
  }

  double run_eager(uint64_t seed, int64_t steps) {
    const auto eager = make_eager_graph();
    const auto batches = iterator(seed);
    const Value total = make_total(*eager);
    EagerMonitor monitor(eager, 0);
    monitor.set_body([&]() -> std::optional<std::map<std::string, Value>> {
      monitor.follow(batches, host);
      if (!batches->source().has_next()) return std::nullopt;
      fold(*eager, total, next_columns(*eager, *batches)[0]);
      return std::map<std::string, Value>();
    });
    restore(monitor);
    monitor.open({}, monitor.graph().find("loss"), saving_hooks(steps), host)->run();
    return eager->read(total).at(0);
  }

  Numbers xs = Numbers(20);
  BatchLayout layout{{{"x", {DType::kFloat32, {}}}}};
  FakeHost host;
  MemoryFileSystem files;
  CheckpointDirectory directory{files, MemoryFileSystem::kDirectory};
};

TEST_F(MonitorTest, EitherKindTakesUpTheOthersCheckpointAndPlaceInTheInput) {
  run_graph(1, 7);
  run_eager(2, 5);
  const double in_three_parts = run_graph(3, 100);
  EXPECT_EQ(directory.latest_step(), 20);

  const auto batches = iterator(1);
  float expected = 0;
  while (batches->next() > 0) {
    const Tensor& block = batches->source().blocks()[0];
    expected = expected * 0.5F + static_cast<float>(block.at(0) + block.at(1));
  }
  EXPECT_EQ(in_three_parts, expected);
}

TEST_F(MonitorTest, ASteadyStepOfAGraphAllocatesNothing) {
  const auto graph = make_graph();
  const auto read = std::make_shared<BatchRead>(*graph, iterator(1));
  const Value step = fold(*graph, make_total(*graph), read->columns()[0]);
  GraphMonitor monitor(std::make_shared<Session>(graph, SessionOptions{make_device(1), nullptr}),
                       {read});
  std::vector<int64_t> counts;
  counts.reserve(100);
  monitor.open({step}, {}, {}, host)->run([&](const RunValues&, int64_t) {
    counts.push_back(heap_allocations());
  });
  ASSERT_EQ(counts.size(), 20U);
  EXPECT_EQ(counts.front(), counts.back());
}

TEST_F(MonitorTest, SkippingEqualsReadingWhenEpochsAreKeptApart) {
  const RandomStream random(1, 0, 0);
  for (uint64_t trial = 0; trial < 600; trial += 3) {
    const int64_t rows = 1 + random.below(trial, 20);
    const Batching batching{1 + random.below(trial + 1, 25), 3, true, true};
    const auto read = source(batching, rows);
    const auto skipped = source(batching, rows);
    read->start(host, 5, 0);
    skipped->start(host, 5, 0);
    const int64_t count = random.below(trial + 2, 30);
    for (int64_t i = 0; i < count; ++i) read->next();
    skipped->skip(count);
    ASSERT_EQ(skipped->epoch(), read->epoch());
    ASSERT_EQ(skipped->ends_epoch(), read->ends_epoch());
    const bool has_next = skipped->has_next();
    const int64_t taken = read->next();
    ASSERT_EQ(skipped->next(), taken);
    ASSERT_EQ(has_next, taken > 0);
    for (int64_t i = 0; i < taken; ++i)
      ASSERT_EQ(skipped->blocks()[0].at(i), read->blocks()[0].at(i));
  }
}

}  // namespace
}  // namespace tenterhook
