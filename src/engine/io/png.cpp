#include "io/png.h"

#include "io/bytes.h"

namespace tenterhook {
namespace {

void append_big_endian(std::string& bytes, uint32_t value) {
  append_fixed(bytes, __builtin_bswap32(value));
}

uint32_t crc32(std::string_view bytes) {
  uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xedb88320);
  }
  return ~crc;
}

void append_chunk(std::string& file, const std::string& type, const std::string& data) {
  append_big_endian(file, static_cast<uint32_t>(data.size()));
  file += type + data;
  append_big_endian(file, crc32(type + data));
}

/// A zlib stream (RFC 1950) of stored blocks (RFC 1951).
std::string store_in_zlib(std::string_view bytes) {
  constexpr size_t kBlockBytes = 0xffff;
  constexpr uint32_t kAdlerModulus = 65521;
  std::string stream = "\x78\x01";
  for (size_t start = 0; start < bytes.size(); start += kBlockBytes) {
    const std::string_view block = bytes.substr(start, kBlockBytes);
    stream += start + block.size() == bytes.size() ? '\1' : '\0';
    append_fixed(stream, static_cast<uint16_t>(block.size()));
    append_fixed(stream, static_cast<uint16_t>(~block.size()));
    stream += block;
  }
  uint32_t low = 1;
  uint32_t high = 0;
  for (const char byte : bytes) {
    low = (low + static_cast<uint8_t>(byte)) % kAdlerModulus;
    high = (high + low) % kAdlerModulus;
  }
  append_big_endian(stream, high << 16 | low);
  return stream;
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
  append_chunk(file, "IDAT", store_in_zlib(rows));
  append_chunk(file, "IEND", "");
  return file;
}

}  // namespace tenterhook
