#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tenterhook {

/// Tells runs of bytes apart at the speed of memory, continuing from the hash of those `before`
/// them. Not for use against an adversary. Checkpoints store its values, so it must not change.
inline uint64_t hash_bytes(std::string_view bytes, uint64_t before = 0) {
  const auto absorb = [](uint64_t hash, uint64_t word) {
    const uint64_t product = (hash ^ word) * 0x9e3779b97f4a7c15;
    return product ^ (product >> 32);
  };
  // Four chains, because each multiplication must wait for the one before it.
  using Words = std::array<uint64_t, 4>;
  Words hashes = {1, 2, 3, 4};
  const auto absorb_block = [&](const char* block, size_t size) {
    Words words{};
    std::memcpy(words.data(), block, size);
    hashes = {absorb(hashes[0], words[0]), absorb(hashes[1], words[1]), absorb(hashes[2], words[2]),
              absorb(hashes[3], words[3])};
  };
  const size_t length = bytes.size();
  for (; bytes.size() >= sizeof(Words); bytes.remove_prefix(sizeof(Words))) {
    absorb_block(bytes.data(), sizeof(Words));
  }
  if (!bytes.empty()) absorb_block(bytes.data(), bytes.size());
  uint64_t result = before;
  for (const uint64_t hash : hashes) result = absorb(result, hash);
  return absorb(result, length);
}

}  // namespace tenterhook
