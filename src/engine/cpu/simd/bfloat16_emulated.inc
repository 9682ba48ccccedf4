// What bfloat16.inc asks for, in ordinary arithmetic. It follows the definition of AVX512-BF16.

constexpr uint32_t kHighHalf = 0xffff0000;

/// Rounds to the nearest, and a tie to the even one. The low half of each lane is then zero.
TENTERHOOK_INLINE Words rounded(Real x) {
  constexpr uint32_t kInfinity = 0x7f800000;
  constexpr uint32_t kQuietBit = 0x400000;
  const auto bits = reinterpret_cast<Words>(x);
  const Words nearest = bits + 0x7fff + ((bits >> 16) & 1);
  return ((bits << 1) > (kInfinity << 1) ? bits | kQuietBit : nearest) & kHighHalf;
}

TENTERHOOK_INLINE Real pair_up(Real x, Real y) {
  return reinterpret_cast<Real>(rounded(x) >> 16 | rounded(y));
}

// A product of two such numbers is exact, so it makes no difference whether the sum is fused.
TENTERHOOK_INLINE Real multiply_add(Real a, Real b, Real c) {
  const auto left = reinterpret_cast<Words>(a);
  const auto right = reinterpret_cast<Words>(b);
  c += reinterpret_cast<Real>(left & kHighHalf) * reinterpret_cast<Real>(right & kHighHalf);
  return c + reinterpret_cast<Real>(left << 16) * reinterpret_cast<Real>(right << 16);
}
