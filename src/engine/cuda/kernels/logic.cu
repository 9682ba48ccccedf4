#include <cmath>

#include "core/convert.h"
#include "core/strided.h"
#include "cuda/kernels/kernels.h"

namespace tenterhook::gpu {
namespace {

enum class Test { kEqual, kNotEqual, kLess, kLessEqual, kAnd, kOr, kNot, kIsFinite, kIsNan };

const std::map<std::string, Test>& tests() {
  static const std::map<std::string, Test> all = {
      {"Equal", Test::kEqual},         {"NotEqual", Test::kNotEqual}, {"Less", Test::kLess},
      {"LessEqual", Test::kLessEqual}, {"LogicalAnd", Test::kAnd},    {"LogicalOr", Test::kOr},
      {"LogicalNot", Test::kNot},      {"IsFinite", Test::kIsFinite}, {"IsNan", Test::kIsNan}};
  return all;
}

template <typename T>
TENTERHOOK_HOST_DEVICE bool passes(Test test, T a, T b) {
  switch (test) {
    case Test::kEqual:
      return a == b;
    case Test::kNotEqual:
      return a != b;
    case Test::kLess:
      return a < b;
    case Test::kLessEqual:
      return a <= b;
    case Test::kAnd:
      return a != 0 && b != 0;
    case Test::kOr:
      return a != 0 || b != 0;
    case Test::kNot:
      return a == 0;
    case Test::kIsFinite:
      return std::isfinite(static_cast<double>(a));
    default:
      return std::isnan(static_cast<double>(a));
  }
}

/// A test of one input reads it on both sides.
template <typename T>
struct Testing {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const Shape& shape = args.outputs[0].shape();
    const StridedRuns<2> runs(shape, {broadcast_strides(args.inputs[0].shape(), shape.rank()),
                                      broadcast_strides(args.inputs.back().shape(), shape.rank())});
    const Test test = tests().at(args.node.op.name);
    const T* a = args.inputs[0].data<T>();
    const T* b = args.inputs.back().data<T>();
    auto* out = args.outputs[0].data<uint8_t>();
    build.elements(shape.elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const auto at = runs.offsets_of_element(i);
      out[i] = passes(test, a[at[0]], b[at[1]]) ? 1 : 0;
    });
  }
};

template <typename From>
struct Cast {
  template <typename To>
  static void bind_to(const KernelArgs& args, KernelBuilder& build) {
    const From* x = args.inputs[0].data<From>();
    To* out = args.outputs[0].data<To>();
    build.elements(args.outputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      out[i] = std::is_same_v<To, uint8_t> ? static_cast<To>(x[i] != 0) : convert<To>(x[i]);
    });
  }

  static void bind(const KernelArgs& args, KernelBuilder& build) {
    visit_dtype(args.outputs[0].dtype(), [&](auto zero) { bind_to<decltype(zero)>(args, build); });
  }
};

template <typename T>
struct Where {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const int64_t total = args.outputs[0].elements();
    std::array<int64_t, 3> steps{};
    for (size_t i = 0; i < steps.size(); ++i) steps[i] = args.inputs[i].elements() == total ? 1 : 0;
    const auto* condition = args.inputs[0].data<uint8_t>();
    const T* yes = args.inputs[1].data<T>();
    const T* no = args.inputs[2].data<T>();
    T* out = args.outputs[0].data<T>();
    build.elements(total, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      out[i] = condition[i * steps[0]] != 0 ? yes[i * steps[1]] : no[i * steps[2]];
    });
  }
};

}  // namespace

void register_logic_kernels(KernelFactories& factories) {
  for (const auto& entry : tests()) factories[entry.first] = for_dtypes<Testing>;
  factories["Cast"] = for_dtypes<Cast>;
  factories["Where"] = for_dtypes<Where, 1>;
}

}  // namespace tenterhook::gpu
