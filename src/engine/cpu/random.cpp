#include "cpu/kernels.h"
#include "ops/draws.h"

namespace tenterhook {
namespace {

template <typename Draw>
Kernel bind_draws(const KernelArgs& args, const Cpu& cpu) {
  const Tensor& output = args.outputs[0];
  return visit_float(output.dtype(), [&](auto zero) -> Kernel {
    using T = decltype(zero);
    return [choice = StreamChoice(args.node.attrs), draw = Draw(args.node.attrs),
            state = args.inputs[0].data<uint64_t>(), out = output.data<T>(),
            total = output.elements(), threads = cpu.threads] {
      const RandomStream stream = choice.stream(state);
      parallel_chunks(threads, total, kElementsPerTask, [&](int64_t first, int64_t count) {
        for (int64_t i = first; i < first + count; ++i) out[i] = static_cast<T>(draw(stream, i));
      });
    };
  });
}

}  // namespace

void register_random_kernels(KernelFactories& factories) {
  factories["RandomUniform"] = bind_draws<ScaledDraw<Distribution::kUniform>>;
  factories["RandomNormal"] = bind_draws<ScaledDraw<Distribution::kNormal>>;
  factories["TruncatedNormal"] = bind_draws<ScaledDraw<Distribution::kTruncatedNormal>>;
  factories["DropoutMask"] = bind_draws<DropoutDraw>;
}

}  // namespace tenterhook
