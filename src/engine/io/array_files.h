#pragma once

// Files of named arrays, as other frameworks exchange weights. Elements are read as read_npy()
// reads them. A reader checks all sizes before it reads any array, and refuses arrays that would
// not fit in memory twice. Damage is a data-loss error that names the file.
//
//   safetensors := header_length:u64  header  elements
//   header      := JSON: for each name its dtype, shape and data_offsets, and any __metadata__
//   npz         := a zip archive of .npy files, stored or deflated

#include <string>
#include <utility>
#include <vector>

#include "core/tensor.h"
#include "io/file_system.h"

namespace tenterhook {

struct ArrayFile {
  /// In the order of the file. The names are distinct UTF-8.
  std::vector<std::pair<std::string, Tensor>> arrays;
  /// Only safetensors has this.
  std::vector<std::pair<std::string, std::string>> metadata = {};
};

ArrayFile read_safetensors(FileSystem& files, const std::string& path);
void write_safetensors(FileSystem& files, const std::string& path, const ArrayFile& content);

ArrayFile read_npz(FileSystem& files, const std::string& path);
/// Does not compress, and refuses more than 4 GB or 65,534 arrays.
void write_npz(FileSystem& files, const std::string& path, const ArrayFile& content);

/// Throws a data-loss clause unless the names are distinct UTF-8 with no zero byte. Throws a
/// resource-exhausted error unless there is room for `bytes`.
void check_array_file(const std::string& path, std::vector<std::string> names, double bytes);

}  // namespace tenterhook
