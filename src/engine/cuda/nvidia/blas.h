#pragma once

#include <cublasLt.h>

#include <memory>

#include "cuda/driver.h"
#include "core/shared_library.h"

namespace tenterhook::gpu {

/// The functions of cuBLASLt that are used.
struct BlasLibrary {
  /// Loads it on the first call.
  static const BlasLibrary& get();

  /// Throws unless the call succeeded. `doing` follows "cuBLASLt failed to".
  void check(cublasStatus_t status, const char* doing) const;

  SharedLibrary file;
  decltype(&cublasLtGetStatusString) status_string = TENTERHOOK_FIND(file, cublasLtGetStatusString);
  decltype(&cublasLtCreate) create = TENTERHOOK_FIND(file, cublasLtCreate);
  decltype(&cublasLtMatmul) multiply = TENTERHOOK_FIND(file, cublasLtMatmul);
  decltype(&cublasLtMatmulAlgoGetHeuristic) suggest =
      TENTERHOOK_FIND(file, cublasLtMatmulAlgoGetHeuristic);
  decltype(&cublasLtMatmulDescCreate) create_operation =
      TENTERHOOK_FIND(file, cublasLtMatmulDescCreate);
  decltype(&cublasLtMatmulDescSetAttribute) set_operation =
      TENTERHOOK_FIND(file, cublasLtMatmulDescSetAttribute);
  decltype(&cublasLtMatmulDescDestroy) destroy_operation =
      TENTERHOOK_FIND(file, cublasLtMatmulDescDestroy);
  decltype(&cublasLtMatrixLayoutCreate) create_layout =
      TENTERHOOK_FIND(file, cublasLtMatrixLayoutCreate);
  decltype(&cublasLtMatrixLayoutSetAttribute) set_layout =
      TENTERHOOK_FIND(file, cublasLtMatrixLayoutSetAttribute);
  decltype(&cublasLtMatrixLayoutDestroy) destroy_layout =
      TENTERHOOK_FIND(file, cublasLtMatrixLayoutDestroy);
  decltype(&cublasLtMatmulPreferenceCreate) create_preference =
      TENTERHOOK_FIND(file, cublasLtMatmulPreferenceCreate);
  decltype(&cublasLtMatmulPreferenceSetAttribute) set_preference =
      TENTERHOOK_FIND(file, cublasLtMatmulPreferenceSetAttribute);
  decltype(&cublasLtMatmulPreferenceDestroy) destroy_preference =
      TENTERHOOK_FIND(file, cublasLtMatmulPreferenceDestroy);
};

/// A Gemm as cuBLASLt's descriptors. Making them needs no GPU.
struct GemmDescriptors {
  GemmDescriptors(const Gemm& gemm, const void* bias);

  std::shared_ptr<cublasLtMatmulDescOpaque_t> operation;
  std::shared_ptr<cublasLtMatrixLayoutOpaque_t> a;
  std::shared_ptr<cublasLtMatrixLayoutOpaque_t> b;
  std::shared_ptr<cublasLtMatrixLayoutOpaque_t> out;
  std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> preference;
};

/// Matrix products in one stream. Like its stream, it lasts as long as the process.
class Blas {
 public:
  explicit Blas(cudaStream_t stream);

  /// Null if cuBLASLt has no way to do it.
  std::shared_ptr<LibraryPlan> plan(const Gemm& gemm) const;

 private:
  cudaStream_t stream_;
  cublasLtHandle_t handle_ = nullptr;
};

}  // namespace tenterhook::gpu
