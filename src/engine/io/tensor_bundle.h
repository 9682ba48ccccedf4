#pragma once

#include <map>
#include <string>

#include "io/file_system.h"
#include "io/tensor_archive.h"

// TensorFlow's checkpoint format. A bundle is the files that share a prefix:
//
//   <prefix>.index                 a sorted table: a header under the empty key, and under each
//                                  tensor's name its dtype, shape, shard, offset, size and checksum
//   <prefix>.data-00000-of-00001   the elements, in one or more shards
//
// A partitioned variable is stored as slices under keys of their own, and is read back whole.
//
// Two files can't be replaced in one atomic step. So the data is written as `<data>.new`, then the
// index as `<prefix>.index.new`, and they are renamed in that order. A new index with no new data
// beside it therefore describes the data in place, and readers use it.

namespace tenterhook {

/// Writes host tensors as one shard. Whatever fails, `prefix` holds its old bundle or the new one.
void write_bundle(FileSystem& files, const std::string& prefix, const NamedTensors& tensors);

/// Reads and verifies every tensor. Damage is a data-loss error that names the prefix.
NamedTensors read_bundle(FileSystem& files, const std::string& prefix);

/// Like read_bundle(), but reads only the index.
NamedTypes read_bundle_types(FileSystem& files, const std::string& prefix);

bool bundle_exists(FileSystem& files, const std::string& prefix);

}  // namespace tenterhook
