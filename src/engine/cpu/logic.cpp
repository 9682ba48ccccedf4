#include <cmath>
#include <functional>
#include <type_traits>

#include "core/convert.h"
#include "cpu/kernels.h"
#include "cpu/scalar_spans.h"

namespace tenterhook {
namespace {

template <typename Comparison>
Kernel bind_comparison(const KernelArgs& args, const Cpu& cpu) {
  const BinarySpans spans = visit_dtype(args.inputs[0].dtype(), [](auto zero) {
    return scalar_binary_spans<decltype(zero), uint8_t, Comparison>();
  });
  return bind_binary(spans, args, cpu);
}

template <typename Connective>
Kernel bind_connective(const KernelArgs& args, const Cpu& cpu) {
  return bind_binary(scalar_binary_spans<uint8_t, uint8_t, Connective>(), args, cpu);
}

struct IsFinite {
  bool operator()(double x) const { return std::isfinite(x); }
};

struct IsNan {
  bool operator()(double x) const { return std::isnan(x); }
};

struct IsZero {
  bool operator()(double x) const { return x == 0; }
};

template <typename Predicate>
Kernel bind_predicate(const KernelArgs& args, const Cpu& cpu) {
  const UnarySpan span = visit_dtype(args.inputs[0].dtype(), [](auto zero) -> UnarySpan {
    return [](const void* x, void* out, int64_t count) {
      for (int64_t i = 0; i < count; ++i) {
        const auto value = static_cast<double>(static_cast<const decltype(zero)*>(x)[i]);
        static_cast<uint8_t*>(out)[i] = Predicate()(value) ? 1 : 0;
      }
    };
  });
  return bind_unary(span, args, cpu);
}

template <typename To>
struct ConvertTo {
  template <typename From>
  To operator()(From x) const {
    if constexpr (std::is_same_v<To, uint8_t>) {
      return x != 0 ? 1 : 0;
    } else {
      return convert<To>(x);
    }
  }
};

Kernel bind_cast(const KernelArgs& args, const Cpu& cpu) {
  const UnarySpan span = visit_dtype(args.inputs[0].dtype(), [&args](auto from) {
    using From = decltype(from);
    return visit_dtype(args.outputs[0].dtype(), [](auto to) -> UnarySpan {
      return &scalar_unary_span<From, decltype(to), ConvertTo<decltype(to)>>;
    });
  });
  return bind_unary(span, args, cpu);
}

Kernel bind_where(const KernelArgs& args, const Cpu& /*cpu*/) {
  const int64_t total = args.outputs[0].elements();
  std::array<int64_t, 3> steps{};
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = args.inputs[i].elements() == total ? 1 : 0;
  return visit_dtype(args.outputs[0].dtype(), [&](auto zero) -> Kernel {
    using T = decltype(zero);
    return [=, condition = args.inputs[0].data<uint8_t>(), yes = args.inputs[1].data<T>(),
            no = args.inputs[2].data<T>(), out = args.outputs[0].data<T>()] {
      for (int64_t i = 0; i < total; ++i) {
        out[i] = *(condition[i * steps[0]] != 0 ? yes + i * steps[1] : no + i * steps[2]);
      }
    };
  });
}

}  // namespace

void register_logic_kernels(KernelFactories& factories) {
  factories["Equal"] = bind_comparison<std::equal_to<>>;
  factories["NotEqual"] = bind_comparison<std::not_equal_to<>>;
  factories["Less"] = bind_comparison<std::less<>>;
  factories["LessEqual"] = bind_comparison<std::less_equal<>>;
  factories["LogicalAnd"] = bind_connective<std::bit_and<>>;
  factories["LogicalOr"] = bind_connective<std::bit_or<>>;
  factories["LogicalNot"] = bind_predicate<IsZero>;
  factories["IsFinite"] = bind_predicate<IsFinite>;
  factories["IsNan"] = bind_predicate<IsNan>;
  factories["Cast"] = bind_cast;
  factories["Where"] = bind_where;
}

}  // namespace tenterhook
