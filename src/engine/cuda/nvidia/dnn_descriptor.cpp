#include "cuda/nvidia/dnn_descriptor.h"

#include <algorithm>
#include <array>

#include "core/error.h"

namespace tenterhook::gpu {
namespace {

constexpr std::array<int64_t, 3> kTensorIds = {'x', 'w', 'y'};

/// cuDNN names the same six attributes anew for each of the three operations.
struct OperationNames {
  cudnnBackendDescriptorType_t type;
  Descriptor::Attribute x, filters, y, convolution, alpha, beta;
};

OperationNames names_for(Convolution::Output output) {
  if (output == Convolution::Output::kY) {
    return {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
            CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA};
  }
  if (output == Convolution::Output::kX) {
    return {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
            CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA};
  }
  return {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
          CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA};
}

cudnnDataType_t to_dnn_dtype(DType dtype) {
  return dtype == DType::kFloat64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
}

Descriptor describe_tensor(DType dtype, const ImageLayout& layout, int64_t id) {
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, to_dnn_dtype(dtype))
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, layout.dimensions)
      .set(CUDNN_ATTR_TENSOR_STRIDES, layout.strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, layout.alignment)
      .finalize();
}

Descriptor describe_window(const Convolution& call) {
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, to_dnn_dtype(call.dtype))
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64,
           static_cast<int64_t>(call.strides.size()))
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, call.padding_before)
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, call.padding_after)
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, call.dilations)
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, call.strides)
      .finalize();
}

Descriptor describe_operation(const Convolution& call) {
  const OperationNames names = names_for(call.output);
  Descriptor operation(names.type);
  operation.set(names.x, describe_tensor(call.dtype, call.x, kTensorIds[0]))
      .set(names.filters, describe_tensor(call.dtype, call.filters, kTensorIds[1]))
      .set(names.y, describe_tensor(call.dtype, call.y, kTensorIds[2]))
      .set(names.convolution, describe_window(call));
  if (call.dtype == DType::kFloat64) {
    operation.set(names.alpha, CUDNN_TYPE_DOUBLE, 1.0).set(names.beta, CUDNN_TYPE_DOUBLE, 0.0);
  } else {
    operation.set(names.alpha, CUDNN_TYPE_FLOAT, 1.0F).set(names.beta, CUDNN_TYPE_FLOAT, 0.0F);
  }
  return operation;
}

/// Finalises it. To be malformed, rather than unsupported, is an error.
bool is_supported(const Descriptor& descriptor) {
  const cudnnStatus_t status = descriptor.try_finalize();
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) return false;
  DnnLibrary::get().check(status, "accept a convolution");
  return true;
}

}  // namespace

const DnnLibrary& DnnLibrary::get() {
  static const DnnLibrary loaded = [] {
    const auto load = [](const char* part) {
      return SharedLibrary(TENTERHOOK_CUDNN_LIBRARIES, text("libcudnn", part, ".so.", CUDNN_MAJOR));
    };
    // cuDNN would load its parts itself, and end the process if one were missing.
    for (const char* part : {"_graph", "_engines_precompiled", "_engines_runtime_compiled",
                             "_heuristic", "_ops", "_cnn"}) {
      load(part);
    }
    const SharedLibrary whole = load("");
    // One that is for another CUDA would end the process when it missed that one's cuBLASLt.
    const size_t its_cuda = TENTERHOOK_FIND(whole, cudnnGetCudartVersion)() / 1000;
    if (its_cuda != CUDART_VERSION / 1000) {
      fail(ErrorCode::kUnavailable, "The cuDNN library that was found is for CUDA ", its_cuda,
           ", not ", CUDART_VERSION / 1000, ".");
    }
    return DnnLibrary{whole};
  }();
  return loaded;
}

void DnnLibrary::check(cudnnStatus_t status, const char* doing) const {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 512> reason{};
  last_error(reason.data(), reason.size() - 1);
  const bool lacks_memory = status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ||
                            status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
  fail(lacks_memory ? ErrorCode::kResourceExhausted : ErrorCode::kUnavailable, "cuDNN failed to ",
       doing, ": ", status_string(status), ".", reason[0] == 0 ? "" : "\n", reason.data());
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  const DnnLibrary& dnn = DnnLibrary::get();
  cudnnBackendDescriptor_t made = nullptr;
  dnn.check(dnn.create_descriptor(type, &made), "make a descriptor");
  raw_.reset(made, [&dnn](cudnnBackendDescriptor_t descriptor) {
    if (!is_cuda_inherited()) dnn.destroy_descriptor(descriptor);
  });
}

Descriptor& Descriptor::set(Attribute attribute, Type type, int64_t count, const void* values) {
  const DnnLibrary& dnn = DnnLibrary::get();
  dnn.check(dnn.set(raw(), attribute, type, count, values), "set an attribute");
  return *this;
}

Descriptor& Descriptor::set(Attribute attribute, const Integers& values) {
  return set(attribute, CUDNN_TYPE_INT64, static_cast<int64_t>(values.size()), values.data());
}

Descriptor& Descriptor::set(Attribute attribute, const Descriptor& part) {
  kept_.push_back(part);
  return set(attribute, CUDNN_TYPE_BACKEND_DESCRIPTOR, part.raw());
}

Descriptor& Descriptor::finalize() {
  DnnLibrary::get().check(try_finalize(), "accept a description");
  return *this;
}

int64_t Descriptor::get(Attribute attribute, Type type, int64_t most, void* values) const {
  const DnnLibrary& dnn = DnnLibrary::get();
  int64_t count = 0;
  dnn.check(dnn.get_attribute(raw(), attribute, type, most, &count, values), "read an attribute");
  return std::min(count, most);
}

int64_t Descriptor::count(Attribute attribute) const {
  int64_t count = 0;
  const cudnnStatus_t status = DnnLibrary::get().get_attribute(
      raw(), attribute, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, &count, nullptr);
  return status == CUDNN_STATUS_SUCCESS ? count : 0;
}

std::vector<Descriptor> Descriptor::parts(Attribute attribute, cudnnBackendDescriptorType_t type,
                                          int64_t most) const {
  std::vector<Descriptor> found;
  std::vector<cudnnBackendDescriptor_t> raws;
  for (int64_t i = 0; i < most; ++i) {
    found.emplace_back(type).kept_.push_back(*this);
    raws.push_back(found.back().raw());
  }
  found.erase(found.begin() + get(attribute, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, raws.data()),
              found.end());
  return found;
}

std::optional<Descriptor> operation_graph(const Convolution& call, cudnnHandle_t handle) {
  const Descriptor operation = describe_operation(call);
  if (!is_supported(operation)) return std::nullopt;
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  if (handle != nullptr) graph.set(kHandleOfGraph, CUDNN_TYPE_HANDLE, 1, &handle);
  if (!is_supported(graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation))) return std::nullopt;
  return graph;
}

Descriptor operand_pack(void* const* operands, void* workspace) {
  return Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
      .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, Integers(kTensorIds.begin(), kTensorIds.end()))
      .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, kTensorIds.size(), operands)
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1, &workspace)
      .finalize();
}

}  // namespace tenterhook::gpu
