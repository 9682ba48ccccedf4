#include "core/random.h"

#include "cpu/kernels.h"

namespace tenterhook {
namespace {

/// `draw(stream, index)` gives one element.
template <typename Draw>
Kernel bind_draws(const KernelArgs& args, const Cpu& cpu, Draw draw) {
  const Attrs& attrs = args.node.attrs;
  const Tensor& output = args.outputs[0];
  const bool has_seed = attrs.has("seed");
  const auto bind = [&](auto* out) -> Kernel {
    using T = std::remove_pointer_t<decltype(out)>;
    return [=, state = args.inputs[0].data<uint64_t>(), total = output.elements(),
            own_seed = static_cast<uint64_t>(has_seed ? attrs.integer("seed") : 0),
            key = static_cast<uint64_t>(attrs.integer("key")), threads = cpu.threads] {
      const RandomStream stream(has_seed ? own_seed : state[0], key, state[1]);
      parallel_chunks(threads, total, kElementsPerTask, [&](int64_t first, int64_t count) {
        for (int64_t i = first; i < first + count; ++i) out[i] = static_cast<T>(draw(stream, i));
      });
    };
  };
  return output.dtype() == DType::kFloat64 ? bind(output.data<double>())
                                           : bind(output.data<float>());
}

template <auto Distribution>
Kernel bind_distribution(const KernelArgs& args, const Cpu& cpu) {
  const double scale = args.node.attrs.number("scale");
  const double offset = args.node.attrs.number("offset");
  return bind_draws(args, cpu, [=](const RandomStream& stream, int64_t index) {
    return offset + scale * (stream.*Distribution)(index);
  });
}

Kernel bind_dropout_mask(const KernelArgs& args, const Cpu& cpu) {
  const double rate = args.node.attrs.number("rate");
  const std::array<double, 2> outcomes = {0,
                                          1 / (1 - rate)};  // Indexed: a branch would mispredict.
  return bind_draws(args, cpu, [=](const RandomStream& stream, int64_t index) {
    return outcomes[stream.uniform(index) >= rate ? 1 : 0];
  });
}

}  // namespace

void register_random_kernels(KernelFactories& factories) {
  factories["RandomUniform"] = bind_distribution<&RandomStream::uniform>;
  factories["RandomNormal"] = bind_distribution<&RandomStream::normal>;
  factories["TruncatedNormal"] = bind_distribution<&RandomStream::truncated_normal>;
  factories["DropoutMask"] = bind_dropout_mask;
}

}  // namespace tenterhook
