#include <cstring>

#include "cpu/scratch.h"
#include "cpu/window_walk.h"

namespace tenterhook {
namespace {

using PoolLoop = void (*)(const PoolArgs& args);

int64_t most_taps_on_input(const Window& window) {
  int64_t taps = 1;
  for (const WindowAxis& axis : window.axes) taps *= std::min(axis.size, axis.input);
  return taps;
}

/// A pooling, which takes (x), or its gradient, which takes (gradient, x, y).
template <PoolLoop LayerLoops::*Loop>
class Pooling {
 public:
  Pooling(const KernelArgs& args, const Cpu& cpu)
      : is_gradient_(args.inputs.size() > 1),
        loop_(cpu.table(args.outputs[0].dtype()).layers.*Loop),
        walk_(Window(args.inputs[is_gradient_ ? 1 : 0].shape(), args.node.attrs.integers("sizes"),
                     args.node.attrs)),
        threads_(cpu.threads),
        offsets_(threads_, {DType::kInt64, {most_taps_on_input(walk_.window)}}),
        x_(args.inputs[is_gradient_ ? 1 : 0]),
        y_(is_gradient_ ? args.inputs[2] : args.outputs[0]),
        y_gradient_(is_gradient_ ? args.inputs[0] : args.outputs[0]),
        x_gradient_(is_gradient_ ? args.outputs[0] : args.inputs[0]) {}

  // Windows may overlap, so a task takes whole examples.
  void run() {
    const int64_t elements = walk_.example_elements;
    const int64_t pixels = walk_.window.output_pixels();
    parallel_chunks(
        threads_, walk_.window.batch, rows_per_task(elements), [&](int64_t first, int64_t count) {
          if (is_gradient_)
            std::memset(x_gradient_.at(first * elements), 0, count * elements * x_.step);
          const Scratch::Lease lease(offsets_);
          walk_.for_each(first * pixels, count * pixels, [&](const Stretch& stretch) {
            run_stretch(stretch, lease.buffer().data<int64_t>());
          });
        });
  }

 private:
  void run_stretch(const Stretch& stretch, int64_t* offsets) const {
    const auto& steps = walk_.tap_steps;
    int64_t taps = 0;
    for (int64_t i = stretch.taps[0].first; i < stretch.taps[0].end; ++i) {
      for (int64_t j = stretch.taps[1].first; j < stretch.taps[1].end; ++j) {
        for (int64_t k = stretch.taps[2].first; k < stretch.taps[2].end; ++k) {
          offsets[taps++] = stretch.origin + i * steps[0] + j * steps[1] + k * steps[2];
        }
      }
    }
    const int64_t channels = walk_.window.channels;
    loop_({x_.data, y_.at(stretch.pixel * channels), stretch.count, walk_.pixel_step, channels,
           offsets, taps, y_gradient_.at(stretch.pixel * channels), x_gradient_.data});
  }

  bool is_gradient_;
  PoolLoop loop_;
  WindowWalk walk_;
  int threads_;
  Scratch offsets_;
  Cursor x_;
  Cursor y_;
  Cursor y_gradient_;
  Cursor x_gradient_;
};

}  // namespace

void register_pooling_kernels(KernelFactories& factories) {
  factories["MaxPool"] = bind_object<Pooling<&LayerLoops::max_pool>>;
  factories["MaxPoolGrad"] = bind_object<Pooling<&LayerLoops::max_pool_gradient>>;
  factories["AveragePool"] = bind_object<Pooling<&LayerLoops::average_pool>>;
  factories["AveragePoolGrad"] = bind_object<Pooling<&LayerLoops::average_pool_gradient>>;
}

}  // namespace tenterhook
