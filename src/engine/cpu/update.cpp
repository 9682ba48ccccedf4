#include <cmath>
#include <cstring>
#include <vector>

#include "cpu/kernels.h"

namespace tenterhook {
namespace {

/// What the dense and the sparse update share: the rule, its settings and its scalar inputs.
class Updater {
 public:
  Updater(const KernelArgs& args, const Cpu& cpu)
      : span_(cpu.table(args.inputs[0].dtype()).update(args.node.attrs.string("rule").c_str())),
        rate_(args.inputs[args.inputs.size() - 2]),
        shrink_(args.inputs.back()),
        settings_(update_settings_of(args.node)) {
    const Attrs& attrs = args.node.attrs;
    require(span_.run != nullptr && span_.slots == attrs.integer("slots"), "The update rule ",
            attrs.string("rule"), " is unknown or has other slots.");
  }

  size_t stride() const { return 1 + static_cast<size_t>(span_.slots); }

  /// `count` elements of the variable that is input number `variable`, from its start.
  UpdateArgs piece(const KernelArgs& args, size_t variable, const Tensor& gradient,
                   int64_t count) const {
    UpdateArgs piece{nullptr, 0, 0, gradient.raw(), {}, count};
    for (size_t k = 0; k < stride(); ++k) piece.targets[k] = args.inputs[variable + k].raw();
    return piece;
  }

  UpdateArgs moved(UpdateArgs piece, int64_t bytes) const {
    piece.gradient = static_cast<const std::byte*>(piece.gradient) + bytes;
    for (size_t k = 0; k < stride(); ++k) {
      piece.targets[k] = static_cast<std::byte*>(piece.targets[k]) + bytes;
    }
    return piece;
  }

  void run(UpdateArgs& piece) const { span_.run(completed(piece)); }
  void run(UpdateArgs first_row, const UpdateRows& rows) const {
    span_.run_rows(completed(first_row), rows);
  }

 private:
  // A copy would stall the processor, which shows in a model of many small variables.
  UpdateArgs& completed(UpdateArgs& piece) const {
    piece.settings = &settings_;
    piece.rate = rate_.get();
    piece.shrink = shrink_.get();
    return piece;
  }

  UpdateSpan span_;
  ScalarInput rate_;
  ScalarInput shrink_;
  UpdateSettings settings_;
};

// All of an optimizer's variables are one kernel, cut into pieces that threads can share.
Kernel bind_apply_dense(const KernelArgs& args, const Cpu& cpu) {
  const Updater updater(args, cpu);
  const size_t targets = target_count(args.node);
  const int64_t size = size_of(args.inputs[0].dtype());
  std::vector<UpdateArgs> pieces;
  int64_t total = 0;
  for (size_t variable = 0; variable < targets; variable += updater.stride()) {
    const Tensor& gradient = args.inputs[targets + variable / updater.stride()];
    for (int64_t first = 0; first < gradient.elements(); first += kElementsPerTask) {
      const int64_t count = std::min(kElementsPerTask, gradient.elements() - first);
      pieces.push_back(updater.moved(updater.piece(args, variable, gradient, count), first * size));
    }
    total += gradient.elements();
  }
  return [updater, pieces, threads = total > 2 * kElementsPerTask ? cpu.threads : 1]() mutable {
    parallel_for(threads, static_cast<int64_t>(pieces.size()),
                 [&](int64_t piece) { updater.run(pieces[piece]); });
  };
}

Kernel bind_apply_sparse(const KernelArgs& args, const Cpu& cpu) {
  const Updater updater(args, cpu);
  const Tensor& rows = args.inputs[updater.stride()];
  const Tensor& id_tensor = args.inputs[updater.stride() + 1];
  const AxisSplit table = split_at(args.inputs[0].shape(), 0);
  // Padding is -1. Any other id outside the table has already failed its gather.
  return [updater, first_row = updater.piece(args, 0, rows, table.inner),
          ids = UpdateRows{id_tensor.data<int64_t>(), id_tensor.elements(), table.length}] {
    updater.run(first_row, ids);
  };
}

Kernel bind_assign(const KernelArgs& args, const Cpu& /*cpu*/) {
  return [to = args.inputs[0].raw(), from = args.inputs[1].raw(), bytes = args.inputs[0].bytes()] {
    std::memcpy(to, from, bytes);
  };
}

Kernel bind_assign_add(const KernelArgs& args, const Cpu& cpu) {
  const Tensor& variable = args.inputs[0];
  return [add = arithmetic_spans("Add", variable.dtype(), cpu).both, to = variable.raw(),
          from = args.inputs[1].raw(), count = variable.elements()] { add(to, from, to, count); };
}

Kernel bind_flag_non_finite(const KernelArgs& args, const Cpu& /*cpu*/) {
  return [flag = args.inputs[0].data<uint8_t>(), value = ScalarInput(args.inputs[1])] {
    if (!std::isfinite(value.get())) *flag = 1;
  };
}

}  // namespace

void register_update_kernels(KernelFactories& factories) {
  factories["ApplyDense"] = bind_apply_dense;
  factories["ApplySparse"] = bind_apply_sparse;
  factories["Assign"] = bind_assign;
  factories["AssignAdd"] = bind_assign_add;
  factories["FlagNonFinite"] = bind_flag_non_finite;
}

}  // namespace tenterhook
