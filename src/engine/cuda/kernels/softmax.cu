#include <cmath>
#include <limits>

#include "core/strided.h"
#include "cuda/kernels/kernels.h"

namespace tenterhook::gpu {
namespace {

/// What softmax divides by: `exp(peak) * sum`.
template <typename T>
struct Normalizer {
  T peak;
  T sum;

  TENTERHOOK_HOST_DEVICE T probability(T logit) const { return std::exp(logit - peak) / sum; }
  TENTERHOOK_HOST_DEVICE T log_probability(T logit) const { return logit - peak - std::log(sum); }
};

template <typename T, typename Logit>
TENTERHOOK_HOST_DEVICE T peak_of(const Team& team, int64_t columns, const Logit& logit) {
  return team.reduce(columns, -std::numeric_limits<T>::infinity(), logit,
                     [](T a, T b) { return b > a ? b : a; });
}

template <typename T>
TENTERHOOK_HOST_DEVICE Normalizer<T> normalizer_of(const Team& team, const T* x, int64_t columns) {
  const T peak = peak_of<T>(team, columns, [&](int64_t i) { return x[i]; });
  return {peak, team.sum<T>(columns, [&](int64_t i) { return std::exp(x[i] - peak); })};
}

template <typename T>
struct Softmax {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const int64_t columns = args.inputs[0].shape().back();
    const bool gives_logarithm = args.node.op.name == "LogSoftmax";
    const T* logits = args.inputs[0].data<T>();
    T* out = args.outputs[0].data<T>();
    const auto body = [=] TENTERHOOK_HOST_DEVICE(const Team& team, int64_t row) {
      const T* x = logits + row * columns;
      const Normalizer<T> normalizer = normalizer_of(team, x, columns);
      team.each(columns, [&](int64_t i) {
        out[row * columns + i] =
            gives_logarithm ? normalizer.log_probability(x[i]) : normalizer.probability(x[i]);
      });
    };
    build.rows(args.inputs[0].elements() / columns, columns, body);
  }
};

template <typename T>
struct MaskedSoftmax {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const Shape& shape = args.inputs[0].shape();
    const int64_t queries = shape[shape.rank() - 2];
    const int64_t columns = shape.back();
    const StridedRuns<1> mask_rows(shape.slice(0, shape.rank() - 1),
                                   {broadcast_strides(args.inputs.back().shape(), shape.rank())});
    const bool is_causal = args.node.attrs.flag("causal");
    const auto scale = static_cast<T>(args.node.attrs.number("scale"));
    const T* scores = args.inputs[0].data<T>();
    const T* masks = args.inputs.size() > 1 ? args.inputs[1].data<T>() : nullptr;
    T* out = args.outputs[0].data<T>();
    const auto body = [=] TENTERHOOK_HOST_DEVICE(const Team& team, int64_t row) {
      const T hidden = -std::numeric_limits<T>::infinity();
      const T* mask = masks == nullptr ? nullptr : masks + mask_rows.offsets_of_element(row)[0];
      const int64_t visible = is_causal ? row % queries + 1 : columns;
      const auto logit = [&](int64_t i) {
        const bool is_shown = i < visible && (mask == nullptr || mask[i] != 0);
        return is_shown ? scores[row * columns + i] * scale : hidden;
      };
      const T highest = peak_of<T>(team, columns, logit);
      const T peak = highest == hidden ? 0 : highest;
      const T sum = team.sum<T>(columns, [&](int64_t i) { return std::exp(logit(i) - peak); });
      team.each(columns, [&](int64_t i) {
        out[row * columns + i] = sum == 0 || i >= visible ? 0 : std::exp(logit(i) - peak) / sum;
      });
    };
    build.rows(args.inputs[0].elements() / columns, columns, body);
  }
};

template <typename T>
struct SoftmaxGradient {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const int64_t columns = args.inputs[1].shape().back();
    const auto scale = static_cast<T>(args.node.attrs.number("scale"));
    const T* gradients = args.inputs[0].data<T>();
    const T* weights = args.inputs[1].data<T>();
    T* out = args.outputs[0].data<T>();
    const auto body = [=] TENTERHOOK_HOST_DEVICE(const Team& team, int64_t row) {
      const T* gradient = gradients + row * columns;
      const T* y = weights + row * columns;
      const T mean = team.sum<T>(columns, [&](int64_t i) { return gradient[i] * y[i]; });
      team.each(columns,
                [&](int64_t i) { out[row * columns + i] = (gradient[i] - mean) * y[i] * scale; });
    };
    build.rows(args.inputs[1].elements() / columns, columns, body);
  }
};

/// The labels are a class for each row, or a weight for each class.
template <typename T>
struct SoftmaxCrossEntropy {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const Tensor& labels = args.inputs[0];
    const int64_t classes = args.inputs[1].shape().back();
    const int32_t* ids = is_integer(labels.dtype()) ? labels.data<int32_t>() : nullptr;
    const T* weights = labels.data<T>();
    const T* logits = args.inputs[1].data<T>();
    T* losses = args.outputs[0].data<T>();
    T* slopes = args.outputs[1].data<T>();
    if (ids != nullptr) check_each_in_range(build, DataProblem::Kind::kClass, labels, classes - 1);
    const auto body = [=] TENTERHOOK_HOST_DEVICE(const Team& team, int64_t row) {
      const T* x = logits + row * classes;
      const Normalizer<T> normalizer = normalizer_of(team, x, classes);
      const auto weight = [&](int64_t i) {
        return ids == nullptr ? weights[row * classes + i] : static_cast<T>(ids[row] == i);
      };
      // A class that is masked by a logit of -Inf, and has no weight, adds nothing.
      const auto term = [&](int64_t i) {
        return weight(i) == 0 ? T{0} : T{0} - weight(i) * normalizer.log_probability(x[i]);
      };
      const T loss = ids == nullptr ? team.sum<T>(classes, term) : term(ids[row]);
      const T mass = ids == nullptr ? team.sum<T>(classes, weight) : 1;
      team.each(classes, [&](int64_t i) {
        slopes[row * classes + i] = normalizer.probability(x[i]) * mass - weight(i);
        if (i == 0) losses[row] = loss;
      });
    };
    build.rows(args.outputs[0].elements(), classes, body);
  }
};

}  // namespace

void register_softmax_kernels(KernelFactories& factories) {
  factories["Softmax"] = factories["LogSoftmax"] = for_floats<Softmax>;
  factories["MaskedSoftmax"] = for_floats<MaskedSoftmax>;
  factories["SoftmaxGrad"] = for_floats<SoftmaxGradient>;
  factories["SoftmaxCrossEntropy"] = for_floats<SoftmaxCrossEntropy, 1>;
  factories["SparseSoftmaxCrossEntropy"] = for_floats<SoftmaxCrossEntropy, 1>;
}

}  // namespace tenterhook::gpu
