#pragma once

#include <string_view>
#include <vector>

#include "core/fingerprint.h"
#include "ops/categorical.h"
#include "ops/kernel_support.h"

// How LookUp and Cross find their ids, on every device. Strings are hashed and looked up when a
// kernel is bound, once for each distinct value, into tables indexed by code - kPaddingCode.

namespace tenterhook {

class Vocabulary {
 public:
  explicit Vocabulary(const Attrs& look_up);

  std::vector<int32_t> ids_by_code(const Dictionary& words) const;
  /// The id of the decimal text of element `i`.
  int32_t id_of(const Ids& integers, int64_t i) const;

 private:
  int32_t id_of(std::string_view word) const;
  int32_t unlisted_id(std::string_view word) const;

  Dictionary words_;
  uint64_t hash_buckets_;
  int32_t default_id_;
};

/// What each string adds to the hash of a cross; empty if `values` are not strings.
std::vector<uint64_t> cross_hashes_by_code(const Tensor& values, const std::string& kind);

/// One input of a cross.
class CrossKey {
 public:
  /// `by_code` is null, or a copy of cross_hashes_by_code() that lives where `values` do.
  CrossKey(const Tensor& values, const std::string& kind, const uint64_t* by_code);

  constexpr int64_t width() const { return width_; }

  /// Folds element `i` into `hash`, or returns false if it is absent.
  TENTERHOOK_HOST_DEVICE bool add_to(uint64_t& hash, int64_t i) const {
    const int64_t value = values_[i];
    if (by_code_ != nullptr ? value == kPaddingCode : holds_ids_ && value == kAbsentId)
      return false;
    const bool is_missing = !values_.is_wide() && value == kMissingInteger;
    const uint64_t number = is_missing ? missing_ : static_cast<uint64_t>(value);
    hash = fingerprint_cat(hash, by_code_ != nullptr ? by_code_[value - kPaddingCode] : number);
    return true;
  }

 private:
  Ids values_;
  int64_t width_;
  bool holds_ids_;
  const uint64_t* by_code_;
  uint64_t missing_;
};

struct Crossing {
  /// `keys` has one for each input of the node.
  Crossing(const Node& cross, const CrossKey* cross_keys);

  TENTERHOOK_HOST_DEVICE int32_t id_at(int64_t row, int64_t combination) const {
    uint64_t hash = seed;
    int64_t later_combinations = width;
    for (const CrossKey* key = keys; key < keys + key_count; ++key) {
      int64_t column = 0;
      if (key->width() > 1) {
        later_combinations /= key->width();
        column = combination / later_combinations % key->width();
      }
      if (!key->add_to(hash, row * key->width() + column)) return kAbsentId;
    }
    return static_cast<int32_t>(hash % buckets);
  }

  const CrossKey* keys;
  size_t key_count;
  int64_t width;
  uint64_t seed;
  uint64_t buckets;
};

/// How many of the ascending boundaries `value` is not below.
constexpr int64_t bucket_of(float value, const float* boundaries, int64_t count) {
  // A search with no branch on the value, which would be guessed wrong.
  int64_t low = 0;
  for (int64_t choices = count + 1; choices > 1; choices -= choices / 2) {
    low += choices / 2 * static_cast<int64_t>(!(value < boundaries[low + choices / 2 - 1]));
  }
  return low;
}

std::vector<float> boundaries_of(const Node& bucketize);

}  // namespace tenterhook
