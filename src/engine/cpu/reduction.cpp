#include <cmath>
#include <functional>
#include <limits>
#include <type_traits>
#include <utility>

#include "cpu/kernels.h"

namespace tenterhook {
namespace {

/// Calls `reduce(first, step)` on each line of the input along the split's middle dimension.
template <typename In, typename Out, typename Reduce>
Kernel bind_lines(const KernelArgs& args, const AxisSplit& split, Reduce reduce) {
  return [=, x = args.inputs[0].data<In>(), out = args.outputs[0].data<Out>()] {
    for (int64_t outer = 0; outer < split.outer; ++outer) {
      for (int64_t inner = 0; inner < split.inner; ++inner) {
        out[outer * split.inner + inner] =
            reduce(x + outer * split.length * split.inner + inner, split.inner);
      }
    }
  };
}

/// Integers are added and multiplied without sign, where overflow is defined.
template <typename Op, int Identity>
struct Arithmetic {
  template <typename T>
  static T start() {
    return Identity;
  }
  template <typename T>
  static T combine(T a, T b) {
    using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    return static_cast<T>(Op()(static_cast<Wide>(a), static_cast<Wide>(b)));
  }
};

/// A NaN wins, as in R.
template <bool Largest>
struct Extremum {
  template <typename T>
  static T start() {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity) return Largest ? -Limits::infinity() : Limits::infinity();
    return Largest ? Limits::lowest() : Limits::max();
  }
  template <typename T>
  static bool beats(T next, T best) {
    return !std::isnan(best) && (std::isnan(next) || (Largest ? next > best : next < best));
  }
  template <typename T>
  static T combine(T best, T next) {
    return beats(next, best) ? next : best;
  }
};

template <typename Fold>
Kernel bind_fold(const KernelArgs& args, const Cpu& /*cpu*/) {
  const AxisSplit split = split_at_reduced_axes(args.node);
  return visit_dtype(args.inputs[0].dtype(), [&](auto zero) {
    using T = decltype(zero);
    return bind_lines<T, T>(args, split, [length = split.length](const T* x, int64_t step) {
      T result = Fold::template start<T>();
      for (int64_t i = 0; i < length; ++i) result = Fold::combine(result, x[i * step]);
      return result;
    });
  });
}

template <bool Largest>
Kernel bind_arg_extremum(const KernelArgs& args, const Cpu& /*cpu*/) {
  const AxisSplit split = split_at_axis(args.node);
  return visit_dtype(args.inputs[0].dtype(), [&](auto zero) {
    using T = decltype(zero);
    return bind_lines<T, int32_t>(args, split, [length = split.length](const T* x, int64_t step) {
      int64_t best = 0;
      for (int64_t i = 1; i < length; ++i) {
        if (Extremum<Largest>::beats(x[i * step], x[best * step])) best = i;
      }
      return static_cast<int32_t>(best);
    });
  });
}

/// Sums the columns of a tall matrix in shares of its rows, whose results are added in order.
Kernel bind_tall_sum(const SumArgs& whole, DType dtype, const Cpu& cpu) {
  constexpr int64_t kShares = 8;
  return [whole, sums = Tensor({dtype, {kShares, whole.columns}}), threads = cpu.threads,
          sum = cpu.table(dtype).sum_each_column, row_bytes = whole.columns * size_of(dtype)] {
    parallel_for(threads, kShares, [&](int64_t share) {
      const int64_t first = whole.rows * share / kShares;
      sum({static_cast<const std::byte*>(whole.x) + first * row_bytes,
           sums.raw() + share * row_bytes, whole.rows * (share + 1) / kShares - first,
           whole.columns, 1});
    });
    sum({sums.raw(), whole.out, kShares, whole.columns, whole.divisor});
  };
}

template <bool Mean>
Kernel bind_sum(const KernelArgs& args, const Cpu& cpu) {
  const DType dtype = args.inputs[0].dtype();
  if (!is_float(dtype)) return bind_fold<Arithmetic<std::plus<>, 0>>(args, cpu);
  const AxisSplit split = split_at_reduced_axes(args.node);
  const double divisor = Mean ? static_cast<double>(split.length) : 1;
  const std::byte* x = args.inputs[0].raw();
  std::byte* out = args.outputs[0].raw();
  if (split.inner == 1) {
    return [sum = cpu.table(dtype).sum_each_row,
            matrix = SumArgs{x, out, split.outer, split.length, divisor}] { sum(matrix); };
  }
  constexpr int64_t kTallRows = 1024;
  if (split.outer == 1 && split.length >= kTallRows &&
      args.inputs[0].elements() > 4 * kElementsPerTask) {
    return bind_tall_sum({x, out, split.length, split.inner, divisor}, dtype, cpu);
  }
  return [=, sum = cpu.table(dtype).sum_each_column, row_bytes = split.inner * size_of(dtype)] {
    for (int64_t outer = 0; outer < split.outer; ++outer) {
      sum({x + outer * split.length * row_bytes, out + outer * row_bytes, split.length, split.inner,
           divisor});
    }
  };
}

Kernel bind_cumulative_sum(const KernelArgs& args, const Cpu& /*cpu*/) {
  const AxisSplit split = split_at_axis(args.node);
  const bool reverse = args.node.attrs.flag("reverse");
  const bool exclusive = args.node.attrs.flag("exclusive");
  return visit_dtype(args.inputs[0].dtype(), [&](auto zero) -> Kernel {
    using T = decltype(zero);
    using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
    return [=, x = args.inputs[0].data<T>(), out = args.outputs[0].data<T>()] {
      for (int64_t line = 0; line < split.outer * split.inner; ++line) {
        const int64_t start = line / split.inner * split.length * split.inner + line % split.inner;
        Total total = 0;
        for (int64_t i = 0; i < split.length; ++i) {
          const int64_t at = start + (reverse ? split.length - 1 - i : i) * split.inner;
          const Total before = std::exchange(total, total + static_cast<Total>(x[at]));
          out[at] = static_cast<T>(exclusive ? before : total);
        }
      }
    };
  });
}

}  // namespace

void register_reduction_kernels(KernelFactories& factories) {
  factories["Sum"] = bind_sum<false>;
  factories["Mean"] = bind_sum<true>;
  factories["Prod"] = bind_fold<Arithmetic<std::multiplies<>, 1>>;
  factories["All"] = bind_fold<Arithmetic<std::multiplies<>, 1>>;
  factories["Any"] = bind_fold<Extremum<true>>;
  factories["Max"] = bind_fold<Extremum<true>>;
  factories["Min"] = bind_fold<Extremum<false>>;
  factories["CumSum"] = bind_cumulative_sum;
  factories["ArgMax"] = bind_arg_extremum<true>;
  factories["ArgMin"] = bind_arg_extremum<false>;
}

}  // namespace tenterhook
