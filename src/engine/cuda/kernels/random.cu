#include "cuda/kernels/kernels.h"
#include "ops/draws.h"

namespace tenterhook::gpu {
namespace {

template <typename T, typename Draw>
void draw_into(T* out, const KernelArgs& args, KernelBuilder& build, Draw draw) {
  const StreamChoice choice(args.node.attrs);
  const auto* state = args.inputs[0].data<uint64_t>();
  build.elements(args.outputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
    out[i] = static_cast<T>(draw(choice.stream(state), i));
  });
}

template <typename Draw>
void bind_draws(const KernelArgs& args, KernelBuilder& build) {
  const Tensor& out = args.outputs[0];
  const Draw draw(args.node.attrs);
  out.dtype() == DType::kFloat64 ? draw_into(out.data<double>(), args, build, draw)
                                 : draw_into(out.data<float>(), args, build, draw);
}

}  // namespace

void register_random_kernels(KernelFactories& factories) {
  factories["RandomUniform"] = bind_draws<ScaledDraw<Distribution::kUniform>>;
  factories["RandomNormal"] = bind_draws<ScaledDraw<Distribution::kNormal>>;
  factories["TruncatedNormal"] = bind_draws<ScaledDraw<Distribution::kTruncatedNormal>>;
  factories["DropoutMask"] = bind_draws<DropoutDraw>;
}

}  // namespace tenterhook::gpu
