#include <cstring>
#include <optional>

#include "cpu/patches.h"
#include "cpu/product.h"
#include "cpu/scratch.h"
#include "cpu/sparse_product.h"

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

class ConvForward : ConvKernel {
 public:
  ConvForward(const KernelArgs& args, const Cpu& cpu)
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

/// What the two gradients share. Each multiplies by the output's gradient, its third input, and
/// skips the zeros of that when it is mostly zeros.
class ConvGradient : public ConvKernel {
 public:
  ConvGradient(const KernelArgs& args, const Cpu& cpu)
      : ConvKernel(args, cpu), gradient_(args.inputs[2]) {
    if (!SparseProduct::suits(patches_.groups()[0].depth)) return;
    sparse_.emplace(table_, dtype_, threads_, patches_.tile_rows(), filters_);
    transposed_ = Tensor(args.inputs[1].type());
  }

 protected:
  void choose_product() { is_sparse_ = sparse_ && SparseProduct::is_sparse(gradient_); }
  const void* gradient_at(int64_t pixel) const { return Cursor(gradient_).at(pixel * filters_); }
  void* rows_of(const TapGroup& group, const Tensor& kernel) const {
    return Cursor(kernel).at(group.first_row * filters_);
  }

  Tensor gradient_;
  std::optional<SparseProduct> sparse_;
  bool is_sparse_ = false;
  /// For the sparse product: a kernel with each group's rows transposed.
  Tensor transposed_;
};

// Neighbouring patches overlap, so a task takes whole examples.
class ConvInputGradient : ConvGradient {
 public:
  ConvInputGradient(const KernelArgs& args, const Cpu& cpu)
      : ConvGradient(args, cpu), kernel_(args.inputs[1]), factors_(factors_of(kernel_, true)) {}

  void run() {
    choose_product();
    is_sparse_ ? transpose_kernel() : refresh(factors_);
    const Window& window = patches_.window();
    const int64_t examples = std::max<int64_t>(1, patches_.tile_rows() / window.output_pixels());
    parallel_chunks(threads_, window.batch, examples, [&](int64_t first, int64_t count) {
      const int64_t elements = window.input_pixels() * window.channels;
      std::memset(out_.at(first * elements), 0, count * elements * out_.step);
      run_pixels(first * window.output_pixels(), (first + count) * window.output_pixels());
    });
  }

 private:
  void transpose_kernel() const {
    for (const TapGroup& group : patches_.groups()) {
      transpose_matrix(dtype_, rows_of(group, kernel_), group.depth, filters_,
                       rows_of(group, transposed_));
    }
  }

  void run_pixels(int64_t begin, int64_t end) {
    const Scratch::Lease lease(tiles_);
    const Cursor tile(lease.buffer());
    for (int64_t first = begin; first < end; first += patches_.tile_rows()) {
      const int64_t count = std::min(patches_.tile_rows(), end - first);
      for (size_t i = 0; i < factors_.size(); ++i) {
        const TapGroup& group = patches_.groups()[i];
        GemmArgs gemm = factors_[i].times({gradient_at(first), filters_, 1}, count, tile.data,
                                          patches_.tile_stride());
        if (is_sparse_) gemm.b = {rows_of(group, transposed_), group.depth, 1};
        is_sparse_ ? sparse_->multiply(gemm) : table_.gemm(gemm);
        patches_.scatter(out_, first, count, group, tile, table_.layers);
      }
    }
  }

  Tensor kernel_;
  std::vector<SharedFactor> factors_;
};

// A task sums one group of taps over one share of the pixels. The shares depend on the shapes
// alone and are added in order, so the result is the same for any number of threads.
class ConvKernelGradient : ConvGradient {
 public:
  ConvKernelGradient(const KernelArgs& args, const Cpu& cpu)
      : ConvGradient(args, cpu),
        elements_(args.outputs[0].elements()),
        groups_(static_cast<int64_t>(patches_.groups().size())),
        share_pixels_(round_up(divide_up(std::max<int64_t>(pixels_, 1), divide_up(kTasks, groups_)),
                               patches_.tile_rows())),
        shares_(divide_up(pixels_, share_pixels_)),
        sums_({dtype_, {shares_ > 1 ? shares_ : 0, elements_}}) {}

  void run() {
    choose_product();
    const Cursor total = is_sparse_ ? Cursor(transposed_) : out_;
    const Cursor sums = shares_ == 1 ? total : Cursor(sums_);
    parallel_for(threads_, shares_ * groups_, [&](int64_t task) { run_task(task, sums); });
    if (shares_ != 1) table_.sum_each_column({sums.data, total.data, shares_, elements_, 1});
    if (!is_sparse_) return;
    for (const TapGroup& group : patches_.groups()) {
      transpose_matrix(dtype_, rows_of(group, transposed_), filters_, group.depth,
                       out_.at(group.first_row * filters_));
    }
  }

 private:
  static constexpr int64_t kTasks = 16;

  void run_task(int64_t task, const Cursor& sums) {
    const Scratch::Lease lease(tiles_);
    const Cursor tile(lease.buffer());
    const TapGroup& group = patches_.groups()[task % groups_];
    const int64_t share = task / groups_;
    void* sum = sums.at(share * elements_ + group.first_row * filters_);
    const int64_t begin = share * share_pixels_;
    const int64_t end = std::min(begin + share_pixels_, pixels_);
    for (int64_t first = begin; first < end; first += patches_.tile_rows()) {
      const int64_t count = std::min(patches_.tile_rows(), end - first);
      patches_.gather(x_, first, count, group, tile);
      const int64_t stride = patches_.tile_stride();
      const void* gradient = gradient_at(first);
      if (is_sparse_) {
        sparse_->multiply({filters_,
                           group.depth,
                           count,
                           {gradient, 1, filters_},
                           {tile.data, stride, 1},
                           sum,
                           group.depth,
                           nullptr,
                           false,
                           nullptr,
                           first > begin});
      } else {
        table_.gemm({group.depth,
                     filters_,
                     count,
                     {tile.data, 1, stride},
                     {gradient, filters_, 1},
                     sum,
                     filters_,
                     nullptr,
                     false,
                     nullptr,
                     first > begin});
      }
    }
  }

  int64_t elements_;
  int64_t groups_;
  int64_t share_pixels_;
  int64_t shares_;
  Tensor sums_;
};

}  // namespace

void register_convolution_kernels(KernelFactories& factories) {
  factories["Conv"] = bind_object<ConvForward>;
  factories["FusedConv"] = bind_object<ConvForward>;
  factories["ConvInputGrad"] = bind_object<ConvInputGradient>;
  factories["ConvKernelGrad"] = bind_object<ConvKernelGradient>;
}

}  // namespace tenterhook
