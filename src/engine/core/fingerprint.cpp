#include "core/fingerprint.h"

#include <utility>

namespace tenterhook {
namespace {

constexpr uint64_t kPrime0 = 0xc3a5c85c97cb3127;
constexpr uint64_t kPrime1 = 0xb492b66fbe98f273;
constexpr uint64_t kPrime2 = 0x9ae16a3b2f90404f;

/// The little-endian number in `count` bytes.
uint64_t load_word(const char* bytes, int count = 8) {
  uint64_t word = 0;
  for (int i = count - 1; i >= 0; --i) word = word << 8 | static_cast<uint8_t>(bytes[i]);
  return word;
}

uint64_t turn(uint64_t word, int bits) { return word >> bits | word << (64 - bits); }

uint64_t fold(uint64_t word) { return word ^ word >> 47; }

uint64_t combine(uint64_t first, uint64_t second, uint64_t factor) {
  return fold((second ^ fold((first ^ second) * factor)) * factor) * factor;
}

uint64_t factor_for(std::string_view bytes) { return kPrime2 + 2 * bytes.size(); }

uint64_t up_to_16(std::string_view bytes) {
  const size_t size = bytes.size();
  const char* start = bytes.data();
  const uint64_t factor = factor_for(bytes);
  if (size >= 8) {
    const uint64_t head = load_word(start) + kPrime2;
    const uint64_t tail = load_word(start + size - 8);
    return combine(turn(tail, 37) * factor + head, (turn(head, 25) + tail) * factor, factor);
  }
  if (size >= 4)
    return combine(size + (load_word(start, 4) << 3), load_word(start + size - 4, 4), factor);
  if (size == 0) return kPrime2;
  const uint64_t front = load_word(start, 1) + (load_word(start + size / 2, 1) << 8);
  const uint64_t back = size + (load_word(start + size - 1, 1) << 2);
  return fold(front * kPrime2 ^ back * kPrime0) * kPrime2;
}

uint64_t up_to_64(std::string_view bytes) {
  const bool is_short = bytes.size() <= 32;
  const char* start = bytes.data();
  const char* end = start + bytes.size();
  const uint64_t factor = factor_for(bytes);
  const uint64_t head = load_word(start) * (is_short ? kPrime1 : kPrime2);
  const uint64_t second = load_word(start + 8);
  const uint64_t tail = load_word(end - 8) * factor;
  const uint64_t sum = turn(head + second, 43) + turn(tail, 30) + load_word(end - 16) * kPrime2;
  const uint64_t outer = combine(sum, head + turn(second + kPrime2, 18) + tail, factor);
  if (is_short) return outer;

  const uint64_t third = load_word(start + 16) * factor;
  const uint64_t fourth = load_word(start + 24);
  const uint64_t left = (sum + load_word(end - 32)) * factor;
  const uint64_t right = (outer + load_word(end - 24)) * factor;
  return combine(turn(third + fourth, 43) + turn(left, 30) + right,
                 third + turn(fourth + head, 18) + left, factor);
}

struct Lane {
  uint64_t low = 0;
  uint64_t high = 0;
};

Lane absorb_32(const char* bytes, uint64_t first_seed, uint64_t second_seed) {
  const uint64_t head = first_seed + load_word(bytes);
  const uint64_t tail = load_word(bytes + 24);
  const uint64_t sum = head + load_word(bytes + 8) + load_word(bytes + 16);
  return {sum + tail, turn(second_seed + head + tail, 21) + turn(sum, 44) + head};
}

struct LongState {
  /// The last block has its own `factor`, and a `weight` of 9.
  void absorb_64(const char* block, uint64_t factor, uint64_t weight) {
    x = turn(x + y + front.low + load_word(block + 8), 37) * factor ^ back.high * weight;
    y = turn(y + front.high + load_word(block + 48), 42) * factor + front.low * weight +
        load_word(block + 40);
    z = turn(z + back.low, 33) * factor;
    front = absorb_32(block, front.high * factor, x + back.low);
    back = absorb_32(block + 32, z + back.high, y + load_word(block + 16));
    std::swap(x, z);
  }

  uint64_t x;
  uint64_t y;
  uint64_t z;
  Lane front = {};
  Lane back = {};
};

uint64_t over_64(std::string_view bytes) {
  constexpr uint64_t kSeed = 81;
  constexpr uint64_t kSecondSeed = kSeed * kPrime1 + 113;
  LongState state{kSeed * kPrime2 + load_word(bytes.data()), kSecondSeed,
                  fold(kSecondSeed * kPrime2 + 113) * kPrime2};
  const size_t last = bytes.size() - 1;
  for (size_t block = 0; block < last / 64; ++block)
    state.absorb_64(&bytes[block * 64], kPrime1, 1);

  const uint64_t factor = kPrime1 + ((state.z & 0xff) << 1);
  state.back.low += last % 64;
  state.front.low += state.back.low;
  state.back.low += state.front.low;
  state.absorb_64(&bytes[bytes.size() - 64], factor, 9);
  return combine(
      combine(state.front.low, state.back.low, factor) + fold(state.y) * kPrime0 + state.z,
      combine(state.front.high, state.back.high, factor) + state.x, factor);
}

}  // namespace

uint64_t fingerprint64(std::string_view bytes) {
  if (bytes.size() <= 16) return up_to_16(bytes);
  return bytes.size() <= 64 ? up_to_64(bytes) : over_64(bytes);
}

}  // namespace tenterhook
