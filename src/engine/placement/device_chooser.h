#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "graph/graph.h"
#include "placement/self_test.h"

namespace tenterhook {

enum class DeviceChoice { kAuto, kCpu, kGpu };

/// How much a session will have to compute.
struct Workload {
  /// In the products and convolutions of one step.
  double multiply_adds = 0;
  /// Empty if that is not to count.
  std::optional<double> steps = std::nullopt;

  /// Whether a GPU would save more than it costs to start, and to launch each step on.
  bool is_worth_a_gpu() const;
};

/// For all the graph's nodes, with `batch_rows` for each unknown dimension.
double count_multiply_adds(const Graph& graph, int64_t batch_rows);

/// Decides where each session runs. It gives each GPU the quick self-test before its first use.
class DeviceChooser {
 public:
  /// `find_gpus` throws an unavailable error if the machine has none that this process could use.
  DeviceChooser(const OpRegistry& ops, GpuFactory make_gpu, std::function<Strings()> find_gpus)
      : ops_(ops), make_gpu_(std::move(make_gpu)), find_gpus_(std::move(find_gpus)) {}

  /// kAuto takes the GPU only if the work is worth it and the GPU has passed, and says why it
  /// passes over one that is there. kGpu throws if the GPU can't be had, and only warns if it has
  /// failed.
  std::shared_ptr<Device> choose(DeviceChoice choice, const AcceleratorOptions& options,
                                 const Workload& work, const std::shared_ptr<Device>& cpu,
                                 Host& host);

 private:
  bool has_gpus() const;
  bool passes_test(int index, const std::shared_ptr<Device>& cpu, Host& host,
                   const char* consequence);

  const OpRegistry& ops_;
  GpuFactory make_gpu_;
  std::function<Strings()> find_gpus_;
  /// By the index of each GPU that has been tested.
  std::map<int, Strings> failed_checks_;
};

}  // namespace tenterhook
