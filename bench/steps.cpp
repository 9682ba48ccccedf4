// Takes some steps of one workload on one made-up batch, for bench/neon.sh to count.
// Usage: steps_bench WORKLOAD STEPS

#include <cstdlib>
#include <iostream>

#include "core/error.h"
#include "core/random.h"
#include "engine.h"
#include "models.h"

namespace tenterhook {
namespace {

void take_steps(const Benchmark& benchmark, int64_t steps) {
  const RandomStream random(1, 0, 0);
  const Tensor rows({DType::kFloat32, {benchmark.batch_size, benchmark.inputs}});
  for (int64_t i = 0; i < rows.elements(); ++i) rows.data<float>()[i] = random.uniform(i);
  const Tensor labels({DType::kInt32, {benchmark.batch_size}});
  for (int64_t i = 0; i < labels.elements(); ++i) {
    labels.data<int32_t>()[i] = static_cast<int32_t>(i % benchmark.classes);
  }
  const auto graph = make_graph();
  const Feeds feeds{{graph->placeholder(rows.type(), "rows"), rows},
                    {graph->placeholder(labels.type(), "labels"), labels}};
  const ModelSpec spec = benchmark.build(*graph, feeds[0].target, feeds[1].target);
  Session session(graph, {make_device(1), nullptr, 1});
  const auto plan = session.prepare({spec.train_op}, 1, feeds);
  for (int64_t step = 0; step < steps; ++step) session.execute(*plan);
}

}  // namespace
}  // namespace tenterhook

int main(int count, char** arguments) {
  try {
    for (const tenterhook::Benchmark& benchmark : tenterhook::all_benchmarks()) {
      if (count != 3 || std::string_view(arguments[1]) != benchmark.name) continue;
      tenterhook::take_steps(benchmark, std::strtoll(arguments[2], nullptr, 10));
      return 0;
    }
    std::cerr << "Usage: steps_bench WORKLOAD STEPS\n";
  } catch (const tenterhook::Error& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
