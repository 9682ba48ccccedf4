#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/byte_stream.h"

namespace tenterhook {

bool is_utf8(std::string_view bytes);

/// Reads the bytes as Windows-1252, which has all of Latin-1's letters.
std::string latin1_to_utf8(std::string_view bytes);

/// Text with no byte-order mark, and in UTF-8 if it was in UTF-16.
StreamBuffer open_text(std::unique_ptr<ByteStream> stream);

/// Text for a message: short, valid and on one line.
std::string excerpt(std::string_view bytes);

}  // namespace tenterhook
