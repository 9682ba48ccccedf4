#pragma once

#include <cstdint>
#include <optional>

#include "core/shape.h"
#include "core/dtype.h"
#include "io/protobuf.h"

// How TensorFlow's messages write a dtype and a shape.

namespace tenterhook {

int64_t to_tensorflow_dtype(DType dtype);
/// Nothing for a dtype that the engine lacks.
std::optional<DType> from_tensorflow_dtype(int64_t number);

ProtoWriter encode_shape(const Shape& shape);
Shape decode_shape(const ProtoReader& message);

}  // namespace tenterhook
