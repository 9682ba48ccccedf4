#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <string>

#include "io/file_system.h"

// What the bundle's reader and writer share. See tensor_bundle.h.

namespace tenterhook::bundle {

enum HeaderField { kShardCount = 1, kEndianness = 2, kVersion = 3 };
enum EntryField { kDtype = 1, kShape, kShard, kOffset, kSize, kChecksum, kSlices };

constexpr const char* kNew = ".new";

inline std::string index_path(const std::string& prefix) { return prefix + ".index"; }

inline std::string data_path(const std::string& prefix, int shard = 0, int shards = 1) {
  std::array<char, 48> suffix{};
  std::snprintf(suffix.data(), suffix.size(), ".data-%05d-of-%05d", shard, shards);
  return prefix + suffix.data();
}

/// Whether a save stopped between its two renames.
inline bool is_half_renamed(FileSystem& files, const std::string& prefix) {
  return files.exists(index_path(prefix) + kNew) && !files.exists(data_path(prefix) + kNew);
}

}  // namespace tenterhook::bundle
