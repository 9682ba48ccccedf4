#include "cuda/gpu_device.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "cuda/kernels/kernels.h"

namespace tenterhook::gpu {
namespace {

const KernelFactories& factories() {
  static const KernelFactories all = [] {
    KernelFactories made;
    register_categorical_kernels(made);
    register_convolution_kernels(made);
    register_ctc_kernels(made);
    register_elementwise_kernels(made);
    register_indexing_kernels(made);
    register_linear_algebra_kernels(made);
    register_logic_kernels(made);
    register_matmul_kernels(made);
    register_movement_kernels(made);
    register_normalization_kernels(made);
    register_pooling_kernels(made);
    register_random_kernels(made);
    register_recurrent_kernels(made);
    register_reduction_kernels(made);
    register_softmax_kernels(made);
    register_update_kernels(made);
    return made;
  }();
  return all;
}

/// Launches its kernels one by one at first, which loads their code, and then as one CUDA graph.
class Replay {
 public:
  Replay(std::shared_ptr<Context> context, std::vector<Kernel> kernels)
      : context_(std::move(context)), kernels_(std::move(kernels)) {}

  void run() {
    constexpr int64_t kRunsBeforeCapture = 2;
    Driver& driver = context_->driver();
    if (runs_++ == kRunsBeforeCapture && !kernels_.empty()) {
      graph_ = driver.capture([this] { launch_each(); });
    }
    graph_ ? graph_() : launch_each();
  }

 private:
  void launch_each() const {
    for (const Kernel& kernel : kernels_) kernel();
  }

  std::shared_ptr<Context> context_;
  std::vector<Kernel> kernels_;
  Kernel graph_;
  int64_t runs_ = 0;
};

class GpuDevice final : public Accelerator {
 public:
  GpuDevice(std::shared_ptr<Context> context, const AcceleratorOptions& options,
            std::shared_ptr<Device> host)
      : context_(std::move(context)), options_(options), host_(std::move(host)) {
    claim_cuda();
    options_.allow_bfloat16 = options.allow_bfloat16 && context_->driver().has_bfloat16();
    if (!options.allow_growth) context_->reserve(options.memory_limit);
  }

  std::string name() const override { return text("gpu (", context_->driver().name(), ")"); }

  bool uses_bfloat16() const override { return options_.allow_bfloat16; }

  int64_t available_bytes() const override {
    return context_->available_bytes(options_.memory_limit);
  }
  void check_room(int64_t bytes) const override {
    context_->check_room(bytes, options_.memory_limit);
  }
  std::shared_ptr<std::byte> allocate(int64_t bytes) override {
    return context_->allocate(bytes, options_.memory_limit);
  }

  void upload(const Tensor& from, const Tensor& to) override {
    context_->upload(checked(to), from.raw(), to.bytes());
  }

  const Tensor& download(const Tensor& tensor, Tensor& staging) override {
    if (!staging || !(staging.type() == tensor.type())) staging = Tensor(tensor.type());
    context_->download(staging.raw(), checked(tensor), tensor.bytes());
    return staging;
  }

  void copy_within(const Tensor& from, const Tensor& to) override {
    if (to.bytes() == 0) return;
    KernelBuilder build = builder({});
    copy(build, checked(to), checked(from), to.bytes());
    build.finish()();
  }

  void wait() override { context_->wait(); }

  bool has_kernel(const OpDef& op) const override { return factories().has(op.name); }

  Kernel bind(const KernelArgs& args) override {
    const OpDef& op = args.node.op;
    if (!has_kernel(op)) fail(ErrorCode::kUnavailable, "The op ", op.name, " has no GPU kernel.");
    for (const Tensor& input : args.inputs) checked(input);
    KernelBuilder build = builder(args.gate);
    const auto is_empty = [](const Tensor& tensor) { return tensor.elements() == 0; };
    if (!op.is_pure() || !std::all_of(args.outputs.begin(), args.outputs.end(), is_empty)) {
      factories().at(op.name)(args, build);
    }
    if (args.placement != nullptr) *args.placement = build.place();
    return build.finish();
  }

  Kernel replayable(std::vector<Kernel> kernels) override {
    return [replay = std::make_shared<Replay>(context_, std::move(kernels))] { replay->run(); };
  }

  std::vector<double> time(const std::vector<Kernel>& kernels) override {
    std::vector<std::unique_ptr<Event>> events(kernels.size() + 1);
    for (auto& event : events) event = context_->driver().make_event();
    events[0]->record();
    for (size_t i = 0; i < kernels.size(); ++i) {
      kernels[i]();
      events[i + 1]->record();
    }
    events.back()->wait();
    std::vector<double> times;
    times.reserve(events.size());
    for (const auto& event : events) times.push_back(event->seconds_since(*events[0]));
    return times;
  }

  Kernel bind_record_gather(const Tensor& records, int64_t offset, const Tensor& row_numbers,
                            const Tensor& out) override {
    KernelBuilder build = builder({});
    gather_rows(build, checked(out), checked(records) + offset, Ids(row_numbers),
                {1, 0, records.shape()[1], out.shape()[1] * size_of(out.dtype())});
    return build.finish();
  }

  Kernel bind_log(const std::vector<Tensor>& scalars, const Tensor& gate,
                  const Tensor& log) override {
    KernelBuilder build = builder(gate);
    append_to_log(build, scalars, log.data<double>());
    return build.finish();
  }

 private:
  KernelBuilder builder(const Tensor& gate) const { return {context_, options_, *host_, gate}; }

  // A stray address would end all use of the GPU in this process.
  std::byte* checked(const Tensor& tensor) const {
    require(context_->holds(tensor.raw(), tensor.bytes()), "A tensor that is ", tensor.type(),
            " is not in the GPU's memory.");
    return tensor.raw();
  }

  std::shared_ptr<Context> context_;
  AcceleratorOptions options_;
  std::shared_ptr<Device> host_;
};

}  // namespace

std::shared_ptr<Accelerator> make_device_on(std::shared_ptr<Context> context,
                                            const AcceleratorOptions& options,
                                            std::shared_ptr<Device> host) {
  return std::make_shared<GpuDevice>(std::move(context), options, std::move(host));
}

}  // namespace tenterhook::gpu
