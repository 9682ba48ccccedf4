#include <cmath>
#include <limits>
#include <type_traits>

#include "cuda/kernels/fold.h"
#include "cuda/kernels/kernels.h"
#include "ops/ranking.h"

namespace tenterhook::gpu {
namespace {

/// Floats are summed as doubles, and integers without a sign, where overflow is defined.
template <typename T>
using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;

template <typename T>
struct Arithmetic {
  using Total = Wide<T>;

  const T* x;
  T* out;
  bool multiplies;
  Total divisor;

  constexpr Total identity() const { return multiplies ? 1 : 0; }
  constexpr Total term(int64_t at, int64_t /*position*/) const { return static_cast<Total>(x[at]); }
  constexpr Total combine(Total a, Total b) const { return multiplies ? a * b : a + b; }
  constexpr void finish(int64_t line, Total total) const {
    out[line] = static_cast<T>(total / divisor);
  }

  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const std::string& op = args.node.op.name;
    const AxisSplit split = split_at_reduced_axes(args.node);
    const bool divides = op == "Mean" && std::is_floating_point_v<T>;
    fold_lines(
        build, split,
        Arithmetic{args.inputs[0].data<T>(), args.outputs[0].data<T>(), op == "Prod" || op == "All",
                   static_cast<Total>(divides ? split.length : 1)});
  }
};

template <typename T>
struct Ranked {
  T value;
  int64_t position;
};

/// Orders values, largest or smallest first. A NaN comes before any number, as in R, and of equal
/// values the first comes first.
template <typename T>
struct Ranking {
  bool largest;

  TENTERHOOK_HOST_DEVICE bool precedes(const Ranked<T>& a, const Ranked<T>& b) const {
    const bool a_is_nan = std::isnan(static_cast<double>(a.value));
    if (a_is_nan != std::isnan(static_cast<double>(b.value))) return a_is_nan;
    if (a_is_nan || a.value == b.value) return a.position < b.position;
    return (a.value > b.value) == largest;
  }

  TENTERHOOK_HOST_DEVICE Ranked<T> combine(const Ranked<T>& a, const Ranked<T>& b) const {
    return precedes(b, a) ? b : a;
  }

  /// What every element precedes.
  constexpr Ranked<T> identity() const {
    using Limits = std::numeric_limits<T>;
    const T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    const T lowest = Limits::has_infinity ? static_cast<T>(-highest) : Limits::lowest();
    return {largest ? lowest : highest, std::numeric_limits<int64_t>::max()};
  }
};

/// Gives either the values or their positions.
template <typename T>
struct Extremum : Ranking<T> {
  using Total = Ranked<T>;

  const T* x;
  T* values;
  int32_t* positions;

  constexpr Total term(int64_t at, int64_t position) const { return {x[at], position}; }
  constexpr void finish(int64_t line, Total best) const {
    if (values != nullptr) {
      values[line] = best.value;
    } else {
      const bool is_empty = best.position == this->identity().position;
      positions[line] = is_empty ? 0 : static_cast<int32_t>(best.position);
    }
  }

  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const std::string& op = args.node.op.name;
    const bool gives_positions = op == "ArgMax" || op == "ArgMin";
    const Tensor& out = args.outputs[0];
    fold_lines(build, gives_positions ? split_at_axis(args.node) : split_at_reduced_axes(args.node),
               Extremum{{op != "Min" && op != "ArgMin"},
                        args.inputs[0].data<T>(),
                        gives_positions ? nullptr : out.data<T>(),
                        out.data<int32_t>()});
  }
};

// A line is cut into about as many pieces as each has elements, so both passes are short.
template <typename T>
struct CumulativeSum {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const AxisSplit split = split_at_axis(args.node);
    const int64_t lines = split.outer * split.inner;
    const int64_t piece = std::max<int64_t>(32, static_cast<int64_t>(std::sqrt(split.length)));
    const int64_t pieces = divide_up(split.length, piece);
    const bool exclusive = args.node.attrs.flag("exclusive");
    const int64_t step = args.node.attrs.flag("reverse") ? -split.inner : split.inner;
    const int64_t origin = step < 0 ? (split.length - 1) * split.inner : 0;
    const T* x = args.inputs[0].data<T>() + origin;
    T* out = args.outputs[0].data<T>() + origin;
    auto* totals = build.scratch<Wide<T>>(lines * (pieces - 1));
    build.elements(lines * (pieces - 1), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const T* first = x + start_of_line(split, i % lines) + i / lines * piece * step;
      Wide<T> total = 0;
      for (int64_t k = 0; k < piece; ++k) total += static_cast<Wide<T>>(first[k * step]);
      totals[i] = total;
    });
    build.elements(lines * pieces, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      Wide<T> total = 0;
      for (int64_t earlier = i % lines; earlier < i; earlier += lines) total += totals[earlier];
      const int64_t start = start_of_line(split, i % lines);
      const int64_t first = i / lines * piece;
      for (int64_t k = first; k < first + piece && k < split.length; ++k) {
        const Wide<T> before = total;
        total += static_cast<Wide<T>>(x[start + k * step]);
        out[start + k * step] = static_cast<T>(exclusive ? before : total);
      }
    });
  }
};

// Each place takes a pass over the row, for the best of what comes after the place before.
template <typename T>
struct TopK {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const int64_t columns = args.inputs[0].shape().back();
    const int64_t k = args.outputs[0].shape().back();
    const T* x = args.inputs[0].data<T>();
    T* values = args.outputs[0].data<T>();
    auto* positions = args.outputs[1].data<int32_t>();
    build.rows(args.outputs[0].elements() / k, columns,
               [=] TENTERHOOK_HOST_DEVICE(const Team& team, int64_t row) {
                 const Ranking<T> ranking{true};
                 Ranked<T> last = ranking.identity();
                 for (int64_t place = 0; place < k; ++place) {
                   last = team.reduce(
                       columns, ranking.identity(),
                       [&](int64_t i) {
                         const Ranked<T> next{x[row * columns + i], i};
                         const bool is_left = place == 0 || ranking.precedes(last, next);
                         return is_left ? next : ranking.identity();
                       },
                       [&](Ranked<T> a, Ranked<T> b) { return ranking.combine(a, b); });
                   team.once([&] {
                     values[row * k + place] = last.value;
                     positions[row * k + place] = static_cast<int32_t>(last.position);
                   });
                 }
               });
  }
};

template <typename T>
struct TopKGradient {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const int64_t columns = args.outputs[0].shape().back();
    const int64_t k = args.inputs[0].shape().back();
    const T* gradient = args.inputs[0].data<T>();
    const auto* positions = args.inputs[1].data<int32_t>();
    T* out = args.outputs[0].data<T>();
    clear(build, out, args.outputs[0].bytes());
    build.elements(args.inputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      out[i / k * columns + positions[i]] = gradient[i];
    });
  }
};

// Each element goes through all the others, which for one batch is cheaper than a sort.
template <typename T>
struct OrderedSums {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const int64_t count = args.inputs[0].elements();
    const auto relation = static_cast<Relation>(args.node.attrs.integer("relation"));
    const T* values = args.inputs[0].data<T>();
    const auto* keys = args.inputs[1].data<double>();
    T* sums = args.outputs[0].data<T>();
    build.elements(count, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const int64_t end = relation == Relation::kTiedBefore ? i : count;
      double sum = 0;
      for (int64_t j = relation == Relation::kTiedAfter ? i + 1 : 0; j < end; ++j) {
        const bool counts =
            keys[j] == keys[i] ||
            relation == (keys[j] > keys[i] ? Relation::kAtLeast : Relation::kAtMost);
        if (counts) sum += values[j];
      }
      sums[i] = static_cast<T>(sum);
    });
  }
};

}  // namespace

void register_reduction_kernels(KernelFactories& factories) {
  for (const char* name : {"Sum", "Mean", "Prod", "All"}) factories[name] = for_dtypes<Arithmetic>;
  for (const char* name : {"Max", "Min", "Any", "ArgMax", "ArgMin"}) {
    factories[name] = for_dtypes<Extremum>;
  }
  factories["CumSum"] = for_dtypes<CumulativeSum>;
  factories["TopK"] = for_dtypes<TopK>;
  factories["TopKGrad"] = for_floats<TopKGradient>;
  factories["OrderedSums"] = for_floats<OrderedSums>;
}

}  // namespace tenterhook::gpu
