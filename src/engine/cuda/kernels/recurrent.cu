#include "cuda/kernels/kernels.h"
#include "cuda/kernels/maths.h"

// Each step is one product and one kernel, with a thread for each unit of each sequence. See
// ops/recurrent.h for the tensors.

namespace tenterhook::gpu {
namespace {

/// One unit's place in a tensor whose last dimension is `Count` blocks of `units`.
template <typename T, int Count>
struct Blocks {
  T* data;
  int64_t units;

  constexpr void load(int64_t line, int64_t unit, T* to) const {
    for (int k = 0; k < Count; ++k) to[k] = data[(line * Count + k) * units + unit];
  }
  constexpr void store(int64_t line, int64_t unit, const T* from) const {
    for (int k = 0; k < Count; ++k) data[(line * Count + k) * units + unit] = from[k];
  }
};

struct Sequences {
  /// `sequence` has the shape (batch, time, units).
  Sequences(const KernelArgs& args, KernelBuilder& build, const Tensor& sequence)
      : batch(sequence.shape()[0]), time(sequence.shape()[1]), units(sequence.shape()[2]) {
    if (!args.node.attrs.flag("has_lengths")) return;
    lengths = args.inputs.back().data<int32_t>();
    check_each_in_range(build, DataProblem::Kind::kSequenceLength, args.inputs.back(), time);
  }

  constexpr bool has(int64_t row, int64_t step) const {
    return lengths == nullptr || step < lengths[row];
  }

  int64_t batch;
  int64_t time;
  int64_t units;
  const int32_t* lengths = nullptr;
};

template <typename T, typename Cell>
struct Recurrence {
  static void forward(const KernelArgs& args, KernelBuilder& build) {
    const Sequences all(args, build, args.outputs[0]);
    const int64_t units = all.units;
    const int64_t width = Cell::kGates * units;
    const Blocks<T, Cell::kGates> input_products{args.inputs[0].data<T>(), units};
    const Blocks<T, Cell::kGates> bias{args.inputs[2].data<T>(), units};
    const Blocks<T, Cell::kGates> state_products{build.scratch<T>(all.batch * width), units};
    const Blocks<T, Cell::kStates> states{args.outputs[1].data<T>(), units};
    const Blocks<T, Cell::kSaved> saves{args.outputs[3].data<T>(), units};
    T* sequence = args.outputs[0].data<T>();
    T* previous = args.outputs[2].data<T>();

    args.node.attrs.flag("has_state")
        ? copy(build, states.data, args.inputs[3].raw(), args.outputs[1].bytes())
        : clear(build, states.data, args.outputs[1].bytes());
    const LibraryPlan::Operands operands{args.inputs[1].raw(), states.data, state_products.data};
    const Multiplier multiplier(
        build,
        row_major_gemm(args.inputs[0].dtype(),
                       {states.data, all.batch, units, Cell::kStates * units},
                       {operands[0], units, width, width}, {operands[2], all.batch, width, width}),
        operands);

    for (int64_t turn = 0; turn < all.time; ++turn) {
      const int64_t step = args.node.attrs.flag("reverse") ? all.time - 1 - turn : turn;
      multiplier.multiply(operands);
      build.elements(all.batch * units, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
        const int64_t row = i / units;
        const int64_t unit = i % units;
        const int64_t line = row * all.time + step;
        T state[Cell::kStates] = {};
        T saved[Cell::kSaved] = {};
        const bool is_live = all.has(row, step);
        if (is_live) states.load(row, unit, state);
        previous[line * units + unit] = state[0];
        if (is_live) {
          T x[Cell::kGates];
          T h[Cell::kGates];
          T offset[Cell::kGates];
          input_products.load(line, unit, x);
          state_products.load(row, unit, h);
          bias.load(0, unit, offset);
          for (int k = 0; k < Cell::kGates; ++k) h[k] += offset[k];
          Cell::forward(x, h, state, saved);
          states.store(row, unit, state);
        }
        sequence[line * units + unit] = state[0];
        saves.store(line, unit, saved);
      });
    }
  }

  /// The names are those of forward(), and all but `previous` and `saves` are their gradients.
  static void backward(const KernelArgs& args, KernelBuilder& build) {
    const Sequences all(args, build, args.inputs[1]);
    const int64_t units = all.units;
    const int64_t width = Cell::kGates * units;
    const bool has_own_products = args.outputs[2].elements() > 0;
    const Blocks<T, Cell::kGates> input_products{args.outputs[0].data<T>(), units};
    const Blocks<T, Cell::kGates> state_products{args.outputs[has_own_products ? 2 : 0].data<T>(),
                                                 units};
    const Blocks<T, Cell::kStates> states{args.outputs[1].data<T>(), units};
    const Blocks<T, Cell::kSaved> saves{args.inputs[4].data<T>(), units};
    const T* sequence = args.inputs[1].data<T>();
    const T* previous = args.inputs[3].data<T>();

    copy(build, states.data, args.inputs[2].raw(), args.outputs[1].bytes());
    if (all.time == 0) return;
    void* kernel = args.inputs[0].raw();
    Gemm gemm =
        row_major_gemm(args.inputs[0].dtype(),
                       {state_products.data, all.batch, width, all.time * width, false, 0, width},
                       {kernel, units, width, width, true},
                       {states.data, all.batch, units, Cell::kStates * units});
    gemm.accumulates = true;
    const Multiplier multiplier(build, gemm, {kernel, state_products.data, states.data});

    for (int64_t turn = 0; turn < all.time; ++turn) {
      const int64_t step = args.node.attrs.flag("reverse") ? turn : all.time - 1 - turn;
      build.elements(all.batch * units, [=] TENTERHOOK_HOST_DEVICE(int64_t i) {
        const int64_t row = i / units;
        const int64_t unit = i % units;
        const int64_t line = row * all.time + step;
        T x[Cell::kGates] = {};
        T h[Cell::kGates] = {};
        if (all.has(row, step)) {
          T state[Cell::kStates];
          T saved[Cell::kSaved];
          states.load(row, unit, state);
          saves.load(line, unit, saved);
          state[0] += sequence[line * units + unit];
          Cell::backward(saved, previous[line * units + unit], state, x, h);
          states.store(row, unit, state);
        }
        input_products.store(line, unit, x);
        state_products.store(line, unit, h);
      });
      multiplier.multiply({kernel, state_products.data + step * width, states.data});
    }
  }

  static void bind(const KernelArgs& args, KernelBuilder& build) {
    args.node.op.name == "Recurrent" ? forward(args, build) : backward(args, build);
  }
};

template <typename T>
struct AnyCell {
  static void bind(const KernelArgs& args, KernelBuilder& build) {
    using Gru = typename Maths<T>::GruCell;
    args.node.attrs.string("cell") == Gru::kName
        ? Recurrence<T, Gru>::bind(args, build)
        : Recurrence<T, typename Maths<T>::LstmCell>::bind(args, build);
  }
};

}  // namespace

void register_recurrent_kernels(KernelFactories& factories) {
  factories["Recurrent"] = factories["RecurrentGrad"] = for_floats<AnyCell>;
}

}  // namespace tenterhook::gpu
