#include <limits>

#include "cuda/kernels/kernels.h"
#include "cuda/kernels/maths.h"
#include "cuda/kernels/window_map.h"

// A gradient is gathered by each input element from the windows that read it, so none is written
// twice.

namespace tenterhook::gpu {
namespace {

WindowMap map_of(const KernelArgs& args, const Tensor& x) {
  return WindowMap(Window(x.shape(), args.node.attrs.integers("sizes"), args.node.attrs));
}

TENTERHOOK_INLINE float maximum(float a, float b) { return float32::maximum(a, b); }
TENTERHOOK_INLINE double maximum(double a, double b) { return float64::maximum(a, b); }

template <typename T>
struct Pooling {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const WindowMap map = map_of(args, args.inputs[0]);
    const bool averages = args.node.op.name == "AveragePool";
    const int64_t channels = args.inputs[0].shape().back();
    const T* x = args.inputs[0].data<T>();
    T* y = args.outputs[0].data<T>();
    build.elements(args.outputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const int64_t channel = i % channels;
      T result = averages ? 0 : -std::numeric_limits<T>::infinity();
      map.each_tap(i / channels, [&](int64_t, int64_t pixel) {
        const T value = x[pixel * channels + channel];
        result = averages ? result + value : maximum(result, value);
      });
      y[i] = averages ? result / static_cast<T>(map.count_taps(i / channels)) : result;
    });
  }
};

template <typename T>
struct MaxPoolGradient {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const WindowMap map = map_of(args, args.inputs[1]);
    const int64_t channels = args.inputs[1].shape().back();
    const T* gradient = args.inputs[0].data<T>();
    const T* x = args.inputs[1].data<T>();
    const T* y = args.inputs[2].data<T>();
    T* out = args.outputs[0].data<T>();
    build.elements(args.outputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      const int64_t channel = i % channels;
      const int64_t own_pixel = i / channels;
      T sum = 0;
      map.each_reader(own_pixel, [&](int64_t, int64_t window) {
        const int64_t at = window * channels + channel;
        if (x[i] != y[at] || gradient[at] == 0) return;
        map.find_tap(window, [&](int64_t, int64_t pixel) {
          if (pixel == own_pixel) sum += gradient[at];
          return x[pixel * channels + channel] == y[at];
        });
      });
      out[i] = sum;
    });
  }
};

template <typename T>
struct AveragePoolGradient {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const WindowMap map = map_of(args, args.inputs[1]);
    const int64_t channels = args.inputs[1].shape().back();
    const T* gradient = args.inputs[0].data<T>();
    T* out = args.outputs[0].data<T>();
    build.elements(args.outputs[0].elements(), [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      T sum = 0;
      map.each_reader(i / channels, [&](int64_t, int64_t window) {
        sum += gradient[window * channels + i % channels] / static_cast<T>(map.count_taps(window));
      });
      out[i] = sum;
    });
  }
};

}  // namespace

void register_pooling_kernels(KernelFactories& factories) {
  factories["MaxPool"] = factories["AveragePool"] = for_floats<Pooling>;
  factories["MaxPoolGrad"] = for_floats<MaxPoolGradient>;
  factories["AveragePoolGrad"] = for_floats<AveragePoolGradient>;
}

}  // namespace tenterhook::gpu
