#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/byte_stream.h"

namespace tenterhook {

bool is_utf8(std::string_view bytes);

/// Reads the bytes as Windows-1252, which has all of Latin-1's letters.
std::string latin1_to_utf8(std::string_view bytes);

/// Opens the text of the file at `path`, and drops any byte-order mark. Text in the given
/// `encoding`, which is one of iconv's names, becomes UTF-8. If `encoding` is empty, UTF-16 becomes
/// UTF-8 and any other bytes stay as they are.
StreamBuffer open_text(std::unique_ptr<ByteStream> stream, const std::string& path,
                       const std::string& encoding = "");

/// Text for a message: short, valid and on one line.
std::string excerpt(std::string_view bytes);

}  // namespace tenterhook
