#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/host.h"
#include "graph/op.h"
#include "runtime/collective.h"

namespace tenterhook {

struct KernelTiming {
  std::string node;
  std::string op;
  double start;  ///< Seconds after the first kernel started.
  double seconds;
};
using Trace = std::vector<KernelTiming>;

/// What a plan is compiled from.
struct PlanRequest {
  Values fetches;
  /// How many leading fetches are the step itself. The rest observe it and don't change its
  /// kernels.
  size_t step_fetches = 0;
  /// Values that are not computed but read, on every run, from these tensors on the device.
  std::unordered_map<Value, Tensor, ValueHash> inputs;
  /// Gives the device memory of a Variable or RandomState node.
  std::function<Tensor(const Node& source)> state;
  /// If not null, receives a line for each kernel that says where it runs.
  Strings* placements = nullptr;
  /// Needed only if the graph is replicated.
  Collective* collective = nullptr;
  /// If not null, can interrupt a loop in the graph. It must outlive the plan.
  Host* host = nullptr;
};

/// A set of fetches, compiled for concrete shapes into a flat list of bound kernels over one arena.
/// All pure kernels run before any update, so a kernel that throws leaves every variable as it was.
/// Those that need no other replica come first, so a replica fails before the others can go on.
class Plan {
 public:
  Plan(const PlanRequest& request, const OpRegistry& registry, std::shared_ptr<Device> device);

  /// Does not allocate. On an accelerator it only starts the work.
  void run();
  /// Like run(), but lets `host` interrupt between the pure kernels that need no other replica. For
  /// slow steps.
  void run_interruptibly(Host& host);
  /// Like run(), but times each kernel: on the host's clock, or an accelerator's own.
  Trace run_traced(Host& host);

  /// The value of a fetch on the host, valid until the next run; empty for an operation. A variable
  /// shows its value after the run, and everything else is computed from the values before it.
  const Tensor& result(size_t fetch) {
    return replay_ && results_[fetch] ? download(fetch) : results_[fetch];
  }
  const std::vector<Tensor>& results_on_device() const { return results_; }

  bool has_updates() const { return pure_kernels_ < kernels_.size(); }
  bool is_random() const { return is_random_; }
  /// The op of each kernel, in running order.
  const std::vector<std::string>& kernel_names() const { return kernel_names_; }
  int64_t arena_bytes() const { return arena_bytes_; }

 private:
  void run_from(size_t first_kernel);
  std::vector<double> run_timed(Host& host);
  const Tensor& download(size_t fetch);

  std::shared_ptr<Device> device_;
  std::vector<Kernel> kernels_;
  std::vector<std::string> kernel_names_;
  std::vector<std::string> node_names_;
  size_t pure_kernels_ = 0;
  size_t lone_kernels_ = 0;
  std::vector<Tensor> memory_;
  std::vector<Tensor> results_;
  int64_t arena_bytes_ = 0;
  bool is_random_ = false;

  // Only on an accelerator.
  Kernel replay_;
  struct Download {
    Tensor staging;
    int64_t run = -1;
  };
  std::vector<Download> downloads_;
  int64_t runs_ = 0;
};

}  // namespace tenterhook
