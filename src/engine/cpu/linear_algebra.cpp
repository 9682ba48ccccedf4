#include "ops/maths/linear_algebra.h"

#include "cpu/kernels.h"

namespace tenterhook {
namespace {

/// A team of one.
struct SoleWorker {
  template <typename Work>
  void each(int64_t count, const Work& work) const {
    for (int64_t i = 0; i < count; ++i) work(i);
  }
};

Kernel bind_matrix_systems(const KernelArgs& args, const Cpu& /*cpu*/) {
  const Tensor& out = args.outputs[0];
  const int64_t n = args.inputs[0].shape().back();
  const Tensor work = args.node.op.name == "Solve" ? Tensor(args.inputs[0].type()) : Tensor();
  return visit_float(out.dtype(), [&](auto zero) -> Kernel {
    using T = decltype(zero);
    const MatrixSystems<T> systems{args.inputs[0].data<T>(),
                                   args.inputs.size() > 1 ? args.inputs[1].data<T>() : nullptr,
                                   work.data<T>(),
                                   out.data<T>(),
                                   n,
                                   out.shape().back(),
                                   args.node.attrs.flag("lower")};
    return [systems, work, matrices = args.inputs[0].elements() / (n * n)] {
      for (int64_t i = 0; i < matrices; ++i) {
        if (const DataProblem problem = systems.run(SoleWorker(), i)) fail_with(problem);
      }
    };
  });
}

}  // namespace

void register_linear_algebra_kernels(KernelFactories& factories) {
  for (const char* name : {"Cholesky", "Solve", "TriangularSolve"})
    factories[name] = bind_matrix_systems;
}

}  // namespace tenterhook
