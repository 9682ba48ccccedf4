#include "io/png.h"

#include <zlib.h>

#include "core/error.h"
#include "io/bytes.h"

namespace tenterhook {
namespace {

void append_big_endian(std::string& bytes, uint32_t value) {
  append_fixed(bytes, __builtin_bswap32(value));
}

void append_chunk(std::string& file, const std::string& type, const std::string& data) {
  append_big_endian(file, static_cast<uint32_t>(data.size()));
  const std::string body = type + data;
  file += body;
  append_big_endian(file, crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

std::string compressed(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string stream(size, '\0');
  const int status = compress(reinterpret_cast<Bytef*>(stream.data()), &size,
                              reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  if (status != Z_OK) fail(ErrorCode::kResourceExhausted, "No memory is left to pack an image.");
  return stream.substr(0, size);
}

}  // namespace

std::string encode_png(std::string_view pixels, uint32_t height, uint32_t width,
                       uint32_t channels) {
  std::string header;
  append_big_endian(header, width);
  append_big_endian(header, height);
  const char colour_type = channels == 1 ? '\0' : (channels == 3 ? '\2' : '\6');
  header += {'\x08', colour_type, '\0', '\0', '\0'};

  const size_t row_bytes = size_t{width} * channels;
  std::string rows;
  for (size_t row = 0; row < height; ++row) {
    rows += '\0';  // No filter.
    rows += pixels.substr(row * row_bytes, row_bytes);
  }
  std::string file = "\x89PNG\r\n\x1a\n";
  append_chunk(file, "IHDR", header);
  append_chunk(file, "IDAT", compressed(rows));
  append_chunk(file, "IEND", "");
  return file;
}

}  // namespace tenterhook
