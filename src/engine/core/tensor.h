#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/dtype.h"
#include "core/out_of_line.h"
#include "core/shape.h"

namespace tenterhook {

/// The distinct UTF-8 values that the codes of a string tensor index. A code of -1 is missing.
using Dictionary = std::shared_ptr<const std::vector<std::string>>;

/// The code that fills out a row with fewer strings than the others.
constexpr int32_t kPaddingCode = -2;

/// What is known of a tensor before it is computed. The dictionary belongs to the type, so work
/// on strings is done once per distinct value, when a plan is compiled.
struct TensorType {
  TensorType() = default;
  TensorType(DType element_type, const Shape& dimensions)
      : dtype(element_type), shape(dimensions) {}
  TensorType(DType element_type, const Shape& dimensions, const Dictionary& words);
  TENTERHOOK_DECLARE_COPIES(TensorType);

  DType dtype = DType::kFloat32;
  Shape shape;
  Dictionary dictionary = nullptr;

  TensorType with_shape(const Shape& other) const { return {dtype, other, dictionary}; }
  int64_t bytes() const { return shape.elements() * size_of(dtype); }
  bool operator==(const TensorType& other) const {
    return dtype == other.dtype && shape == other.shape && dictionary == other.dictionary;
  }
};

std::string to_string(const TensorType& type);

/// A row-major array. A Tensor is a handle: copies share the same memory, and clone() makes new
/// memory. The methods that read or write elements need memory on the host.
class Tensor {
 public:
  Tensor() = default;
  /// Allocates host memory and leaves it uninitialised.
  explicit Tensor(TensorType type);
  Tensor(TensorType type, std::shared_ptr<std::byte> memory);
  TENTERHOOK_DECLARE_COPIES(Tensor);

  static Tensor filled(const TensorType& type, double value);
  static Tensor scalar(DType dtype, double value) { return filled({dtype, {}}, value); }
  static Tensor from_values(DType dtype, const Shape& shape, const std::vector<double>& values);
  /// A vector of strings, each its own dictionary entry.
  static Tensor from_strings(std::vector<std::string> values);

  explicit operator bool() const { return memory_ != nullptr; }
  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t elements() const { return elements_; }
  int64_t bytes() const { return elements_ * size_of(type_.dtype); }

  std::byte* raw() const { return memory_.get(); }
  template <typename T>
  T* data() const {
    return reinterpret_cast<T*>(memory_.get());
  }

  /// The element at a row-major position, converted. A string gives its code.
  double at(int64_t index) const {
    return visit_dtype(
        dtype(), [&](auto zero) { return static_cast<double>(data<decltype(zero)>()[index]); });
  }
  std::vector<double> values() const;
  bool is_finite() const;
  /// Whether the types and all the bytes are equal.
  bool is_identical_to(const Tensor& other) const;

  /// The same memory, from `offset` bytes on, seen as another type.
  Tensor view(TensorType type, int64_t offset = 0) const;
  Tensor clone() const;

 private:
  TensorType type_;
  int64_t elements_ = 0;
  std::shared_ptr<std::byte> memory_;
};

/// Formats the first few elements for a log line: `0.25`, `[1 2 3]`, `[1 2 3 ...]`.
std::string to_string(const Tensor& tensor);

}  // namespace tenterhook
