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

}  // namespace tenterhook
