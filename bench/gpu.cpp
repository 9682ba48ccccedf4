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
#include "nn/attention.h"
#include "nn/convolution.h"
#include "nn/normalization.h"
#include "nn/optimizer.h"
#include "nn/recurrent.h"

namespace tenterhook {
namespace {

constexpr int64_t kRows = 60'000;
constexpr int64_t kSide = 28;
constexpr int64_t kPixels = kSide * kSide;

class ConsoleHost final : public Host {
 public:
  void log(LogLevel /*level*/, const std::string& message) override {
    std::cerr << message << '\n';
  }
};

Value tabular(Graph& graph, const Value& numbers) {
  const Value hidden = dense(graph, numbers, "first", {64, op_transform("Relu")});
  return dense(graph, hidden, "second", {32, op_transform("Relu")});
}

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

Value gru(Graph& graph, const Value& pixels) {
  RecurrentOptions options{"gru", 128};
  options.recurrent_kernel = options.kernel;
  return recurrent(graph, graph.reshape_rest(pixels, 1, {kSide, kSide}), {}, {}, "gru", options)[0];
}

Value attention(Graph& graph, const Value& pixels) {
  constexpr int64_t kWidth = 64;
  const Value position = add_weight(graph, "position", {DType::kFloat32, {kSide, kWidth}},
                                    {glorot_uniform_initializer()});
  const Value rows = graph.reshape_rest(pixels, 1, {kSide, kSide});
  Value x = graph.add(dense(graph, rows, "input", {kWidth}), position);
  const Value attended = multi_head_attention(graph, {x, x, x}, "attention", {4, 16, 16})[0];
  x = layer_normalization(graph, graph.add(x, attended), "norm0", {});
  const Value wide = dense(graph, x, "widen", {128, op_transform("Relu")});
  x = layer_normalization(graph, graph.add(x, dense(graph, wide, "narrow", {kWidth})), "norm1", {});
  return graph.reduce("Mean", x, {1});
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
  int64_t inputs;
  int64_t classes;
  int64_t batch_size;
};

Value classification_loss(Graph& graph, const Value& features, const Value& labels,
                          int64_t classes) {
  if (classes > 2) {
    const Value logits = dense(graph, features, "logits", {classes});
    return graph.mean(graph.op("SparseSoftmaxCrossEntropy", {labels, logits}));
  }
  const Value targets = graph.cast(graph.expand_dims(labels, 1), DType::kFloat32);
  return graph.mean(
      graph.op("SigmoidCrossEntropy", {targets, dense(graph, features, "logits", {1})}));
}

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
  ModelSpec spec;
  spec.loss = classification_loss(*graph, benchmark.features(*graph, batch.columns[0]),
                                  batch.columns[1], benchmark.classes);
  const Optimizer adam{{"adam", {{"beta_1", 0.9}, {"beta_2", 0.999}, {"epsilon", 1e-7}}}, 0.001};
  spec.train_op = minimize(*graph, adam, spec.loss, graph->trainable_variables_of(spec.loss));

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
  for (const Benchmark& benchmark : {Benchmark{"tabular", tabular, 30, 2, 64},
                                     {"mlp", mlp, kPixels, 10, 128},
                                     {"cnn", cnn, kPixels, 10, 64},
                                     {"gru", gru, kPixels, 10, 64},
                                     {"attention", attention, kPixels, 10, 64}}) {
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
