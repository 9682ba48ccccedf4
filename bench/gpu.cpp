// Steps per second of five workloads, on made-up data, for bench/gpu.sh.
// Usage: gpu_bench gpu|cpu WINDOW, the steps between two readings of the clock.

#include <algorithm>
#include <cstdlib>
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
#include "models.h"

namespace tenterhook {
namespace {

constexpr int64_t kRows = 60'000;

class ConsoleHost final : public Host {
 public:
  void log(LogLevel /*level*/, const std::string& message) override {
    std::cerr << message << '\n';
  }
};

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

double steps_per_second(const Benchmark& benchmark, const std::shared_ptr<Device>& device,
                        int64_t window) {
  constexpr int64_t kWindows = 5;
  const RandomStream random(1, 0, 0);
  // Each column starts one place further on in the same numbers.
  std::vector<double> numbers(kRows + benchmark.inputs);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = random.uniform(i);
  ColumnData inputs{DType::kFloat64, {}};
  for (int64_t i = 0; i < benchmark.inputs; ++i) inputs.lanes.push_back(&numbers[i]);
  std::vector<int32_t> classes(kRows);
  for (int64_t i = 0; i < kRows; ++i)
    classes[i] = static_cast<int32_t>(numbers[i] * static_cast<double>(benchmark.classes));

  const BatchLayout layout(
      {{"x", {DType::kFloat32, {benchmark.inputs}}}, {"y", {DType::kInt32, {}}, 1}});
  TableSource source(layout, {inputs, {DType::kInt32, {classes.data()}}}, kRows,
                     {benchmark.batch_size, Batching::kEndless, true});
  const auto graph = make_graph();
  const BatchValues batch = declare_batch(*graph, layout);
  const ModelSpec spec = benchmark.build(*graph, batch.columns[0], batch.columns[1]);

  const auto timer = std::make_shared<FastestWindow>(window);
  const Hooks hooks{
      timer, std::make_shared<HistorySaverHook>(2, std::make_shared<History>()),
      std::make_shared<StopAtStepHook>(kWindows * window, StopAtStepHook::Counting::kFromNow)};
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

void report(const std::string& device_name, int64_t window) {
  const std::shared_ptr<Device> cpu = make_device(std::min(usable_processors(), 8));
  const std::shared_ptr<Device> device = device_name == "gpu" ? make_gpu_device({}, cpu) : cpu;
  for (const Benchmark& benchmark : all_benchmarks()) {
    const double rate = steps_per_second(benchmark, device, window);
    std::cout << benchmark.name << ' ' << device_name << ' ' << rate << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace tenterhook

int main(int count, char** arguments) {
  const std::string device = count == 3 ? arguments[1] : "";
  const int64_t window = count == 3 ? std::strtoll(arguments[2], nullptr, 10) : 0;
  try {
    tenterhook::require((device == "gpu" || device == "cpu") && window > 0,
                        "Usage: gpu_bench gpu|cpu WINDOW");
    tenterhook::report(device, window);
  } catch (const tenterhook::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
