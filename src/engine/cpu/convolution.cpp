#include <cstring>

#include "cpu/patches.h"
#include "cpu/product.h"
#include "cpu/scratch.h"

namespace tenterhook {
namespace {

/// What a convolution and its two gradients share. Each starts with the inputs (x, kernel).
class ConvKernel {
 public:
  ConvKernel(const KernelArgs& args, const Cpu& cpu)
      : dtype_(args.outputs[0].dtype()),
        table_(cpu.table(dtype_)),
        patches_(
            convolution_window(args.inputs[0].shape(), args.inputs[1].shape(), args.node.attrs)),
        pixels_(patches_.window().batch * patches_.window().output_pixels()),
        filters_(args.inputs[1].shape().back()),
        threads_(threads_for_product(cpu, pixels_, args.inputs[1].elements())),
        tiles_(threads_, patches_.tile_type(dtype_)),
        x_(args.inputs[0]),
        out_(args.outputs[0]) {}

 protected:
  /// Each group's rows of the kernel, or their transpose.
  std::vector<SharedFactor> factors_of(const Tensor& kernel, bool transposed) const {
    std::vector<SharedFactor> factors;
    for (const TapGroup& group : patches_.groups()) {
      const void* rows = Cursor(kernel).at(group.first_row * filters_);
      if (transposed) {
        factors.emplace_back(table_, dtype_, MatrixView{rows, 1, filters_}, filters_, group.depth);
      } else {
        factors.emplace_back(table_, dtype_, MatrixView{rows, filters_, 1}, group.depth, filters_);
      }
    }
    return factors;
  }

  void refresh(const std::vector<SharedFactor>& factors) const {
    parallel_for(threads_, static_cast<int64_t>(factors.size()),
                 [&](int64_t group) { factors[group].refresh(); });
  }

  DType dtype_;
  const KernelTable& table_;
  Patches patches_;
  int64_t pixels_;
  int64_t filters_;
  int threads_;
  Scratch tiles_;
  Cursor x_;
  Cursor out_;
};

class Forward : ConvKernel {
 public:
  Forward(const KernelArgs& args, const Cpu& cpu)
      : ConvKernel(args, cpu),
        factors_(factors_of(args.inputs[1], false)),
        epilogue_(args, table_) {}

  void run() {
    refresh(factors_);
    parallel_chunks(threads_, pixels_, patches_.tile_rows(),
                    [this](int64_t first, int64_t count) { run_tile(first, count); });
  }

 private:
  void run_tile(int64_t first, int64_t count) {
    const Scratch::Lease lease(tiles_);
    const Cursor tile(lease.buffer());
    const int64_t offset = first * filters_ * out_.step;
    for (size_t group = 0; group < factors_.size(); ++group) {
      patches_.gather(x_, first, count, patches_.groups()[group], tile);
      GemmArgs gemm = factors_[group].times({tile.data, patches_.tile_stride(), 1}, count,
                                            out_.data + offset, filters_);
      gemm.accumulate = group > 0;
      const bool is_last = group + 1 == factors_.size();
      if (is_last) {
        gemm.bias = epilogue_.bias;
        gemm.relu = epilogue_.relu;
        gemm.relu_output = advance(epilogue_.relu_output, offset);
      }
      table_.gemm(gemm);
      if (is_last) epilogue_.finish(gemm, advance(epilogue_.operand, offset));
    }
  }

  std::vector<SharedFactor> factors_;
  Epilogue epilogue_;
};

// Neighbouring patches overlap, so a task takes whole examples.
class InputGradient : ConvKernel {
 public:
  InputGradient(const KernelArgs& args, const Cpu& cpu)
      : ConvKernel(args, cpu),
        factors_(factors_of(args.inputs[1], true)),
        gradient_(args.inputs[2]) {}

  void run() {
    refresh(factors_);
    const Window& window = patches_.window();
    const int64_t examples = std::max<int64_t>(1, patches_.tile_rows() / window.output_pixels());
    parallel_chunks(threads_, window.batch, examples, [&](int64_t first, int64_t count) {
      const int64_t elements = window.input_pixels() * window.channels;
      std::memset(out_.at(first * elements), 0, count * elements * out_.step);
      run_pixels(first * window.output_pixels(), (first + count) * window.output_pixels());
    });
  }

 private:
  void run_pixels(int64_t begin, int64_t end) {
    const Scratch::Lease lease(tiles_);
    const Cursor tile(lease.buffer());
    for (int64_t first = begin; first < end; first += patches_.tile_rows()) {
      const int64_t count = std::min(patches_.tile_rows(), end - first);
      for (size_t group = 0; group < factors_.size(); ++group) {
        table_.gemm(factors_[group].times({gradient_.at(first * filters_), filters_, 1}, count,
                                          tile.data, patches_.tile_stride()));
        patches_.scatter(out_, first, count, patches_.groups()[group], tile, table_.layers);
      }
    }
  }

  std::vector<SharedFactor> factors_;
  Cursor gradient_;
};

// A task sums one group of taps over one share of the pixels. The shares depend on the shapes
// alone and are added in order, so the result is the same for any number of threads.
class KernelGradient : ConvKernel {
 public:
  KernelGradient(const KernelArgs& args, const Cpu& cpu)
      : ConvKernel(args, cpu),
        gradient_(args.inputs[2]),
        elements_(args.outputs[0].elements()),
        groups_(static_cast<int64_t>(patches_.groups().size())),
        share_pixels_(round_up(divide_up(std::max<int64_t>(pixels_, 1), divide_up(kTasks, groups_)),
                               patches_.tile_rows())),
        shares_(divide_up(pixels_, share_pixels_)),
        sums_({dtype_, {shares_ > 1 ? shares_ : 0, elements_}}) {}

  void run() {
    parallel_for(threads_, shares_ * groups_, [this](int64_t task) { run_task(task); });
    if (shares_ != 1) table_.sum_each_column({sums_.raw(), out_.data, shares_, elements_, 1});
  }

 private:
  static constexpr int64_t kTasks = 16;

  void run_task(int64_t task) {
    const Scratch::Lease lease(tiles_);
    const Cursor tile(lease.buffer());
    const TapGroup& group = patches_.groups()[task % groups_];
    const int64_t share = task / groups_;
    void* sum =
        (shares_ == 1 ? out_ : Cursor(sums_)).at(share * elements_ + group.first_row * filters_);
    const int64_t begin = share * share_pixels_;
    const int64_t end = std::min(begin + share_pixels_, pixels_);
    for (int64_t first = begin; first < end; first += patches_.tile_rows()) {
      const int64_t count = std::min(patches_.tile_rows(), end - first);
      patches_.gather(x_, first, count, group, tile);
      table_.gemm({group.depth,
                   filters_,
                   count,
                   {tile.data, 1, patches_.tile_stride()},
                   {gradient_.at(first * filters_), filters_, 1},
                   sum,
                   filters_,
                   nullptr,
                   false,
                   nullptr,
                   first > begin});
    }
  }

  Cursor gradient_;
  int64_t elements_;
  int64_t groups_;
  int64_t share_pixels_;
  int64_t shares_;
  Tensor sums_;
};

}  // namespace

void register_convolution_kernels(KernelFactories& factories) {
  factories["Conv"] = bind_object<Forward>;
  factories["FusedConv"] = bind_object<Forward>;
  factories["ConvInputGrad"] = bind_object<InputGradient>;
  factories["ConvKernelGrad"] = bind_object<KernelGradient>;
}

}  // namespace tenterhook
