#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tenterhook {

/// An uncompressed PNG of 8-bit `pixels`, row by row, with 1 (grey), 3 (RGB) or 4 (RGBA) channels.
std::string encode_png(std::string_view pixels, uint32_t height, uint32_t width, uint32_t channels);

}  // namespace tenterhook
