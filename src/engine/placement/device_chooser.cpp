#include "placement/device_chooser.h"

#include "core/error.h"

namespace tenterhook {
namespace {

double elements_of(const Shape& shape, int64_t batch_rows) {
  double elements = 1;
  for (const int64_t size : shape) {
    elements *= static_cast<double>(size == kUnknown ? batch_rows : size);
  }
  return elements;
}

double multiply_adds_of(const Node& node, int64_t batch_rows) {
  const std::string& op = node.op.name;
  const auto size = [batch_rows](const Shape& shape) { return elements_of(shape, batch_rows); };
  if (op == "MatMul" || op == "BatchMatMul") {
    return size(node.input(0).shape()) * size({node.types[0].shape.back()});
  }
  if (op == "Conv" || op == "ConvInputGrad" || op == "ConvKernelGrad") {
    const Shape& kernel = node.input(1).shape();
    const Shape& y = op == "Conv" ? node.types[0].shape : node.input(2).shape();
    return size(y) * size(kernel.slice(0, kernel.rank() - 1));
  }
  // The products of queries and keys are counted where the graph has the scores.
  if (op == "Attention") return size(node.types[0].shape) * size({node.input(1).shape()[1]});
  if (op == "Recurrent") return size(node.input(0).shape()) * size({node.input(1).shape()[0]});
  return 0;
}

}  // namespace

// Estimates, not measurements: about a millisecond of one core for a step, and a few seconds in
// all.
bool Workload::is_worth_a_gpu() const {
  constexpr double kLeastInAStep = 5e7;
  constexpr double kLeastInAll = 2e11;
  return multiply_adds >= kLeastInAStep && (!steps || multiply_adds * *steps >= kLeastInAll);
}

double count_multiply_adds(const Graph& graph, int64_t batch_rows) {
  double total = 0;
  for (const NodePtr& node : graph.nodes()) total += multiply_adds_of(*node, batch_rows);
  return total;
}

bool DeviceChooser::has_gpus() const {
  try {
    return !find_gpus_().empty();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnavailable) throw;
    return false;
  }
}

bool DeviceChooser::passes_test(int index, const std::shared_ptr<Device>& cpu, Host& host,
                                const char* consequence) {
  constexpr size_t kMostNamed = 3;
  if (failed_checks_.count(index) == 0) {
    Strings failed;
    for (const CheckResult& check :
         self_test(ops_, cpu, make_gpu_, index, TestDepth::kQuick, host)) {
      if (!check.passed() && failed.size() < kMostNamed) failed.push_back(check.name);
    }
    failed_checks_[index] = failed;
  }
  const Strings& failed = failed_checks_.at(index);
  if (failed.empty()) return true;
  host.log(LogLevel::kWarning,
           text("The GPU failed its self-test, at `", join(failed, "`, `"), "`, so ", consequence,
                ". See `gpu_self_test(device = \"gpu:", index, "\")`."));
  return false;
}

std::shared_ptr<Device> DeviceChooser::choose(DeviceChoice choice,
                                              const AcceleratorOptions& options,
                                              const Workload& work,
                                              const std::shared_ptr<Device>& cpu, Host& host) {
  if (choice == DeviceChoice::kGpu) {
    passes_test(options.index, cpu, host, "its results may be wrong");
    return make_gpu_(options, cpu);
  }
  if (choice == DeviceChoice::kCpu || !work.is_worth_a_gpu() || !has_gpus()) return cpu;
  std::string reason;
  try {
    return passes_test(options.index, cpu, host, "the CPU is used") ? make_gpu_(options, cpu) : cpu;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kResourceExhausted) {
      reason = "It has no memory to spare.";
    } else if (error.code() == ErrorCode::kUnavailable) {
      reason = error.what();
    } else {
      throw;
    }
  }
  host.log(LogLevel::kInfo,
           text("The CPU is used in place of `gpu:", options.index, "`. ", reason));
  return cpu;
}

}  // namespace tenterhook
