#include "ops/recurrent.h"

#include <cstring>

#include "cpu/product.h"

// The sequences of a batch never meet, so a task takes a few of them through every step, and
// threads don't wait for each other between steps.

namespace tenterhook {
namespace {

/// A tensor of shape (batch, time, width).
class Steps {
 public:
  explicit Steps(const Tensor& tensor)
      : elements_(tensor), time_(tensor.shape()[1]), width_(tensor.shape()[2]) {}

  std::byte* at(int64_t row, int64_t step) const {
    return elements_.at((row * time_ + step) * width_);
  }
  int64_t row_stride() const { return time_ * width_; }
  void clear(int64_t row, int64_t step) const {
    std::memset(at(row, step), 0, width_ * elements_.step);
  }

 private:
  Cursor elements_;
  int64_t time_;
  int64_t width_;
};

/// What both directions share. `sequence` has the shape (batch, time, units).
class RecurrentKernel {
 public:
  RecurrentKernel(const KernelArgs& args, const Cpu& cpu, const Tensor& sequence)
      : cell_(cell_named(args.node.attrs.string("cell"))),
        table_(cpu.table(sequence.dtype())),
        loops_(table_.layers.cell(args.node.attrs.string("cell").c_str())),
        batch_(sequence.shape()[0]),
        time_(sequence.shape()[1]),
        units_(sequence.shape()[2]),
        width_(cell_.gates * units_),
        state_width_(cell_.states * units_),
        is_reversed_(args.node.attrs.flag("reverse")),
        lengths_(args.node.attrs.flag("has_lengths") ? args.inputs.back().data<int32_t>()
                                                     : nullptr),
        threads_(threads_for_product(cpu, sequence.elements(), width_)),
        state_(args.outputs[1]) {}

 protected:
  template <typename Body>
  void for_each_block(const Body& body) const {
    constexpr int64_t kMostRows = 24;
    constexpr int64_t kFewestRows = 6;
    if (lengths_ != nullptr) {
      check_range(DataProblem::Kind::kSequenceLength, lengths_, batch_, time_);
    }
    const int64_t blocks = round_up(divide_up(batch_, kMostRows), 2);
    parallel_chunks(threads_, batch_, std::max(kFewestRows, divide_up(batch_, blocks)), body);
  }

  /// The way from `step` to the one that is taken next, or 0 at the end of the sequence.
  int64_t onward(int64_t step, bool is_descending) const {
    if (is_descending) return step > 0 ? -1 : 0;
    return step + 1 < time_ ? 1 : 0;
  }

  int64_t length(int64_t row) const { return lengths_ == nullptr ? time_ : lengths_[row]; }

  int64_t longest(int64_t first, int64_t count) const {
    return lengths_ == nullptr ? time_
                               : *std::max_element(lengths_ + first, lengths_ + first + count);
  }

  /// Starts these rows' state from `from`, or from zeros if it is null.
  void start_state(const std::byte* from, int64_t first, int64_t count) const {
    const int64_t row_bytes = state_width_ * state_.step;
    std::byte* to = state_.at(first * state_width_);
    from == nullptr ? std::memset(to, 0, count * row_bytes)
                    : std::memcpy(to, from + first * row_bytes, count * row_bytes);
  }

  Cell cell_;
  const KernelTable& table_;
  CellLoops loops_;
  int64_t batch_;
  int64_t time_;
  int64_t units_;
  int64_t width_;
  int64_t state_width_;
  bool is_reversed_;
  const int32_t* lengths_;
  int threads_;
  Cursor state_;
};

class RecurrentForward : RecurrentKernel {
 public:
  RecurrentForward(const KernelArgs& args, const Cpu& cpu)
      : RecurrentKernel(args, cpu, args.outputs[0]),
        kernel_(table_, args.inputs[1].dtype(), {args.inputs[1].raw(), width_, 1}, units_, width_),
        bias_(args.inputs[2].raw()),
        first_state_(args.node.attrs.flag("has_state") ? args.inputs[3].raw() : nullptr),
        input_products_(args.inputs[0]),
        state_products_({args.inputs[0].dtype(), {batch_, width_}}),
        sequence_(args.outputs[0]),
        previous_(args.outputs[2]),
        saved_(args.outputs[3]) {}

  void run() const {
    kernel_.refresh();
    for_each_block([this](int64_t first, int64_t count) {
      start_state(first_state_, first, count);
      const int64_t steps = longest(first, count);
      for (int64_t i = 0; i < steps; ++i) {
        run_step(first, count, is_reversed_ ? steps - 1 - i : i, i == 0 && first_state_ == nullptr);
      }
      for (int64_t row = first; row < first + count; ++row) {
        for (int64_t step = length(row); step < time_; ++step) {
          for (const Steps* output : {&sequence_, &previous_, &saved_}) output->clear(row, step);
        }
      }
    });
  }

 private:
  void run_step(int64_t first, int64_t count, int64_t step, bool is_state_zero) const {
    const Cursor products(state_products_);
    GemmArgs gemm = kernel_.times({state_.at(first * state_width_), state_width_, 1}, count,
                                  products.at(first * width_), width_);
    gemm.bias = bias_;
    if (is_state_zero) gemm.depth = 0;
    table_.gemm(gemm);
    for (int64_t row = first; row < first + count; ++row) {
      if (step >= length(row)) continue;
      loops_.forward({units_, input_products_.at(row, step), products.at(row * width_),
                      state_.at(row * state_width_), sequence_.at(row, step),
                      previous_.at(row, step), saved_.at(row, step), onward(step, is_reversed_)});
    }
  }

  SharedFactor kernel_;
  const void* bias_;
  const std::byte* first_state_;
  Steps input_products_;
  Tensor state_products_;
  Steps sequence_;
  Steps previous_;
  Steps saved_;
};

/// Its members, `previous_` and `saved_` aside, are the gradients of those of RecurrentForward.
class RecurrentBackward : RecurrentKernel {
 public:
  RecurrentBackward(const KernelArgs& args, const Cpu& cpu)
      : RecurrentKernel(args, cpu, args.inputs[1]),
        transposed_(table_, args.inputs[0].dtype(), {args.inputs[0].raw(), 1, width_}, width_,
                    units_),
        has_first_state_(args.node.attrs.flag("has_state")),
        last_state_(args.inputs[2].raw()),
        input_products_(args.outputs[0]),
        state_products_(args.outputs[cell_.gates_its_products ? 2 : 0]),
        sequence_(args.inputs[1]),
        previous_(args.inputs[3]),
        saved_(args.inputs[4]) {}

  void run() const {
    transposed_.refresh();
    for_each_block([this](int64_t first, int64_t count) {
      start_state(last_state_, first, count);
      for (int64_t row = first; row < first + count; ++row) {
        for (int64_t step = length(row); step < time_; ++step) {
          for (const Steps* output : {&input_products_, &state_products_}) output->clear(row, step);
        }
      }
      const int64_t steps = longest(first, count);
      for (int64_t i = 0; i < steps; ++i) {
        run_step(first, count, is_reversed_ ? i : steps - 1 - i, has_first_state_ || i + 1 < steps);
      }
    });
  }

 private:
  void run_step(int64_t first, int64_t count, int64_t step, bool has_earlier_state) const {
    for (int64_t row = first; row < first + count; ++row) {
      if (step >= length(row)) continue;
      loops_.backward({units_, input_products_.at(row, step), state_products_.at(row, step),
                       state_.at(row * state_width_), sequence_.at(row, step),
                       previous_.at(row, step), saved_.at(row, step), onward(step, !is_reversed_)});
    }
    if (!has_earlier_state) return;
    GemmArgs gemm =
        transposed_.times({state_products_.at(first, step), state_products_.row_stride(), 1}, count,
                          state_.at(first * state_width_), state_width_);
    gemm.accumulate = true;
    table_.gemm(gemm);
  }

  SharedFactor transposed_;
  /// Without one, nothing reads the gradient of the state before the first step.
  bool has_first_state_;
  const std::byte* last_state_;
  Steps input_products_;
  Steps state_products_;
  Steps sequence_;
  Steps previous_;
  Steps saved_;
};

}  // namespace

void register_recurrent_kernels(KernelFactories& factories) {
  factories["Recurrent"] = bind_object<RecurrentForward>;
  factories["RecurrentGrad"] = bind_object<RecurrentBackward>;
}

}  // namespace tenterhook
