#include "ops/maths/linear_algebra.h"

#include "cuda/kernels/kernels.h"

namespace tenterhook::gpu {
namespace {

// A team takes a matrix.
template <typename T>
struct SolveMatrices {
  MatrixSystems<T> systems;
  DataProblem* problems;

  TENTERHOOK_HOST_DEVICE void operator()(const Team& team, int64_t matrix) const {
    const DataProblem problem = systems.run(team, matrix);
    team.once([&] { problems[matrix] = problem; });
  }

  static void bind(const KernelArgs& args, KernelBuilder& build) {
    const Tensor& a = args.inputs[0];
    const int64_t n = a.shape().back();
    const int64_t matrices = a.elements() / (n * n);
    auto* found = build.scratch<DataProblem>(matrices);
    const MatrixSystems<T> bound{
        a.data<T>(),
        args.inputs.size() > 1 ? args.inputs[1].data<T>() : nullptr,
        args.node.op.name == "Solve" ? build.scratch<T>(a.elements()) : nullptr,
        args.outputs[0].data<T>(),
        n,
        args.outputs[0].shape().back(),
        args.node.attrs.flag("lower")};
    build.rows(matrices, n * n, SolveMatrices{bound, found});
    build.check(matrices, [=] TENTERHOOK_HOST_DEVICE(int64_t i) { return found[i]; });
  }
};

}  // namespace

void register_linear_algebra_kernels(KernelFactories& factories) {
  for (const char* name : {"Cholesky", "Solve", "TriangularSolve"})
    factories[name] = for_floats<SolveMatrices>;
}

}  // namespace tenterhook::gpu
