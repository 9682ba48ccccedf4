#pragma once

#include <cstdint>
#include <string_view>

// The hashes behind TensorFlow's hash buckets and crosses. Trained weights depend on their values.

namespace tenterhook {

/// FarmHash's Fingerprint64.
uint64_t fingerprint64(std::string_view bytes);

/// Folds `value` into `hash`.
constexpr uint64_t fingerprint_cat(uint64_t hash, uint64_t value) {
  constexpr uint64_t kFactor = 0xc6a4a7935bd1e995;
  const auto fold = [](uint64_t word) { return word ^ (word >> 47); };
  return fold(fold((hash ^ kFactor ^ (fold(value * kFactor) * kFactor)) * kFactor) * kFactor);
}

}  // namespace tenterhook
