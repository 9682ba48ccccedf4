#include <cmath>

#include "cuda/kernels/fold.h"
#include "cuda/kernels/kernels.h"

namespace tenterhook::gpu {
namespace {

AxisSplit columns_of(const Tensor& x) { return split_at(x.shape(), 0, x.shape().rank() - 1); }

struct TwoSums {
  struct Total {
    double first;
    double second;
  };

  static constexpr Total identity() { return {0, 0}; }
  static constexpr Total combine(Total a, Total b) {
    return {a.first + b.first, a.second + b.second};
  }
};

/// Sums distances from the first row, which keeps the digits of a column that is far from zero.
template <typename T>
struct ColumnMoments : TwoSums {
  const T* x;
  AxisSplit split;
  T* mean;
  T* variance;

  constexpr Total term(int64_t at, int64_t row) const {
    const double distance = static_cast<double>(x[at]) - x[at - row * split.inner];
    return {distance, distance * distance};
  }
  constexpr void finish(int64_t column, Total sums) const {
    const auto rows = static_cast<double>(split.length);
    const double shift = sums.first / rows;
    const double spread = sums.second / rows - shift * shift;
    mean[column] = static_cast<T>((split.length > 0 ? x[column] : 0) + shift);
    variance[column] = static_cast<T>(spread < 0 ? 0 : spread);
  }
};

/// Takes an element of a matrix to `(x - mean) / sqrt(variance + epsilon)`, where the statistics
/// are those of its row or of its column.
template <typename T>
struct Standardizer {
  const T* x;
  const T* mean;
  const T* variance;
  T epsilon;
  int64_t columns;
  bool is_by_row;

  constexpr int64_t line(int64_t at) const { return is_by_row ? at / columns : at % columns; }
  TENTERHOOK_HOST_DEVICE T precision(int64_t at) const {
    return 1 / std::sqrt(variance[line(at)] + epsilon);
  }
  TENTERHOOK_HOST_DEVICE T operator()(int64_t at) const {
    return (x[at] - mean[line(at)]) * precision(at);
  }
};

template <typename T>
struct ParameterGradients : TwoSums {
  Standardizer<T> standard;
  const T* gradient;
  T* of_gamma;
  T* of_beta;

  TENTERHOOK_HOST_DEVICE Total term(int64_t at, int64_t /*row*/) const {
    return {gradient[at] * standard(at), gradient[at]};
  }
  constexpr void finish(int64_t column, Total sums) const {
    of_gamma[column] = static_cast<T>(sums.first);
    of_beta[column] = static_cast<T>(sums.second);
  }
};

template <typename T>
struct Normalization {
  static Standardizer<T> standardizer(const KernelArgs& args, const T* mean, const T* variance,
                                      bool is_by_row) {
    return {args.inputs[0].data<T>(),
            mean,
            variance,
            static_cast<T>(args.node.attrs.number("epsilon")),
            args.inputs[0].shape().back(),
            is_by_row};
  }

  static Standardizer<T> measure_rows(const KernelArgs& args, KernelBuilder& build) {
    const AxisSplit split = columns_of(args.inputs[0]);
    const int64_t columns = split.inner;
    const T* all = args.inputs[0].data<T>();
    T* means = build.scratch<T>(split.length);
    T* variances = build.scratch<T>(split.length);
    build.rows(split.length, columns, [=] TENTERHOOK_HOST_DEVICE(const Team& team, int64_t row) {
      const T* x = all + row * columns;
      const T mean = team.sum<T>(columns, [&](int64_t i) { return x[i]; }) / columns;
      const T squares =
          team.sum<T>(columns, [&](int64_t i) { return (x[i] - mean) * (x[i] - mean); });
      team.once([&] {
        means[row] = mean;
        variances[row] = squares / columns;
      });
    });
    return standardizer(args, means, variances, true);
  }

  static Standardizer<T> measure_columns(const KernelArgs& args, KernelBuilder& build) {
    const AxisSplit split = columns_of(args.inputs[0]);
    T* means = args.outputs[1].data<T>();
    T* variances = args.outputs[2].data<T>();
    fold_lines(build, split,
               ColumnMoments<T>{{}, args.inputs[0].data<T>(), split, means, variances});
    return standardizer(args, means, variances, false);
  }

  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const Standardizer<T> standard =
        args.node.op.name == "LayerNorm" ? measure_rows(args, build) : measure_columns(args, build);
    const T* gamma = args.inputs[1].data<T>();
    const T* beta = args.inputs[2].data<T>();
    T* y = args.outputs[0].data<T>();
    build.elements(args.outputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const int64_t column = i % standard.columns;
      y[i] = standard(i) * gamma[column] + beta[column];
    });
  }

  static void sum_parameter_gradients(const KernelArgs& args, KernelBuilder& build,
                                      const Standardizer<T>& standard) {
    fold_lines(build, columns_of(args.inputs[0]),
               ParameterGradients<T>{{},
                                     standard,
                                     args.inputs[2].data<T>(),
                                     args.outputs[1].data<T>(),
                                     args.outputs[2].data<T>()});
  }
};

template <typename T>
struct BatchNormGradient {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const Standardizer<T> standard = Normalization<T>::standardizer(
        args, args.inputs[3].data<T>(), args.inputs[4].data<T>(), false);
    Normalization<T>::sum_parameter_gradients(args, build, standard);
    const auto rows = static_cast<T>(columns_of(args.inputs[0]).length);
    const T* gamma = args.inputs[1].data<T>();
    const T* gradient = args.inputs[2].data<T>();
    const T* of_gamma = args.outputs[1].data<T>();
    const T* of_beta = args.outputs[2].data<T>();
    T* of_x = args.outputs[0].data<T>();
    build.elements(args.outputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const int64_t column = i % standard.columns;
      const T rest = gradient[i] - (of_beta[column] + standard(i) * of_gamma[column]) / rows;
      of_x[i] = rest * gamma[column] * standard.precision(i);
    });
  }
};

template <typename T>
struct LayerNormGradient {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const Standardizer<T> standard = Normalization<T>::measure_rows(args, build);
    Normalization<T>::sum_parameter_gradients(args, build, standard);
    const int64_t columns = standard.columns;
    const T* gamma = args.inputs[1].data<T>();
    const T* gradient = args.inputs[2].data<T>();
    T* of_x = args.outputs[0].data<T>();
    const auto body = [=] TENTERHOOK_HOST_DEVICE(const Team& team, int64_t row) {
      const int64_t start = row * columns;
      const auto scaled = [&](int64_t i) { return gradient[start + i] * gamma[i]; };
      const T sum = team.sum<T>(columns, scaled);
      const T product =
          team.sum<T>(columns, [&](int64_t i) { return scaled(i) * standard(start + i); });
      team.each(columns, [&](int64_t i) {
        const T rest = scaled(i) - (sum + standard(start + i) * product) / columns;
        of_x[start + i] = rest * standard.precision(start);
      });
    };
    build.rows(args.inputs[0].elements() / columns, columns, body);
  }
};

}  // namespace

void register_normalization_kernels(KernelFactories& factories) {
  factories["BatchNorm"] = factories["LayerNorm"] = for_floats<Normalization>;
  factories["BatchNormGrad"] = for_floats<BatchNormGradient>;
  factories["LayerNormGrad"] = for_floats<LayerNormGradient>;
}

}  // namespace tenterhook::gpu
