// The operations that the vector extension lacks, lane by lane. An instruction set with something
// better defines these seven itself.

TENTERHOOK_INLINE Real multiply_add(Real a, Real b, Real c) { return a * b + c; }

/// Both keep a NaN in `x`.
TENTERHOOK_INLINE Real at_least(Real x, Real low) { return x < low ? low : x; }
TENTERHOOK_INLINE Real at_most(Real x, Real high) { return x > high ? high : x; }

TENTERHOOK_INLINE Real sqrt(Real x) {
  for (int lane = 0; lane < kLanes; ++lane) x[lane] = __builtin_sqrtf(x[lane]);
  return x;
}

/// Stores the first `count` lanes; `count` is from 1 to kLanes.
TENTERHOOK_INLINE void store_first(float* to, Real x, int64_t count) {
  TENTERHOOK_UNROLL
  for (int lane = 0; lane < kLanes; ++lane) {
    if (lane < count) to[lane] = x[lane];
  }
}

TENTERHOOK_INLINE float sum_lanes(Real x) {
  float sum = x[0];
  for (int lane = 1; lane < kLanes; ++lane) sum += x[lane];
  return sum;
}

TENTERHOOK_INLINE float max_lanes(Real x) {
  float largest = x[0];
  for (int lane = 1; lane < kLanes; ++lane) largest = x[lane] > largest ? x[lane] : largest;
  return largest;
}
