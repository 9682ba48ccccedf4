#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "core/tensor.h"

// Named tensors as one run of bytes: how an estimator's weights travel inside an R object.
//
// Format, version 1. Integers and elements are little-endian.
//   archive := "THKA"  version:u32  count:u32  entry*  crc32c_of_all_before:u32
//   entry   := name_length:u32  name  dtype:u8  rank:u8  dimension:i64*  elements (row-major)

namespace tenterhook {

using NamedTensors = std::map<std::string, Tensor>;
using NamedTypes = std::map<std::string, TensorType>;

NamedTypes types_of(const NamedTensors& tensors);

int64_t archive_size(const NamedTypes& types);

/// Writes archive_size() bytes. The tensors must be on the host and must not hold strings.
void write_archive(const NamedTensors& tensors, std::byte* out);

/// Throws a data-loss error unless the bytes are a whole archive of a known version.
NamedTensors read_archive(const std::byte* bytes, int64_t size);

}  // namespace tenterhook
