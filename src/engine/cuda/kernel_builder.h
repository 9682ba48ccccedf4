#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cuda/launch.h"
#include "runtime/accelerator.h"

namespace tenterhook::gpu {

/// Finds the first item that has a problem, so that the message is the one that the CPU gives.
template <typename Inspect>
struct FirstProblem {
  Inspect inspect;
  int64_t count;
  Fault* fault;
  int64_t table_name;

  TENTERHOOK_HOST_DEVICE void operator()(const Team& team, int64_t /*row*/) const {
    const int64_t first = team.reduce(
        count, count, [&](int64_t i) { return inspect(i) ? i : count; },
        [](int64_t a, int64_t b) { return a < b ? a : b; });
    if (first < count) team.once([&] { *fault = {inspect(first), table_name}; });
  }
};

/// Collects the launches that make up one node's kernel, in order, and owns the memory they need.
/// A body is copied to the GPU as it is, so it holds only numbers and pointers to device memory.
class KernelBuilder {
 public:
  /// `gate` may be empty.
  KernelBuilder(std::shared_ptr<Context> context, const AcceleratorOptions& options, Device& host,
                const Tensor& gate);

  Context& context() const { return *context_; }
  const AcceleratorOptions& options() const { return options_; }

  /// See launch.h. With no elements or no rows, they add nothing.
  template <typename Body>
  void elements(int64_t count, const Body& body) {
    if (count == 0) return;
    add([context = context_.get(), guard = guard_, count, body] {
      launch_elements(context->driver(), guard, count, body);
    });
  }

  template <typename Body>
  void rows(int64_t count, int64_t length, const Body& body) {
    if (count == 0) return;
    add([context = context_.get(), guard = guard_, count, length, body] {
      launch_rows(context->driver(), guard, count, length, body);
    });
  }

  /// Halts the GPU's kernels if `inspect(i)` gives a problem for any `i` below `count`.
  template <typename Inspect>
  void check(int64_t count, const Inspect& inspect, const std::string& table_name = {}) {
    rows(count > 0 ? 1 : 0, count,
         FirstProblem<Inspect>{inspect, count, context_->fault(), context_->number_of(table_name)});
  }

  /// Gives the kernel that makes a library's call. It is for add().
  Kernel bind(const std::shared_ptr<LibraryPlan>& plan, const LibraryPlan::Operands& operands);
  void add(Kernel launch) { launches_.push_back(std::move(launch)); }

  /// Runs the host's kernel for a pure node, on copies, as a part of the stream.
  void run_on_host(const KernelArgs& args);

  /// Uninitialised device memory.
  template <typename T>
  T* scratch(int64_t count) {
    return static_cast<T*>(keep(context_->allocate(count * int64_t{sizeof(T)}, limit())));
  }
  void* workspace(int64_t bytes) { return keep(context_->workspace(bytes, limit())); }

  /// A copy on the device.
  template <typename T>
  const T* table(const std::vector<T>& values) {
    const auto count = static_cast<int64_t>(values.size());
    T* copy = scratch<T>(count);
    context_->upload(copy, values.data(), count * int64_t{sizeof(T)});
    return copy;
  }

  /// Says, for the log of placements, what does the work.
  void set_place(std::string place) { place_ = std::move(place); }
  const std::string& place() const { return place_; }

  Kernel finish();

 private:
  std::optional<int64_t> limit() const { return options_.memory_limit; }
  void* keep(std::shared_ptr<void> owned);

  std::shared_ptr<Context> context_;
  AcceleratorOptions options_;
  Device& host_;
  Guard guard_;
  std::vector<Kernel> launches_;
  std::vector<std::shared_ptr<void>> owned_;
  std::string place_ = "gpu";
};

}  // namespace tenterhook::gpu
