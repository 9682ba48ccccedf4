// A vector of kLanes floats, on the compilers' vector extension. The including file defines kLanes
// before this, and the functions that vector_portable.inc lists after it.

using Scalar = float;
using Real = float __attribute__((vector_size(kLanes * sizeof(float))));
using Bits = int32_t __attribute__((vector_size(kLanes * sizeof(float))));
using Words = uint32_t __attribute__((vector_size(kLanes * sizeof(float))));

TENTERHOOK_INLINE Real load(const float* from) {
  Real x;
  __builtin_memcpy(&x, from, sizeof(x));
  return x;
}

TENTERHOOK_INLINE void store(float* to, Real x) { __builtin_memcpy(to, &x, sizeof(x)); }

// Subtracting zero is exact for every value, -0 included, so it compiles to a plain broadcast.
TENTERHOOK_INLINE Real splat(float value) { return value - Real{}; }
TENTERHOOK_INLINE Real constant(double value) { return splat(static_cast<float>(value)); }
TENTERHOOK_INLINE Bits bits_of(Real x) { return reinterpret_cast<Bits>(x); }
TENTERHOOK_INLINE Real from_bits(Bits x) { return reinterpret_cast<Real>(x); }

/// The first `count` lanes of `x`, and `other` in the rest.
TENTERHOOK_INLINE Real first_lanes(Real x, int64_t count, Real other) {
  static constexpr float kLaneNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(kLaneNumbers) < splat(static_cast<float>(count)) ? x : other;
}
