#include <gtest/gtest.h>

#include "cuda/gpu.h"
#include "cuda/nvidia/blas.h"
#include "cuda/nvidia/dnn_descriptor.h"
#include "cuda/nvidia/status.h"
#include "gpu/gpu_fixture.h"
#include "placement/probe.h"
#include "simulator/simulator.h"
#include "support/built_case.h"

// NVIDIA's own libraries, as far as they work with no GPU.

namespace tenterhook::gpu {
namespace {

template <typename T, typename Getter, typename Descriptor, typename Attribute>
T read_back(Getter getter, const Descriptor& descriptor, Attribute attribute) {
  T value{};
  size_t bytes = 0;
  BlasLibrary::get().check(getter(descriptor.get(), attribute, &value, sizeof(value), &bytes),
                           "read an attribute");
  return value;
}

/// The call as cuBLASLt has understood it.
Gemm understood(const GemmDescriptors& call, const void*& bias) {
  const SharedLibrary& file = BlasLibrary::get().file;
  const auto of_layout = TENTERHOOK_FIND(file, cublasLtMatrixLayoutGetAttribute);
  const auto of_operation = TENTERHOOK_FIND(file, cublasLtMatmulDescGetAttribute);
  const auto layout = [&](const auto& matrix) -> MatrixLayout {
    EXPECT_EQ(read_back<int32_t>(of_layout, matrix, CUBLASLT_MATRIX_LAYOUT_ORDER),
              CUBLASLT_ORDER_COL);
    return {read_back<int64_t>(of_layout, matrix, CUBLASLT_MATRIX_LAYOUT_ROWS),
            read_back<int64_t>(of_layout, matrix, CUBLASLT_MATRIX_LAYOUT_COLS),
            read_back<int64_t>(of_layout, matrix, CUBLASLT_MATRIX_LAYOUT_LD),
            read_back<int64_t>(of_layout, matrix, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET), 1};
  };
  const auto setting = [&](cublasLtMatmulDescAttributes_t attribute) {
    return read_back<int32_t>(of_operation, call.operation, attribute);
  };
  EXPECT_EQ(setting(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE), CUBLAS_COMPUTE_32F);
  bias = read_back<const void*>(of_operation, call.operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER);
  return {DType::kFloat32,
          layout(call.a),
          layout(call.b),
          layout(call.out),
          setting(CUBLASLT_MATMUL_DESC_TRANSA) == CUBLAS_OP_T,
          setting(CUBLASLT_MATMUL_DESC_TRANSB) == CUBLAS_OP_T,
          read_back<int32_t>(of_layout, call.out, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT),
          (setting(CUBLASLT_MATMUL_DESC_EPILOGUE) & CUBLASLT_EPILOGUE_BIAS) != 0,
          (setting(CUBLASLT_MATMUL_DESC_EPILOGUE) & CUBLASLT_EPILOGUE_RELU) != 0};
}

TEST(Cublas, UnderstandsARowMajorProductWithItsEpilogue) {
  const auto drawn = [](const Shape& shape) {
    return floats(shape, random_numbers(shape.elements(), -1, 1, shape.elements()));
  };
  for (const int choice : {0, 1, 2, 3}) {
    const bool turns_left = choice % 2 == 1;
    const bool turns_right = choice / 2 == 1;
    const Tensor left = drawn(turns_left ? Shape{2, 5, 3} : Shape{2, 3, 5});
    const Tensor right = drawn(turns_right ? Shape{2, 7, 5} : Shape{2, 5, 7});
    const Tensor bias = drawn({7});
    const Tensor out({DType::kFloat32, {2, 3, 7}});
    const auto matrices = [](const Tensor& x, bool is_transposed) {
      return RowMajor{x.raw(),      x.shape()[1],  x.shape()[2],
                      x.shape()[2], is_transposed, x.elements() / 2};
    };
    Gemm gemm = row_major_gemm(DType::kFloat32, matrices(left, turns_left),
                               matrices(right, turns_right), matrices(out, false));
    gemm.batch = 2;
    gemm.has_bias = gemm.has_relu = true;
    const void* its_bias = nullptr;
    const Gemm call = understood({gemm, bias.raw()}, its_bias);
    EXPECT_EQ(its_bias, bias.raw());
    reference_gemm(call, {right.raw(), left.raw(), out.raw(), bias.raw()});

    const auto g = make_graph();
    const Value product =
        g->batch_matmul(g->constant(left), g->constant(right), turns_left, turns_right);
    const Value expected = g->op("Relu", {g->add(product, g->constant(bias))});
    EXPECT_TRUE(is_close(out, open_session(g).run({expected})[0], 1e-6)) << choice;
  }
}

TEST(Cublas, IsToldToRoundOnlyFloat32AndOnlyIfItMay) {
  const auto compute_type = [](DType dtype, bool allows_tf32, bool allows_bfloat16 = false) {
    const RowMajor square{nullptr, 8, 8, 8};
    Gemm gemm = row_major_gemm(dtype, square, square, square);
    gemm.allows_tf32 = allows_tf32;
    gemm.allows_bfloat16 = allows_bfloat16;
    return read_back<int32_t>(
        TENTERHOOK_FIND(BlasLibrary::get().file, cublasLtMatmulDescGetAttribute),
        GemmDescriptors(gemm, nullptr).operation, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE);
  };
  EXPECT_EQ(compute_type(DType::kFloat32, false), CUBLAS_COMPUTE_32F);
  EXPECT_EQ(compute_type(DType::kFloat32, true), CUBLAS_COMPUTE_32F_FAST_TF32);
  EXPECT_EQ(compute_type(DType::kFloat32, true, true), CUBLAS_COMPUTE_32F_FAST_16BF);
  EXPECT_EQ(compute_type(DType::kFloat64, true, true), CUBLAS_COMPUTE_64F);
}

using GpuLibraries = OnGpu;

// TF32 has no room for the last bit of these factors. The product is large so that cuBLASLt takes
// the tensor cores when it may.
TEST_F(GpuLibraries, RoundToTf32OnlyIfTheyMay) {
  constexpr int64_t kSide = 1024;
  constexpr int kFirstGenerationWithTf32 = 8;
  int generation = 0;
  check(cudaDeviceGetAttribute(&generation, cudaDevAttrComputeCapabilityMajor, 0), "describe");
  const auto graph = std::make_shared<ProbeGraph>(standard_ops(), DType::kFloat32);
  const TensorType square{DType::kFloat32, {kSide, kSide}};
  const Value product = graph->matmul(graph->input(Tensor::filled(square, 1 + 0x1p-12)),
                                      graph->input(Tensor::filled(square, 1)));
  AcceleratorOptions options;
  for (const bool is_allowed : {false, true}) {
    options.allow_tf32 = is_allowed;
    const bool is_rounded = is_allowed && generation >= kFirstGenerationWithTf32;
    EXPECT_EQ(Session(graph, {gpu(options), nullptr}).run({product}, graph->feeds())[0].at(0),
              is_rounded ? kSide : kSide * (1 + 0x1p-12));
  }
}

std::vector<Convolution> convolutions_of_the_op_cases() {
  OpCases cases;
  add_window_cases(cases);
  std::vector<Convolution> calls;
  for (const OpCase& op_case : cases) {
    const BuiltCase built(op_case, DType::kFloat32);
    const Shape& x = op_case.inputs[0].shape;
    if (!built.fetches[0].is("Conv") || x.elements() == 0) continue;
    const Shape& kernel = op_case.inputs[1].shape;
    const Window window =
        with_even_padding(convolution_window(x, kernel, built.fetches[0].node->attrs));
    using Output = Convolution::Output;
    for (const Output output : {Output::kY, Output::kX, Output::kFilters}) {
      for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
        calls.push_back(describe_convolution(dtype, output, window, kernel.back(), {}));
      }
    }
  }
  return calls;
}

TEST(Cudnn, AcceptsEveryConvolutionAndNoticesAWrongShape) {
  std::vector<Convolution> calls = convolutions_of_the_op_cases();
  ASSERT_GT(calls.size(), 100);
  for (size_t i = 0; i < calls.size(); ++i) EXPECT_TRUE(operation_graph(calls[i], nullptr)) << i;
  ++calls[0].y.dimensions.back();
  EXPECT_ERROR(kUnavailable, "BAD_PARAM", operation_graph(calls[0], nullptr));
}

TEST(Cudnn, AcceptsOperands) {
  const Tensor memory({DType::kFloat32, {64}});
  const LibraryPlan::Operands operands{memory.raw(), memory.raw() + 64, memory.raw() + 128};
  EXPECT_NO_THROW(operand_pack(operands.data(), memory.raw() + 192));
}

TEST(Cuda, SaysWhyThereIsNoGpu) {
  const auto expect_diagnosis = [](const char* words, cudaError_t status, int driver_version) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, diagnose(status, driver_version, 13000));
  };
  expect_diagnosis("No NVIDIA driver", cudaErrorInsufficientDriver, 0);
  expect_diagnosis("supports CUDA 12.4, and tenterhook was built with 13.0",
                   cudaErrorInsufficientDriver, 12040);
  expect_diagnosis("stub", cudaErrorStubLibrary, 0);
  expect_diagnosis("finds no GPU", cudaErrorNoDevice, 13000);
  expect_diagnosis("cudaErrorSystemDriverMismatch", cudaErrorSystemDriverMismatch, 13000);
  EXPECT_ERROR(kUnavailable, "libabsent.so.1 can't be loaded",
               SharedLibrary("/", "libabsent.so.1"));
  EXPECT_ERROR(kUnavailable, "no symbol absent", BlasLibrary::get().file.find<void*>("absent"));
  EXPECT_ERROR(kResourceExhausted, "to copy", check(cudaErrorMemoryAllocation, "copy"));
  EXPECT_ERROR(kUnavailable, "exclusive mode", check(cudaErrorDevicesUnavailable, "start"));
  EXPECT_ERROR(kUnavailable, "TENTERHOOK_CUDA_ARCHS",
               check(cudaErrorNoKernelImageForDevice, "run"));
}

TEST(Cuda, IsRefusedWithNoDriver) {
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  if (driver_version != 0) GTEST_SKIP() << "This machine has a driver.";
  FakeHost host;
  EXPECT_ERROR(kUnavailable, "NVIDIA driver", choose_device({DeviceChoice::kGpu}, {}, host));
  EXPECT_EQ(choose_device({}, {1e12}, host)->accelerator(), nullptr);
}

}  // namespace
}  // namespace tenterhook::gpu
