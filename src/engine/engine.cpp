#include "engine.h"

#include <cstdlib>

#include "core/error.h"
#include "cpu/cpu_device.h"
#include "cpu/isa.h"
#include "cuda/gpu.h"
#include "ops/ops.h"

namespace tenterhook {
namespace {

const KernelTable& active_kernels() {
  const char* cap = std::getenv("TENTERHOOK_ISA");
  return best_kernels(cap == nullptr ? "" : cap);
}

const KernelTable* active_bfloat16_kernels() {
  const char* emulates = std::getenv("TENTERHOOK_EMULATE_BFLOAT16");
  const std::string_view answer = emulates == nullptr || *emulates == 0 ? "false" : emulates;
  require(answer == "true" || answer == "false",
          R"(`TENTERHOOK_EMULATE_BFLOAT16` must be "true" or "false", not ")", answer, "\".");
  return answer == "true" ? &emulated_bfloat16_kernels() : bfloat16_kernels(active_kernels());
}

}  // namespace

const OpRegistry& standard_ops() {
  static const OpRegistry registry = [] {
    OpRegistry ops;
    register_activation_ops(ops);
    register_arithmetic_ops(ops);
    register_attention_ops(ops);
    register_categorical_ops(ops);
    register_collective_ops(ops);
    register_control_flow_ops(ops);
    register_convolution_ops(ops);
    register_ctc_ops(ops);
    register_dimension_ops(ops);
    register_extension_ops(ops);
    register_indexing_ops(ops);
    register_linear_algebra_ops(ops);
    register_logic_ops(ops);
    register_loss_ops(ops);
    register_matmul_ops(ops);
    register_normalization_ops(ops);
    register_pooling_ops(ops);
    register_random_ops(ops);
    register_ranking_ops(ops);
    register_recurrent_ops(ops);
    register_reduction_ops(ops);
    register_shape_ops(ops);
    register_slicing_ops(ops);
    register_state_ops(ops);
    return ops;
  }();
  return registry;
}

std::shared_ptr<Graph> make_graph() { return std::make_shared<Graph>(standard_ops()); }

std::string active_isa() { return active_kernels().name; }

std::shared_ptr<Device> make_device(int threads, bool allow_bfloat16) {
  const KernelTable* rounding = allow_bfloat16 ? active_bfloat16_kernels() : nullptr;
  return make_cpu_device(rounding != nullptr ? *rounding : active_kernels(), threads);
}

std::shared_ptr<Device> choose_device(const DeviceSettings& settings, const Workload& work,
                                      Host& host) {
  static DeviceChooser chooser(standard_ops(), make_gpu_device, find_gpus);
  // The self-test compares a GPU with this CPU, so it must not round.
  const std::shared_ptr<Device> chosen = chooser.choose(settings.choice, settings.accelerator, work,
                                                        make_device(settings.threads), host);
  return chosen->accelerator() != nullptr
             ? chosen
             : make_device(settings.threads, settings.accelerator.allow_bfloat16);
}

std::vector<CheckResult> test_gpu(int index, TestDepth depth, Host& host) {
  return self_test(standard_ops(), make_device(1), make_gpu_device, index, depth, host);
}

}  // namespace tenterhook
