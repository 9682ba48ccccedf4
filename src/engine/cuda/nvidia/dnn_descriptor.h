#pragma once

// So that the compiler objects to any use of the legacy interface.
#define CUDNN_WARN_DEPRECATED
#include <cudnn.h>

#include <memory>
#include <optional>
#include <vector>

#include "cuda/driver.h"
#include "core/shared_library.h"

namespace tenterhook::gpu {

// These two are deprecated in favour of a descriptor of the device, which cuDNN lacks before 9.8.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
constexpr cudnnBackendAttributeName_t kHandleOfGraph = CUDNN_ATTR_OPERATIONGRAPH_HANDLE;
constexpr cudnnBackendAttributeName_t kHandleOfPlan = CUDNN_ATTR_EXECUTION_PLAN_HANDLE;
#pragma GCC diagnostic pop

/// The functions of cuDNN that are used.
struct DnnLibrary {
  /// Loads it, and its parts, on the first call.
  static const DnnLibrary& get();

  /// Throws unless the call succeeded. `doing` follows "cuDNN failed to".
  void check(cudnnStatus_t status, const char* doing) const;

  SharedLibrary file;
  decltype(&cudnnGetErrorString) status_string = TENTERHOOK_FIND(file, cudnnGetErrorString);
  decltype(&cudnnGetLastErrorString) last_error = TENTERHOOK_FIND(file, cudnnGetLastErrorString);
  decltype(&cudnnCreate) create = TENTERHOOK_FIND(file, cudnnCreate);
  decltype(&cudnnSetStream) set_stream = TENTERHOOK_FIND(file, cudnnSetStream);
  decltype(&cudnnBackendCreateDescriptor) create_descriptor =
      TENTERHOOK_FIND(file, cudnnBackendCreateDescriptor);
  decltype(&cudnnBackendDestroyDescriptor) destroy_descriptor =
      TENTERHOOK_FIND(file, cudnnBackendDestroyDescriptor);
  decltype(&cudnnBackendSetAttribute) set = TENTERHOOK_FIND(file, cudnnBackendSetAttribute);
  decltype(&cudnnBackendGetAttribute) get_attribute =
      TENTERHOOK_FIND(file, cudnnBackendGetAttribute);
  decltype(&cudnnBackendFinalize) finalize = TENTERHOOK_FIND(file, cudnnBackendFinalize);
  decltype(&cudnnBackendExecute) execute = TENTERHOOK_FIND(file, cudnnBackendExecute);
};

/// A descriptor of cuDNN's graph interface. It keeps alive those that it refers to.
class Descriptor {
 public:
  using Attribute = cudnnBackendAttributeName_t;
  using Type = cudnnBackendAttributeType_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type);

  cudnnBackendDescriptor_t raw() const { return raw_.get(); }

  Descriptor& set(Attribute attribute, Type type, int64_t count, const void* values);
  template <typename T>
  Descriptor& set(Attribute attribute, Type type, const T& value) {
    return set(attribute, type, 1, &value);
  }
  Descriptor& set(Attribute attribute, const Integers& values);
  Descriptor& set(Attribute attribute, const Descriptor& part);

  cudnnStatus_t try_finalize() const { return DnnLibrary::get().finalize(raw()); }
  Descriptor& finalize();

  /// Writes up to `most` values, and gives their number.
  int64_t get(Attribute attribute, Type type, int64_t most, void* values) const;
  /// How many descriptors the attribute has.
  int64_t count(Attribute attribute) const;
  /// Up to `most` descriptors of `type`.
  std::vector<Descriptor> parts(Attribute attribute, cudnnBackendDescriptorType_t type,
                                int64_t most) const;

 private:
  std::vector<Descriptor> kept_;
  std::shared_ptr<void> raw_;
};

/// The finalised graph of one operation, unless cuDNN does not support it. It needs no GPU if
/// `handle` is null.
std::optional<Descriptor> operation_graph(const Convolution& call, cudnnHandle_t handle);
/// What that graph is run on: x, the filters and y.
Descriptor operand_pack(void* const* operands, void* workspace);

}  // namespace tenterhook::gpu
