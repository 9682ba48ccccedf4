#include "cpu/kernels.h"

namespace tenterhook {
namespace {

Kernel bind_loss(const KernelArgs& args, const Cpu& cpu) {
  const Tensor& labels = args.inputs[0];
  const DType dtype = args.outputs[0].dtype();
  const int64_t rows = args.outputs[0].elements();
  const int64_t classes = args.outputs[1].elements() / rows;
  return [=, span = cpu.table(dtype).loss(args.node.op.name.c_str()), threads = cpu.threads,
          ids = is_integer(labels.dtype()) ? labels.data<int32_t>() : nullptr,
          label_data = labels.raw(), label_bytes = labels.bytes() / rows, size = size_of(dtype),
          predictions = args.inputs[1].raw(), losses = args.outputs[0].raw(),
          slopes = args.outputs[1].raw(), delta = args.node.attrs.number("delta", 0),
          chunk = rows_per_task(classes)] {
    if (ids != nullptr) check_range(DataProblem::Kind::kClass, ids, rows, classes - 1);
    parallel_chunks(threads, rows, chunk, [&](int64_t first, int64_t count) {
      const int64_t offset = first * classes * size;
      span({label_data + first * label_bytes, predictions + offset, losses + first * size,
            slopes + offset, count, classes, delta});
    });
  };
}

}  // namespace

void register_loss_kernels(KernelFactories& factories) {
  for (const char* name : {"SquaredError", "AbsoluteError", "HuberError", "SigmoidCrossEntropy",
                           "SoftmaxCrossEntropy", "SparseSoftmaxCrossEntropy"}) {
    factories[name] = bind_loss;
  }
}

}  // namespace tenterhook
