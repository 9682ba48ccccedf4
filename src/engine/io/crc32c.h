#pragma once

#include <cstdint>
#include <string_view>

namespace tenterhook {

/// The Castagnoli checksum (RFC 3720) of `bytes`, continuing from that of the bytes `before` them.
uint32_t crc32c(std::string_view bytes, uint32_t before = 0);

/// The form in which TensorFlow's files store a checksum, so that one can cover another.
constexpr uint32_t mask_crc(uint32_t crc) { return ((crc >> 15) | (crc << 17)) + 0xa282ead8; }

}  // namespace tenterhook
