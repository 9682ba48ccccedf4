#include "cuda/kernels/kernels.h"
#include "ops/category_ids.h"

namespace tenterhook::gpu {
namespace {

void bind_look_up(const KernelArgs& args, KernelBuilder& build) {
  const Tensor& x = args.inputs[0];
  if (x.dtype() != DType::kString) return build.run_on_host(args);
  const int32_t* ids = build.table(Vocabulary(args.node.attrs).ids_by_code(x.type().dictionary));
  const auto* codes = x.data<int32_t>();
  auto* out = args.outputs[0].data<int32_t>();
  build.elements(x.elements(),
                 [=] TENTERHOOK_HOST_DEVICE(int64_t i) { out[i] = ids[codes[i] - kPaddingCode]; });
}

void bind_cross(const KernelArgs& args, KernelBuilder& build) {
  std::vector<CrossKey> keys;
  for (const Tensor& input : args.inputs) {
    const std::string& kind = args.node.attrs.strings("kinds")[keys.size()];
    const std::vector<uint64_t> hashes = cross_hashes_by_code(input, kind);
    keys.emplace_back(input, kind, hashes.empty() ? nullptr : build.table(hashes));
  }
  const Crossing crossing(args.node, build.table(keys));
  auto* out = args.outputs[0].data<int32_t>();
  build.elements(args.outputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
    out[i] = crossing.id_at(i / crossing.width, i % crossing.width);
  });
}

template <typename T>
struct Bucketize {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const float* boundaries = build.table(boundaries_of(args.node));
    const int64_t count = args.node.attrs.tensor("boundaries").elements();
    const int64_t width = args.inputs[0].shape()[1];
    const T* x = args.inputs[0].data<T>();
    auto* out = args.outputs[0].data<int32_t>();
    build.elements(args.outputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const int64_t bucket = bucket_of(static_cast<float>(x[i]), boundaries, count);
      out[i] = static_cast<int32_t>(i % width * (count + 1) + bucket);
    });
  }
};

void bind_count_ids(const KernelArgs& args, KernelBuilder& build) {
  const auto* ids = args.inputs[0].data<int32_t>();
  const float* weights = args.inputs.size() > 1 ? args.inputs[1].data<float>() : nullptr;
  const int64_t width = args.inputs[0].shape()[1];
  const int64_t depth = args.outputs[0].shape()[1];
  auto* out = args.outputs[0].data<float>();
  build.elements(args.outputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
    const int64_t first = i / depth * width;
    const int64_t id = i % depth;
    float total = 0;
    for (int64_t k = first; k < first + width; ++k) {
      if (ids[k] == id) total += weights == nullptr ? 1 : weights[k];
    }
    out[i] = total;
  });
}

}  // namespace

void register_categorical_kernels(KernelFactories& factories) {
  factories["LookUp"] = bind_look_up;
  factories["Cross"] = bind_cross;
  factories["Bucketize"] = for_floats<Bucketize>;
  factories["CountIds"] = bind_count_ids;
}

}  // namespace tenterhook::gpu
