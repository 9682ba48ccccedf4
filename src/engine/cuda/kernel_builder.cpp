#include "cuda/kernel_builder.h"

#include "core/error.h"
#include "graph/op.h"

namespace tenterhook::gpu {
namespace {

struct HostWork {
  Kernel kernel;
  /// Destroyed before the kernel, since releasing them waits for the stream that may yet call it.
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

}  // namespace

KernelBuilder::KernelBuilder(std::shared_ptr<Context> context, const AcceleratorOptions& options,
                             Device& host, const Tensor& gate)
    : context_(std::move(context)),
      options_(options),
      host_(host),
      guard_{context_->fault(), gate.data<uint8_t>()} {}

void* KernelBuilder::keep(std::shared_ptr<void> owned) {
  return owned_.emplace_back(std::move(owned)).get();
}

Kernel KernelBuilder::bind(const std::shared_ptr<LibraryPlan>& plan,
                           const LibraryPlan::Operands& operands) {
  keep(plan);
  return plan->bind(operands, workspace(plan->workspace_bytes()));
}

void KernelBuilder::run_on_host(const KernelArgs& args) {
  if (!options_.allow_soft_placement) {
    fail(ErrorCode::kUnavailable, "`", args.node.name, "` (", args.node.op.name,
         ") works on the text of integers, which only the CPU can do.\nSet `allow_soft_placement = "
         "TRUE`, or give the model the column as it is in the data.");
  }
  set_place(host_.name());
  const auto work = std::make_shared<HostWork>();
  const auto pinned = [this](const Tensor& tensor) {
    return Tensor(tensor.type(), context_->allocate_pinned(tensor.bytes()));
  };
  for (const Tensor& input : args.inputs) work->inputs.push_back(pinned(input));
  for (const Tensor& output : args.outputs) work->outputs.push_back(pinned(output));
  work->kernel = host_.bind({args.node, work->inputs, work->outputs, {}});
  add([context = context_.get(), work, inputs = args.inputs, outputs = args.outputs] {
    Driver& driver = context->driver();
    for (size_t i = 0; i < inputs.size(); ++i) {
      driver.copy(work->inputs[i].raw(), inputs[i].raw(), inputs[i].bytes(),
                  Driver::Direction::kToHost);
    }
    driver.call_on_host(&work->kernel);
    for (size_t i = 0; i < outputs.size(); ++i) {
      driver.copy(outputs[i].raw(), work->outputs[i].raw(), outputs[i].bytes(),
                  Driver::Direction::kToDevice);
    }
  });
}

Kernel KernelBuilder::finish() {
  struct Built {
    std::shared_ptr<Context> context;
    std::vector<std::shared_ptr<void>> owned;
    std::vector<Kernel> launches;
  };
  return
      [built = std::make_shared<Built>(Built{context_, std::move(owned_), std::move(launches_)})] {
        claim_cuda();
        for (const Kernel& launch : built->launches) launch();
      };
}

}  // namespace tenterhook::gpu
