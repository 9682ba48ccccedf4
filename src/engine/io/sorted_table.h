#pragma once

#include <map>
#include <string>
#include <string_view>

// LevelDB's table format, uncompressed, which is what a tensor bundle's index is.
//
//   table   := (block trailer)*  footer          the last two blocks: the metaindex and the index
//   block   := entry*  restart_offset:u32*  restart_count:u32
//   entry   := shared:varint  unshared:varint  value_length:varint  key_suffix  value
//   trailer := compression:u8  masked_crc:u32    over the block and the compression byte
//   footer  := metaindex_handle  index_handle  zeros up to 40 bytes  magic:u64
//   handle  := offset:varint  length:varint
//
// The index has an entry for each data block: a key no smaller than its last, and its handle.

namespace tenterhook {

using SortedTable = std::map<std::string, std::string>;

std::string encode_table(const SortedTable& table);

/// Throws a data-loss clause (see bytes.h) if anything is out of place.
SortedTable decode_table(std::string_view bytes);

}  // namespace tenterhook
