#pragma once

#include <cstdint>
#include <functional>

// The products and convolutions of OpenBLAS and oneDNN, ready to be timed.

namespace tenterhook {

struct ProductShape {
  const char* use;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  bool transpose_a = false;
  bool transpose_b = false;
};

std::function<void()> openblas_product(const ProductShape& shape, const float* a, const float* b,
                                       float* out);
std::function<void()> onednn_product(const ProductShape& shape, const float* a, const float* b,
                                     float* out);

/// Square images and kernels, with no padding and a stride of 1.
struct ConvolutionShape {
  int64_t batch;
  int64_t side;
  int64_t channels;
  int64_t filters;
  int64_t size;

  int64_t output_side() const { return side - size + 1; }
};

enum class Pass { kForward, kInputGradient, kKernelGradient };

/// oneDNN chooses its layouts, and is not charged for converting to them.
std::function<void()> onednn_convolution(const ConvolutionShape& shape, Pass pass);

}  // namespace tenterhook
