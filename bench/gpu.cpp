// Steps per second of the `mlp` and `cnn` workloads, on made-up images, on the CPU and on the GPU.
// tools/test-gpu.sh builds and runs it.

#include <algorithm>
#include <iomanip>
#include <iostream>

#include "core/error.h"
#include "core/platform.h"
#include "core/random.h"
#include "cuda/gpu.h"
#include "data/table_source.h"
#include "engine.h"
#include "estimator/estimator.h"
#include "hooks/history_saver.h"
#include "hooks/stop_at_step.h"
#include "nn/convolution.h"
#include "nn/losses.h"
#include "nn/optimizer.h"

namespace tenterhook {
namespace {

constexpr int64_t kRows = 60'000;
constexpr int64_t kSide = 28;
constexpr int kClasses = 10;

class ConsoleHost final : public Host {
 public:
  void log(LogLevel /*level*/, const std::string& message) override {
    std::cerr << message << '\n';
  }
};

Value mlp(Graph& graph, const Value& pixels) {
  const Value hidden = dense(graph, pixels, "first", {256, op_transform("Relu")});
  return dense(graph, hidden, "second", {128, op_transform("Relu")});
}

Value cnn(Graph& graph, const Value& pixels) {
  Value x = graph.reshape_rest(pixels, 1, {kSide, kSide, 1});
  const Attrs sliding{
      {"strides", Integers{1, 1}}, {"dilations", Integers{1, 1}}, {"padding", "valid"}};
  const Attrs halving{{"strides", Integers{2, 2}}, {"sizes", Integers{2, 2}}, {"padding", "valid"}};
  for (const int64_t filters : {32, 64}) {
    x = convolution(graph, x, text("conv", filters),
                    {filters, {3, 3}, sliding, op_transform("Relu")});
    x = pooling(graph, x, text("pool", filters), "MaxPool", halving);
  }
  return dense(graph, graph.reshape_rest(x, 1, {1600}), "dense", {128, op_transform("Relu")});
}

/// Keeps the rate of the fastest window of steps. It makes the loop wait once in each.
class FastestWindow final : public Hook {
 public:
  explicit FastestWindow(int64_t steps) : steps_(steps) {}

  Due next_due(RunContext& context) override {
    return Due::after_steps(context.steps_run() + steps_ - 1);
  }
  void after_run(RunContext& context, const RunValues& /*values*/) override {
    const double now = context.host().now();
    if (start_) rate_ = std::max(rate_, static_cast<double>(steps_) / (now - *start_));
    start_ = now;
  }
  double rate() const { return rate_; }

 private:
  int64_t steps_;
  std::optional<double> start_;
  double rate_ = 0;
};

struct Benchmark {
  const char* name;
  Transform features;
  int64_t batch_size;
  int64_t window;
};

double steps_per_second(const Benchmark& benchmark, const std::shared_ptr<Device>& device) {
  constexpr int64_t kWindows = 5;
  const RandomStream random(1, 0, 0);
  // Each pixel's column starts one place further on in the same numbers.
  std::vector<double> numbers(kRows + kSide * kSide);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = random.uniform(i);
  ColumnData pixels{DType::kFloat64, {}};
  for (int64_t i = 0; i < kSide * kSide; ++i) pixels.lanes.push_back(&numbers[i]);
  std::vector<int32_t> classes(kRows);
  for (int64_t i = 0; i < kRows; ++i) classes[i] = static_cast<int32_t>(numbers[i] * kClasses);

  const BatchLayout layout(
      {{"x", {DType::kFloat32, {kSide * kSide}}}, {"y", {DType::kInt32, {}}, 1}});
  TableSource source(layout, {pixels, {DType::kInt32, {classes.data()}}}, kRows,
                     {benchmark.batch_size, Batching::kEndless, true});
  const auto graph = make_graph();
  const BatchValues batch = declare_batch(*graph, layout);
  const Value logits =
      dense(*graph, benchmark.features(*graph, batch.columns[0]), "logits", {kClasses});
  ModelSpec spec;
  spec.loss = graph->mean(graph->op("SparseSoftmaxCrossEntropy", {batch.columns[1], logits}));
  const Optimizer adam{{"adam", {{"beta_1", 0.9}, {"beta_2", 0.999}, {"epsilon", 1e-7}}}, 0.001};
  spec.train_op = minimize(*graph, adam, spec.loss, graph->trainable_variables_of(spec.loss));

  const auto timer = std::make_shared<FastestWindow>(benchmark.window);
  const Hooks hooks{timer, std::make_shared<HistorySaverHook>(2, std::make_shared<History>()),
                    std::make_shared<StopAtStepHook>(kWindows * benchmark.window,
                                                     StopAtStepHook::Counting::kFromNow)};
  ConsoleHost host;
  train({graph,
         spec,
         source,
         batch.blocks,
         hooks,
         {device, std::make_shared<VariableStore>(), 1},
         host});
  return timer->rate();
}

void report() {
  const int threads = std::min(usable_processors(), 8);
  const std::shared_ptr<Device> cpu = make_device(threads);
  const std::shared_ptr<Device> gpu = make_gpu_device({}, cpu);
  std::cout << "Steps per second on the cpu (" << active_isa() << ", " << threads
            << " threads) and the " << gpu->name() << '\n'
            << std::fixed << std::setprecision(1);
  for (const Benchmark& benchmark : {Benchmark{"mlp", mlp, 128, 500}, {"cnn", cnn, 64, 100}}) {
    const double on_cpu = steps_per_second(benchmark, cpu);
    const double on_gpu = steps_per_second(benchmark, gpu);
    std::cout << benchmark.name << ": cpu " << on_cpu << ", gpu " << on_gpu << ", ratio "
              << on_gpu / on_cpu << '\n';
  }
}

}  // namespace
}  // namespace tenterhook

int main() {
  try {
    tenterhook::report();
  } catch (const tenterhook::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
