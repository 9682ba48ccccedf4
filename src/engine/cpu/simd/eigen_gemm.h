#pragma once

#include "cpu/simd/kernel_table.h"

namespace tenterhook {

/// The portable matrix products. Eigen is compiled in one file, at the compiler's default flags.
void eigen_gemm_float32(const GemmArgs& args);
void eigen_gemm_float64(const GemmArgs& args);

}  // namespace tenterhook
