#pragma once

#include <string>

#include "core/tensor.h"
#include "io/file_system.h"

// NumPy's format for one array.
//
//   file   := "\x93NUMPY"  major:u8  minor:u8  header_length:(u16 in version 1, else u32)  header
//             elements
//   header := a Python dictionary of 'descr', 'fortran_order' and 'shape', padded to 64 bytes

namespace tenterhook {

/// Publishes a numeric or bool host tensor, in version 1 and row-major order.
void write_npy(FileSystem& files, const std::string& path, const Tensor& tensor);

/// Reads bools, integers and floats of any width, byte order and layout. Bools stay bools, integers
/// that always fit become int32, and the rest become float64. The header is never evaluated.
Tensor read_npy(FileSystem& files, const std::string& path);

/// The same for an open file, which messages call `path`. Damage is a data-loss clause.
Tensor read_npy(ReadableFile& file, const std::string& path);

/// All that comes before a tensor's elements in its file.
std::string npy_header(const Tensor& tensor);

/// The bytes of an element that NumPy calls `code`, such as "f4", or of a "bfloat16". 0 for any
/// other.
int64_t npy_element_size(std::string_view code);

/// Reads such elements from `offset` on, as read_npy() does.
Tensor read_npy_elements(ReadableFile& file, int64_t offset, std::string_view code,
                         const Shape& shape, bool is_big_endian = false,
                         bool is_column_major = false);

}  // namespace tenterhook
