#include "cuda/kernels/kernels.h"
#include "cuda/kernels/window_map.h"

namespace tenterhook::gpu {
namespace {

using Output = Convolution::Output;

/// A node's three tensors, of which `output` is written and may be a gradient.
template <typename T>
struct ConvOperands {
  ConvOperands(const KernelArgs& args, Output written)
      : output(written),
        window(convolution_window(args.inputs[0].shape(), args.inputs[1].shape(), args.node.attrs)),
        filters(args.inputs[1].shape().back()),
        x((output == Output::kX ? args.outputs[0] : args.inputs[0]).template data<T>()),
        kernel((output == Output::kFilters ? args.outputs[0] : args.inputs[1]).template data<T>()),
        y((output == Output::kY ? args.outputs[0] : args.inputs[2]).template data<T>()) {}

  constexpr int64_t depth() const { return window.taps() * window.channels; }
  constexpr int64_t pixels() const { return window.batch * window.output_pixels(); }

  Output output;
  Window window;
  int64_t filters;
  T* x;
  T* kernel;
  T* y;
};

/// Copies images between two windows that differ in how much of the padding their input holds.
/// What `from` lacks becomes zeros.
template <typename T>
void copy_repadded(KernelBuilder& build, T* to, Window to_window, const T* from,
                   Window from_window) {
  const int64_t channels = to_window.channels;
  const int64_t count = to_window.batch * to_window.input_pixels() * channels;
  build.elements(count, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
    int64_t rest = i / channels;
    int64_t source = i % channels;
    int64_t stride = channels;
    bool is_inside = true;
    for (int axis = kWindowAxes - 1; axis >= 0; --axis) {
      const WindowAxis& own = to_window.axes[axis];
      const WindowAxis& other = from_window.axes[axis];
      const int64_t position = rest % own.input + own.before - other.before;
      is_inside = is_inside && position >= 0 && position < other.input;
      source += position * stride;
      stride *= other.input;
      rest /= own.input;
    }
    to[i] = is_inside ? from[source + rest * stride] : T{0};
  });
}

/// Returns false if cuDNN can't.
template <typename T>
bool convolve_by_library(KernelBuilder& build, DType dtype, const ConvOperands<T>& conv) {
  if (!build.options().use_libraries || conv.pixels() == 0) return false;
  const Window even = with_even_padding(conv.window);
  const bool is_repadded = even.input_pixels() != conv.window.input_pixels();
  T* by_filter = build.scratch<T>(conv.depth() * conv.filters);
  // The padded copy will be a buffer of its own, as aligned as a null pointer is.
  Convolution call = describe_convolution(dtype, conv.output, even, conv.filters,
                                          {is_repadded ? nullptr : conv.x, by_filter, conv.y});
  // For float32 tensors, TF32 is the only way to the tensor cores that keeps the range.
  call.allows_tf32 = build.options().allow_tf32 || build.options().allow_bfloat16;
  const std::shared_ptr<LibraryPlan> plan = build.context().plan(call);
  if (!plan) return false;
  T* x = is_repadded ? build.scratch<T>(even.batch * even.input_pixels() * even.channels) : conv.x;
  if (conv.output != Output::kFilters) {
    transpose(build, by_filter, conv.kernel, {dtype, {conv.depth(), conv.filters}}, {1, 0});
  }
  if (is_repadded && conv.output != Output::kX) copy_repadded(build, x, even, conv.x, conv.window);
  const LibraryPlan::Operands operands{x, by_filter, conv.y, nullptr};
  build.add(build.bind(plan, operands));
  if (is_repadded && conv.output == Output::kX) copy_repadded(build, conv.x, conv.window, x, even);
  if (conv.output == Output::kFilters) {
    transpose(build, conv.kernel, by_filter, {dtype, {conv.filters, conv.depth()}}, {1, 0});
  }
  return true;
}

// These are plain sums, for the calls that cuDNN refuses.
template <typename T>
struct DirectConv {
  static void forward(KernelBuilder& build, ConvOperands<T> conv, WindowMap map) {
    const int64_t channels = conv.window.channels;
    build.elements(conv.pixels() * conv.filters, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      T sum = 0;
      map.each_tap(i / conv.filters, [&](int64_t tap, int64_t pixel) {
        const T* weights = conv.kernel + tap * channels * conv.filters + i % conv.filters;
        for (int64_t c = 0; c < channels; ++c) {
          sum += conv.x[pixel * channels + c] * weights[c * conv.filters];
        }
      });
      conv.y[i] = sum;
    });
  }

  static void input_gradient(KernelBuilder& build, ConvOperands<T> conv, WindowMap map) {
    const int64_t channels = conv.window.channels;
    const int64_t total = conv.window.batch * conv.window.input_pixels() * channels;
    build.elements(total, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
      T sum = 0;
      map.each_reader(i / channels, [&](int64_t tap, int64_t pixel) {
        const T* weights = conv.kernel + (tap * channels + i % channels) * conv.filters;
        for (int64_t f = 0; f < conv.filters; ++f) {
          sum += conv.y[pixel * conv.filters + f] * weights[f];
        }
      });
      conv.x[i] = sum;
    });
  }

  static void kernel_gradient(KernelBuilder& build, ConvOperands<T> conv, WindowMap map) {
    const int64_t channels = conv.window.channels;
    const auto body = [=] TENTERHOOK_HOST_DEVICE(const Team& team, int64_t i) {
      const int64_t filter = i % conv.filters;
      const int64_t channel = i / conv.filters % channels;
      const int64_t tap = i / conv.filters / channels;
      const T sum = team.sum<T>(conv.pixels(), [&](int64_t output) {
        const int64_t pixel = map.pixel_under(output, tap);
        if (pixel < 0) return T{0};
        return conv.x[pixel * channels + channel] * conv.y[output * conv.filters + filter];
      });
      team.once([&] { conv.kernel[i] = sum; });
    };
    build.rows(conv.depth() * conv.filters, conv.pixels(), body);
  }
};

template <typename T>
struct Conv {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const std::string& op = args.node.op.name;
    const ConvOperands<T> conv(args, op == "ConvInputGrad"    ? Output::kX
                                     : op == "ConvKernelGrad" ? Output::kFilters
                                                              : Output::kY);
    const WindowMap map(conv.window);
    if (convolve_by_library(build, args.outputs[0].dtype(), conv)) {
      build.set_place("gpu, by cuDNN");
    } else if (conv.output == Output::kY) {
      DirectConv<T>::forward(build, conv, map);
    } else if (conv.output == Output::kX) {
      DirectConv<T>::input_gradient(build, conv, map);
    } else {
      DirectConv<T>::kernel_gradient(build, conv, map);
    }
    if (conv.output == Output::kY) finish_product(args, build, true, true);
  }
};

}  // namespace

void register_convolution_kernels(KernelFactories& factories) {
  for (const char* name : {"Conv", "FusedConv", "ConvInputGrad", "ConvKernelGrad"}) {
    factories[name] = for_floats<Conv>;
  }
}

}  // namespace tenterhook::gpu
