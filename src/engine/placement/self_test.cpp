#include "placement/self_test.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/error.h"
#include "placement/probe.h"

namespace tenterhook {
namespace {

// Enough for a plan to be launched kernel by kernel, recorded, and replayed.
constexpr int kRuns = 4;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

double tolerance_of(DType dtype) { return dtype == DType::kFloat64 ? 1e-10 : 1e-4; }

double difference(const Tensor& got, const Tensor& want) {
  if (!want || got.is_identical_to(want)) return 0;
  if (!is_float(want.dtype())) return kInfinity;
  double scale = 1;
  double largest = 0;
  for (int64_t i = 0; i < want.elements(); ++i) {
    const double a = got.at(i);
    const double b = want.at(i);
    if (std::isfinite(a) && std::isfinite(b)) {
      scale = std::max(scale, std::abs(b));
      largest = std::max(largest, std::abs(a - b));
    } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
      return kInfinity;
    }
  }
  return largest / scale;
}

std::string refusal_of(Session& session, const Values& fetches, const Feeds& feeds) {
  try {
    session.run(fetches, feeds);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kBadData) throw;
    return error.what();
  }
  return "";
}

double run_probe(const Probe& probe, const std::shared_ptr<ProbeGraph>& graph,
                 const Values& fetches, const std::shared_ptr<Device>& cpu,
                 const std::shared_ptr<Device>& gpu) {
  Session expected(graph, {cpu, nullptr, 1});
  Session tested(graph, {gpu, nullptr, 1});
  const Feeds& feeds = graph->feeds();
  if (probe.has_bad_data) {
    const std::string refusal = refusal_of(tested, fetches, feeds);
    return !refusal.empty() && refusal == refusal_of(expected, fetches, feeds) ? 0 : kInfinity;
  }
  double largest = 0;
  for (int run = 0; run < kRuns; ++run) {
    const std::vector<Tensor> want = expected.run(fetches, feeds);
    const std::vector<Tensor> got = tested.run(fetches, feeds);
    for (size_t i = 0; i < want.size(); ++i) {
      largest = std::max(largest, difference(got[i], want[i]));
    }
  }
  return largest;
}

bool has_library_call(const Values& fetches) {
  const std::vector<const Node*> nodes = dependencies(fetches);
  return std::any_of(nodes.begin(), nodes.end(), [](const Node* node) {
    const std::string& op = node->op.name;
    return op == "MatMul" || op == "BatchMatMul" || op == "Conv" || op == "Recurrent";
  });
}

/// The two kernels that the training loop has for itself.
double run_loop_kernels(Accelerator& gpu) {
  const Tensor table = Tensor::from_values(DType::kFloat32, {3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  const Tensor records = gpu.copy_from_host(table.view({DType::kBool, {3, 12}}));
  const Tensor rows = gpu.copy_from_host(Tensor::from_values(DType::kInt32, {2}, {2, 0}));
  const Tensor batch = gpu.make_tensor({DType::kFloat32, {2, 2}});
  const Tensor log = gpu.copy_from_host(Tensor::filled({DType::kFloat64, {3}}, 0));
  const Kernel gather = gpu.bind_record_gather(records, 4, rows, batch);
  const Kernel append = gpu.bind_log({batch.view({DType::kFloat32, {}})}, {}, log);
  gpu.time({gather, append, append});
  return std::max(
      difference(gpu.copy_to_host(batch),
                 Tensor::from_values(DType::kFloat32, {2, 2}, {8, 9, 2, 3})),
      difference(gpu.copy_to_host(log), Tensor::from_values(DType::kFloat64, {3}, {2, 8, 8})));
}

CheckResult attempt(const std::string& name, DType dtype, bool uses_libraries,
                    const std::function<double()>& compare) {
  CheckResult result{name, dtype, uses_libraries, kInfinity, tolerance_of(dtype), ""};
  try {
    result.difference = compare();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kResourceExhausted) throw;
    result.error = error.what();
  }
  return result;
}

}  // namespace

std::vector<CheckResult> self_test(const OpRegistry& ops, const std::shared_ptr<Device>& cpu,
                                   const GpuFactory& make_gpu, int index, TestDepth depth,
                                   Host& host) {
  AcceleratorOptions options;
  options.index = index;
  const std::shared_ptr<Device> gpu = make_gpu(options, cpu);
  options.use_libraries = false;
  const std::shared_ptr<Device> gpu_alone = make_gpu(options, cpu);

  std::vector<CheckResult> results;
  for (const Probe& probe : all_probes()) {
    for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
      host.check_interrupt();
      const auto graph = std::make_shared<ProbeGraph>(ops, dtype);
      const Values fetches = probe.build(*graph);
      const auto check_on = [&](const std::shared_ptr<Device>& device) {
        results.push_back(attempt(probe.name, dtype, device == gpu,
                                  [&] { return run_probe(probe, graph, fetches, cpu, device); }));
      };
      check_on(gpu);
      if (depth == TestDepth::kQuick) break;
      if (has_library_call(fetches)) check_on(gpu_alone);
    }
  }
  results.push_back(attempt("batches and history", DType::kFloat32, true,
                            [&gpu] { return run_loop_kernels(*gpu->accelerator()); }));
  return results;
}

}  // namespace tenterhook
