#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tenterhook {

/// Calls `body(copy)`, where `copy(to, from)` copies `bytes` bytes. Short rows get a few moves in
/// line, which is several times faster than a call of memcpy for each.
template <typename Body>
void with_copier(int64_t bytes, const Body& body) {
  // Two pieces that overlap cover any length from one piece to two.
  const auto in_two_pieces = [&](auto piece) {
    body(
        [last = bytes - static_cast<int64_t>(sizeof(piece))](std::byte* to, const std::byte* from) {
          std::memcpy(to, from, sizeof(piece));
          std::memcpy(to + last, from + last, sizeof(piece));
        });
  };
  struct Bytes16 {
    uint64_t low, high;
  };
  struct Bytes32 {
    Bytes16 low, high;
  };
  struct Bytes64 {
    Bytes32 low, high;
  };
  if (bytes == 4) {
    body([](std::byte* to, const std::byte* from) { std::memcpy(to, from, 4); });
  } else if (bytes < 8 || bytes > 128) {
    body([bytes](std::byte* to, const std::byte* from) { std::memcpy(to, from, bytes); });
  } else if (bytes <= 16) {
    in_two_pieces(uint64_t{});
  } else if (bytes <= 32) {
    in_two_pieces(Bytes16{});
  } else if (bytes <= 64) {
    in_two_pieces(Bytes32{});
  } else {
    in_two_pieces(Bytes64{});
  }
}

/// Copies `runs` runs of `bytes` each. The strides are in bytes.
inline void copy_runs(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
                      int64_t runs, int64_t bytes) {
  with_copier(bytes, [=](auto copy) {
    for (int64_t run = 0; run < runs; ++run) copy(to + run * to_stride, from + run * from_stride);
  });
}

}  // namespace tenterhook
