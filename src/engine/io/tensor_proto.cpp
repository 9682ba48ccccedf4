#include "io/tensor_proto.h"

#include <algorithm>
#include <array>

#include "io/bytes.h"

namespace tenterhook {
namespace {

constexpr std::array<int64_t, 6> kNumbers = {1, 2, 3, 9, 10, 7};  // In the order of DType.
constexpr int kDimField = 2;
constexpr int kSizeField = 1;

}  // namespace

int64_t to_tensorflow_dtype(DType dtype) { return kNumbers.at(static_cast<size_t>(dtype)); }

std::optional<DType> from_tensorflow_dtype(int64_t number) {
  const auto position = std::find(kNumbers.begin(), kNumbers.end(), number) - kNumbers.begin();
  if (position == static_cast<ptrdiff_t>(kNumbers.size())) return std::nullopt;
  return static_cast<DType>(position);
}

ProtoWriter encode_shape(const Shape& shape) {
  ProtoWriter message;
  for (const int64_t dim : shape)
    message.message({kDimField, "dim"}, ProtoWriter().integer({kSizeField, "size"}, dim));
  return message;
}

Shape decode_shape(const ProtoReader& message) {
  Shape shape;
  for (const ProtoReader& dim : message.messages(kDimField)) {
    push_stored_dim(shape, dim.integer(kSizeField));
  }
  return shape;
}

}  // namespace tenterhook
