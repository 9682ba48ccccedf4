#include "cpu/cpu_device.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "core/memory.h"
#include "cpu/kernels.h"

namespace tenterhook {
namespace {

const KernelFactories& factories() {
  static const KernelFactories all = [] {
    KernelFactories made;
    register_attention_kernels(made);
    register_categorical_kernels(made);
    register_convolution_kernels(made);
    register_ctc_kernels(made);
    register_indexing_kernels(made);
    register_linear_algebra_kernels(made);
    register_logic_kernels(made);
    register_loss_kernels(made);
    register_matmul_kernels(made);
    register_movement_kernels(made);
    register_normalization_kernels(made);
    register_pooling_kernels(made);
    register_random_kernels(made);
    register_ranking_kernels(made);
    register_recurrent_kernels(made);
    register_reduction_kernels(made);
    register_softmax_kernels(made);
    register_update_kernels(made);
    made["ElementwiseChain"] = bind_elementwise_chain;
    return made;
  }();
  return all;
}

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(const Cpu& cpu) : cpu_(cpu) {}

  std::string name() const override { return text("cpu (", cpu_.float32->name, ")"); }

  bool uses_bfloat16() const override { return cpu_.float32->uses_bfloat16; }

  void check_room(int64_t bytes) const override { check_host_room(bytes); }

  std::shared_ptr<std::byte> allocate(int64_t bytes) override { return allocate_host(bytes); }

  void upload(const Tensor& from, const Tensor& to) override {
    std::memmove(to.raw(), from.raw(), to.bytes());
  }

  const Tensor& download(const Tensor& tensor, Tensor& /*staging*/) override { return tensor; }

  Tensor take_from_host(const Tensor& from) override { return from; }

  bool has_kernel(const OpDef& op) const override {
    if (op.kind != OpKind::kElementwise) return factories().has(op.name);
    const char* op_name = op.name.c_str();
    return cpu_.float32->unary(op_name) != nullptr || cpu_.float32->binary(op_name).both != nullptr;
  }

  Kernel bind(const KernelArgs& args) override {
    const OpDef& op = args.node.op;
    if (op.host_kernel) return op.host_kernel(args.node, args.inputs, args.outputs, cpu_.threads);
    if (!has_kernel(op)) fail(ErrorCode::kUnavailable, "The op ", op.name, " has no CPU kernel.");
    const auto is_empty = [](const Tensor& tensor) { return tensor.elements() == 0; };
    if (op.is_pure() && std::all_of(args.outputs.begin(), args.outputs.end(), is_empty)) {
      return [] {};
    }
    Kernel kernel = op.kind == OpKind::kElementwise ? bind_elementwise(args, cpu_)
                                                    : factories().at(op.name)(args, cpu_);
    if (!args.gate) return kernel;
    return [gate = args.gate.data<uint8_t>(), kernel = std::move(kernel)] {
      if (*gate == 0) kernel();
    };
  }

 private:
  Cpu cpu_;
};

}  // namespace

std::shared_ptr<Device> make_cpu_device(const KernelTable& float32_kernels, int threads) {
  require(threads >= 1, "The number of threads must be at least 1, not ", threads, ".");
  return std::make_shared<CpuDevice>(Cpu{&float32_kernels, threads});
}

}  // namespace tenterhook
