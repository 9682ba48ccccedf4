#include <cstring>
#include <vector>

#include "core/copy.h"
#include "core/strided.h"
#include "cpu/kernels.h"

namespace tenterhook {
namespace {

/// Fills the output in order from an input that is read with `strides`.
Kernel bind_strided_copy(const KernelArgs& args, const Cpu& cpu, const Strides& strides) {
  const StridedRuns<1> runs(args.outputs[0].shape(), {strides});
  const int64_t per_sheet = runs.runs_per_sheet();
  const int64_t length = runs.length();
  return visit_dtype(args.outputs[0].dtype(), [&](auto zero) -> Kernel {
    using T = decltype(zero);
    const auto copy_sheet = [=, step = runs.step(0), run_step = runs.run_step(0)](const T* from,
                                                                                  T* to) {
      if (step == 1) {
        constexpr int64_t kSize = sizeof(T);
        return copy_runs(reinterpret_cast<std::byte*>(to), length * kSize,
                         reinterpret_cast<const std::byte*>(from), run_step * kSize, per_sheet,
                         length * kSize);
      }
      for (int64_t run = 0; run < per_sheet; ++run, from += run_step, to += length) {
        for (int64_t i = 0; i < length; ++i) to[i] = from[i * step];
      }
    };
    return [=, x = args.inputs[0].data<T>(), out = args.outputs[0].data<T>(), threads = cpu.threads,
            sheets = runs.runs() / per_sheet, chunk = rows_per_task(per_sheet * length)] {
      parallel_chunks(threads, sheets, chunk, [&](int64_t first, int64_t count) {
        for (int64_t run = first * per_sheet; run < (first + count) * per_sheet; run += per_sheet) {
          copy_sheet(x + runs.offsets(run)[0], out + run * length);
        }
      });
    };
  });
}

Kernel bind_broadcast(const KernelArgs& args, const Cpu& cpu) {
  return bind_strided_copy(
      args, cpu, broadcast_strides(args.inputs[0].shape(), args.outputs[0].shape().rank()));
}

Kernel bind_transpose(const KernelArgs& args, const Cpu& cpu) {
  return bind_strided_copy(
      args, cpu, transposed_strides(args.inputs[0].shape(), args.node.attrs.integers("order")));
}

/// Copies `rows` runs of `bytes` each.
struct RowCopy {
  const std::byte* from;
  int64_t from_stride;
  std::byte* to;
  int64_t to_stride;
  int64_t rows;
  int64_t bytes;

  void operator()() const { copy_runs(to, to_stride, from, from_stride, rows, bytes); }
};

Kernel bind_slice(const KernelArgs& args, const Cpu& /*cpu*/) {
  const Tensor& x = args.inputs[0];
  const AxisSplit split = split_at_axis(args.node);
  const int64_t item = split.inner * size_of(x.dtype());
  const int64_t bytes = args.node.attrs.integer("size") * item;
  return RowCopy{x.raw() + args.node.attrs.integer("begin") * item,
                 split.length * item,
                 args.outputs[0].raw(),
                 bytes,
                 split.outer,
                 bytes};
}

Kernel bind_concat(const KernelArgs& args, const Cpu& /*cpu*/) {
  const Tensor& out = args.outputs[0];
  const int64_t rows = split_at(out.shape(), axis_of(args.node, out.shape().rank())).outer;
  std::vector<RowCopy> copies;
  std::byte* to = out.raw();
  for (const Tensor& part : args.inputs) {
    const int64_t bytes = part.bytes() / rows;
    copies.push_back({part.raw(), bytes, to, out.bytes() / rows, rows, bytes});
    to += bytes;
  }
  return [copies] {
    for (const RowCopy& copy : copies) copy();
  };
}

Kernel bind_snapshot(const KernelArgs& args, const Cpu& /*cpu*/) {
  return RowCopy{args.inputs[0].raw(), 0, args.outputs[0].raw(), 0, 1, args.inputs[0].bytes()};
}

}  // namespace

void register_movement_kernels(KernelFactories& factories) {
  factories["BroadcastTo"] = bind_broadcast;
  factories["Transpose"] = bind_transpose;
  factories["Slice"] = bind_slice;
  factories["Concat"] = bind_concat;
  factories["Snapshot"] = bind_snapshot;
}

}  // namespace tenterhook
