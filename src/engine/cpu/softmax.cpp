#include "core/strided.h"
#include "cpu/kernels.h"

namespace tenterhook {
namespace {

template <RowsFunction KernelTable::*Function>
Kernel bind_softmax(const KernelArgs& args, const Cpu& cpu) {
  const Tensor& logits = args.inputs[0];
  const int64_t columns = logits.shape().back();
  return [=, function = cpu.table(logits.dtype()).*Function, threads = cpu.threads,
          x = Cursor(logits), out = Cursor(args.outputs[0]), rows = logits.elements() / columns] {
    parallel_chunks(threads, rows, rows_per_task(columns), [&](int64_t first, int64_t count) {
      function(x.at(first * columns), out.at(first * columns), count, columns);
    });
  };
}

Kernel bind_masked_softmax(const KernelArgs& args, const Cpu& cpu) {
  const Shape& shape = args.inputs[0].shape();
  const int rank = shape.rank();
  const int64_t rows = shape[rank - 2];
  const int64_t columns = shape[rank - 1];
  const bool has_mask = args.inputs.size() > 1;
  const bool is_causal = args.node.attrs.flag("causal");
  const Strides mask_strides = broadcast_strides(args.inputs.back().shape(), rank);
  const StridedRuns<1> masks(shape.slice(0, rank - 2), {mask_strides});
  return
      [=, softmax = cpu.table(args.inputs[0].dtype()).layers.masked_softmax, threads = cpu.threads,
       x = Cursor(args.inputs[0]), mask = Cursor(args.inputs.back()), out = Cursor(args.outputs[0]),
       scale = args.node.attrs.number("scale"), area = rows * columns] {
        parallel_chunks(threads, masks.runs() * masks.length(), rows_per_task(area),
                        [&](int64_t first, int64_t count) {
                          for (int64_t i = first; i < first + count; ++i) {
                            const int64_t start = masks.offsets(i / masks.length())[0] +
                                                  i % masks.length() * masks.step(0);
                            softmax({x.at(i * area), has_mask ? mask.at(start) : nullptr,
                                     mask_strides[rank - 2], out.at(i * area), rows, columns,
                                     is_causal ? 1 : columns, is_causal ? 1 : 0, scale});
                          }
                        });
      };
}

Kernel bind_softmax_gradient(const KernelArgs& args, const Cpu& cpu) {
  const Tensor& weights = args.inputs[1];
  const int64_t columns = weights.shape().back();
  return [=, function = cpu.table(weights.dtype()).layers.softmax_gradient, threads = cpu.threads,
          gradient = Cursor(args.inputs[0]), y = Cursor(weights), out = Cursor(args.outputs[0]),
          rows = weights.elements() / columns, scale = args.node.attrs.number("scale")] {
    parallel_chunks(threads, rows, rows_per_task(columns), [&](int64_t first, int64_t count) {
      const int64_t at = first * columns;
      function(gradient.at(at), y.at(at), out.at(at), count, columns, scale);
    });
  };
}

}  // namespace

void register_softmax_kernels(KernelFactories& factories) {
  factories["Softmax"] = bind_softmax<&KernelTable::softmax>;
  factories["LogSoftmax"] = bind_softmax<&KernelTable::log_softmax>;
  factories["MaskedSoftmax"] = bind_masked_softmax;
  factories["SoftmaxGrad"] = bind_softmax_gradient;
}

}  // namespace tenterhook
