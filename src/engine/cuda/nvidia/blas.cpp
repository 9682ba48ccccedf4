#include "cuda/nvidia/blas.h"

#include "core/error.h"

namespace tenterhook::gpu {
namespace {

constexpr uint64_t kMostBlasWorkspace = uint64_t{32} << 20;

cudaDataType to_blas_dtype(DType dtype) {
  return dtype == DType::kFloat64 ? CUDA_R_64F : CUDA_R_32F;
}

cublasComputeType_t compute_type_of(const Gemm& gemm) {
  if (gemm.dtype == DType::kFloat64) return CUBLAS_COMPUTE_64F;
  if (gemm.allows_bfloat16) return CUBLAS_COMPUTE_32F_FAST_16BF;
  return gemm.allows_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

uint32_t epilogue_of(const Gemm& gemm) {
  if (gemm.has_bias) return gemm.has_relu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS;
  return gemm.has_relu ? CUBLASLT_EPILOGUE_RELU : CUBLASLT_EPILOGUE_DEFAULT;
}

/// `Stored` is the type that the header gives for the attribute.
template <typename Stored, typename Setter, typename Descriptor, typename Attribute, typename Given>
void set(Setter setter, Descriptor descriptor, Attribute attribute, Given given) {
  const auto value = static_cast<Stored>(given);
  BlasLibrary::get().check(setter(descriptor, attribute, &value, sizeof(value)),
                           "set an attribute");
}

std::shared_ptr<cublasLtMatmulDescOpaque_t> make_operation(const Gemm& gemm, const void* bias) {
  const BlasLibrary& blas = BlasLibrary::get();
  cublasLtMatmulDesc_t made = nullptr;
  blas.check(blas.create_operation(&made, compute_type_of(gemm), to_blas_dtype(gemm.dtype)),
             "describe a product");
  std::shared_ptr<cublasLtMatmulDescOpaque_t> owned(made, blas.destroy_operation);
  const auto reading = [](bool transposes) { return transposes ? CUBLAS_OP_T : CUBLAS_OP_N; };
  set<int32_t>(blas.set_operation, made, CUBLASLT_MATMUL_DESC_TRANSA, reading(gemm.transposes_a));
  set<int32_t>(blas.set_operation, made, CUBLASLT_MATMUL_DESC_TRANSB, reading(gemm.transposes_b));
  set<uint32_t>(blas.set_operation, made, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue_of(gemm));
  if (gemm.has_bias) {
    set<const void*>(blas.set_operation, made, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  }
  return owned;
}

std::shared_ptr<cublasLtMatrixLayoutOpaque_t> make_layout(const Gemm& gemm,
                                                          const MatrixLayout& layout) {
  const BlasLibrary& blas = BlasLibrary::get();
  cublasLtMatrixLayout_t made = nullptr;
  blas.check(blas.create_layout(&made, to_blas_dtype(gemm.dtype), layout.rows, layout.columns,
                                layout.leading),
             "describe a matrix");
  std::shared_ptr<cublasLtMatrixLayoutOpaque_t> owned(made, blas.destroy_layout);
  if (gemm.batch == 1) return owned;
  set<int32_t>(blas.set_layout, made, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, gemm.batch);
  set<int64_t>(blas.set_layout, made, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
               layout.batch_stride);
  return owned;
}

std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> make_preference(const Gemm& gemm) {
  const BlasLibrary& blas = BlasLibrary::get();
  cublasLtMatmulPreference_t made = nullptr;
  blas.check(blas.create_preference(&made), "describe a search");
  std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> owned(made, blas.destroy_preference);
  set<uint64_t>(blas.set_preference, made, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                kMostBlasWorkspace);
  for (const auto& [attribute, layout] :
       {std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, gemm.a},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, gemm.b},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, gemm.out},
        {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, gemm.out}}) {
    set<uint32_t>(blas.set_preference, made, attribute, layout.alignment);
  }
  return owned;
}

class GemmPlan final : public LibraryPlan {
 public:
  GemmPlan(cublasLtHandle_t handle, cudaStream_t stream, const Gemm& gemm,
           const cublasLtMatmulHeuristicResult_t& way)
      : handle_(handle), stream_(stream), gemm_(gemm), way_(way) {}

  int64_t workspace_bytes() const override { return static_cast<int64_t>(way_.workspaceSize); }

  Kernel bind(const Operands& operands, void* workspace) override {
    return [this, operands, workspace, call = GemmDescriptors(gemm_, operands[3])] {
      gemm_.dtype == DType::kFloat64 ? multiply<double>(call, operands, workspace)
                                     : multiply<float>(call, operands, workspace);
    };
  }

 private:
  template <typename T>
  void multiply(const GemmDescriptors& call, const Operands& operands, void* workspace) const {
    const BlasLibrary& blas = BlasLibrary::get();
    const T alpha = 1;
    const T beta = gemm_.accumulates ? 1 : 0;
    blas.check(
        blas.multiply(handle_, call.operation.get(), &alpha, operands[0], call.a.get(), operands[1],
                      call.b.get(), &beta, operands[2], call.out.get(), operands[2], call.out.get(),
                      &way_.algo, workspace, way_.workspaceSize, stream_),
        "multiply");
  }

  cublasLtHandle_t handle_;
  cudaStream_t stream_;
  Gemm gemm_;
  cublasLtMatmulHeuristicResult_t way_;
};

}  // namespace

const BlasLibrary& BlasLibrary::get() {
  static const BlasLibrary loaded{
      {TENTERHOOK_CUBLAS_LIBRARIES, text("libcublasLt.so.", CUBLAS_VER_MAJOR)}};
  return loaded;
}

void BlasLibrary::check(cublasStatus_t status, const char* doing) const {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorCode::kResourceExhausted
                                            : ErrorCode::kUnavailable,
       "cuBLASLt failed to ", doing, ": ", status_string(status), ".");
}

GemmDescriptors::GemmDescriptors(const Gemm& gemm, const void* bias)
    : operation(make_operation(gemm, bias)),
      a(make_layout(gemm, gemm.a)),
      b(make_layout(gemm, gemm.b)),
      out(make_layout(gemm, gemm.out)),
      preference(make_preference(gemm)) {}

Blas::Blas(cudaStream_t stream) : stream_(stream) {
  BlasLibrary::get().check(BlasLibrary::get().create(&handle_), "start");
}

std::shared_ptr<LibraryPlan> Blas::plan(const Gemm& gemm) const {
  // The search reads nothing of the bias but its alignment, so give it the least that one has.
  alignas(2 * Gemm::kBiasAlignment) static const std::byte stand_in[2 * Gemm::kBiasAlignment] = {};
  const GemmDescriptors call(gemm, stand_in + Gemm::kBiasAlignment);
  const BlasLibrary& blas = BlasLibrary::get();
  cublasLtMatmulHeuristicResult_t way{};
  int found = 0;
  const cublasStatus_t status =
      blas.suggest(handle_, call.operation.get(), call.a.get(), call.b.get(), call.out.get(),
                   call.out.get(), call.preference.get(), 1, &way, &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE)
    return nullptr;
  blas.check(status, "plan a product");
  if (found == 0 || way.state != CUBLAS_STATUS_SUCCESS) return nullptr;
  return std::make_shared<GemmPlan>(handle_, stream_, gemm, way);
}

}  // namespace tenterhook::gpu
