#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

#include "core/host_device.h"

namespace tenterhook {

/// The key of a named stream (64-bit FNV-1a).
constexpr uint64_t random_key(std::string_view name) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : name) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001b3;
  return hash;
}

/// A counter-based generator (SplitMix64). Number `index` of a stream is a pure function of the
/// seed, the key, the step and the index, so any thread or device can compute any of them, and
/// resuming needs no generator state.
class RandomStream {
 public:
  constexpr RandomStream(uint64_t seed, uint64_t key, uint64_t step)
      : origin_(mix(mix(mix(seed + kStride) + key) + step)) {}

  constexpr uint64_t bits(uint64_t index) const { return mix(origin_ + index * kStride); }

  /// Uniform on [0, 1), with the 24 bits that a float32 holds exactly.
  constexpr float uniform(uint64_t index) const {
    return static_cast<float>(static_cast<int32_t>(bits(index) >> 40)) * 0x1p-24F;
  }

  /// Uniform on the integers from 0 to `bound - 1`.
  constexpr uint32_t below(uint64_t index, uint32_t bound) const {
    __extension__ using Wide = unsigned __int128;
    return static_cast<uint32_t>(Wide{bits(index)} * bound >> 64);
  }

  TENTERHOOK_HOST_DEVICE double normal(uint64_t index) const { return box_muller(bits(index)); }

  /// A standard normal number, redrawn until it lies within two standard deviations.
  TENTERHOOK_HOST_DEVICE double truncated_normal(uint64_t index) const {
    for (uint64_t word = bits(index);; word = mix(word + kStride)) {
      const double value = box_muller(word);
      if (std::abs(value) <= 2) return value;
    }
  }

 private:
  static constexpr uint64_t kStride = 0x9e3779b97f4a7c15;
  static constexpr uint64_t kLow = 0xffffffff;

  static constexpr uint64_t mix(uint64_t word) {
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
  }

  TENTERHOOK_HOST_DEVICE static double box_muller(uint64_t word) {
    constexpr double kTurn = 6.283185307179586;
    const double radius = (static_cast<double>(word >> 32) + 0.5) * 0x1p-32;
    const double angle = static_cast<double>(word & kLow) * 0x1p-32 * kTurn;
    return std::sqrt(-2 * std::log(radius)) * std::cos(angle);
  }

  uint64_t origin_;
};

}  // namespace tenterhook
