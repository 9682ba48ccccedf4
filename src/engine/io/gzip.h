#pragma once

#include <memory>
#include <string_view>

#include "io/byte_stream.h"

namespace tenterhook {

inline bool starts_like_gzip(std::string_view bytes) { return bytes.substr(0, 2) == "\x1f\x8b"; }

/// The content of gzip or zlib streams, one after another. Damage is a data-loss clause (see
/// bytes.h).
std::unique_ptr<ByteStream> inflated(std::unique_ptr<ByteStream> compressed);

/// Compresses what is appended into `file`, which must outlive it. sync() ends the stream, and
/// leaves it to the caller to sync `file`.
std::unique_ptr<WritableFile> gzip_into(WritableFile& file);

}  // namespace tenterhook
