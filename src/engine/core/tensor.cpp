#include "core/tensor.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/convert.h"
#include "core/error.h"
#include "core/memory.h"
#include "core/word_index.h"

namespace tenterhook {
namespace {

void store(const Tensor& tensor, int64_t first, int64_t count, double value) {
  if (tensor.dtype() == DType::kBool) value = value != 0 ? 1 : 0;
  visit_dtype(tensor.dtype(), [&](auto zero) {
    using T = decltype(zero);
    std::fill_n(tensor.data<T>() + first, count, convert<T>(value));
  });
}

std::string format_element(const Tensor& tensor, int64_t index) {
  const double value = tensor.at(index);
  if (is_float(tensor.dtype())) return format_number(value);
  if (tensor.dtype() == DType::kBool) return value != 0 ? "TRUE" : "FALSE";
  if (tensor.dtype() != DType::kString) return std::to_string(convert<int64_t>(value));
  return value < 0 ? "NA" : tensor.type().dictionary->at(static_cast<size_t>(value));
}

}  // namespace

std::string to_string(const TensorType& type) { return text(type.dtype, " ", type.shape); }

TensorType::TensorType(DType element_type, const Shape& dimensions, const Dictionary& words)
    : dtype(element_type), shape(dimensions), dictionary(words) {}

TENTERHOOK_DEFINE_COPIES(TensorType);
TENTERHOOK_DEFINE_COPIES(Tensor);

Tensor::Tensor(TensorType type) : type_(std::move(type)), elements_(type_.shape.elements()) {
  require(elements_ != kUnknown, "A value needs known dimensions, not ", type_.shape, ".");
  memory_ = allocate_host(bytes());
}

Tensor::Tensor(TensorType type, std::shared_ptr<std::byte> memory)
    : type_(std::move(type)), elements_(type_.shape.elements()), memory_(std::move(memory)) {}

Tensor Tensor::filled(const TensorType& type, double value) {
  Tensor tensor(type);
  store(tensor, 0, tensor.elements(), value);
  return tensor;
}

Tensor Tensor::from_values(DType dtype, const Shape& shape, const std::vector<double>& values) {
  require(shape.elements() == static_cast<int64_t>(values.size()), "Can't arrange ", values.size(),
          " values in shape ", shape, ".");
  Tensor tensor({dtype, shape});
  for (int64_t i = 0; i < tensor.elements(); ++i) store(tensor, i, 1, values[i]);
  return tensor;
}

Tensor Tensor::from_strings(std::vector<std::string> values) {
  const Shape shape{static_cast<int64_t>(values.size())};
  Tensor tensor({DType::kString, shape, make_dictionary(std::move(values))});
  std::iota(tensor.data<int32_t>(), tensor.data<int32_t>() + tensor.elements(), 0);
  return tensor;
}

std::vector<double> Tensor::values() const {
  std::vector<double> result(elements_);
  for (int64_t i = 0; i < elements_; ++i) result[i] = at(i);
  return result;
}

bool Tensor::is_finite() const {
  return visit_dtype(dtype(), [&](auto zero) {
    const auto* first = data<decltype(zero)>();
    return std::all_of(first, first + elements_, [](auto value) { return std::isfinite(value); });
  });
}

bool Tensor::is_identical_to(const Tensor& other) const {
  return type_ == other.type_ &&
         (raw() == other.raw() || std::memcmp(raw(), other.raw(), bytes()) == 0);
}

Tensor Tensor::view(TensorType type, int64_t offset) const {
  return {std::move(type), std::shared_ptr<std::byte>(memory_, raw() + offset)};
}

Tensor Tensor::clone() const {
  Tensor copy(type_);
  std::memcpy(copy.raw(), raw(), bytes());
  return copy;
}

std::string to_string(const Tensor& tensor) {
  constexpr int64_t kShown = 10;
  if (tensor.shape().rank() == 0) return format_element(tensor, 0);
  std::vector<std::string> parts;
  for (int64_t i = 0; i < std::min(kShown, tensor.elements()); ++i) {
    parts.push_back(format_element(tensor, i));
  }
  if (tensor.elements() > kShown) parts.emplace_back("...");
  return text("[", join(parts, " "), "]");
}

}  // namespace tenterhook
