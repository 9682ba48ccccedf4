// The functions that ops/maths asks for, on vectors of floats. exp, expm1, log, log1p and tanh are
// good to a few units in the last place; the rare ones go lane by lane through the C library.

constexpr int32_t kSignBit = INT32_MIN;
constexpr int kMantissaBits = 23;
constexpr int32_t kExponentBias = 127;
// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
constexpr double kLn2High = 0.693359375;
constexpr double kLn2Low = 0.6931471805599453 - kLn2High;

TENTERHOOK_INLINE Real abs(Real x) { return from_bits(bits_of(x) & ~kSignBit); }

TENTERHOOK_INLINE Real with_sign_of(Real magnitude, Real x) {
  return from_bits(bits_of(magnitude) | (bits_of(x) & kSignBit));
}

// Adding 2^23 pushes the fraction out of the mantissa; floats that large are whole already.
TENTERHOOK_INLINE Real round_even(Real x) {
  const Real whole = constant(0x1p23);
  return abs(x) < whole ? with_sign_of((abs(x) + whole) - whole, x) : x;
}

TENTERHOOK_INLINE Real floor(Real x) {
  const Real nearest = round_even(x);
  return nearest > x ? nearest - 1.0F : nearest;
}

TENTERHOOK_INLINE Real clamp(Real x, double low, double high) {
  return at_most(at_least(x, constant(low)), constant(high));
}

TENTERHOOK_INLINE Real power_of_two(Bits exponent) {
  return reinterpret_cast<Real>(reinterpret_cast<Words>(exponent + kExponentBias) << kMantissaBits);
}

/// exp(x) = 2^exponent * (1 + excess), with the excess between -0.3 and 0.42.
struct ExpParts {
  Bits exponent;
  Real excess;
};

TENTERHOOK_INLINE ExpParts split_exp(Real x) {
  const Real shifter = constant(0x1.8p23);
  const Real shifted = multiply_add(x, constant(1.4426950408889634), shifter);
  const Real whole = shifted - shifter;
  const Real rest =
      multiply_add(whole, constant(-kLn2Low), multiply_add(whole, constant(-kLn2High), x));
  Real series = multiply_add(constant(1.0 / 5040), rest, constant(1.0 / 720));
  series = multiply_add(series, rest, constant(1.0 / 120));
  series = multiply_add(series, rest, constant(1.0 / 24));
  series = multiply_add(series, rest, constant(1.0 / 6));
  series = multiply_add(series, rest, constant(1.0 / 2));
  const auto exponent =
      reinterpret_cast<Bits>(reinterpret_cast<Words>(shifted) - reinterpret_cast<Words>(shifter));
  return {exponent, multiply_add(series, rest * rest, rest)};
}

// Scaling in two halves lets the product overflow and underflow where it should.
TENTERHOOK_INLINE Real exp(Real x) {
  const ExpParts parts = split_exp(clamp(x, -105, 89));
  const Bits half = parts.exponent >> 1;
  return (parts.excess + 1.0F) * power_of_two(half) * power_of_two(parts.exponent - half);
}

// The sum leaves the biased exponent in its last bits. At the limit that is 0, and so is the
// result. The polynomial has the least relative error, 1e-7, between -0.5 and 0.5.
TENTERHOOK_INLINE Real exp2_of_negative(Real x) {
  const Real shifter = constant(0x1.8p23 + kExponentBias);
  const Real power = at_least(x, constant(-kExponentBias));
  const Real shifted = power + shifter;
  const Real rest = power - (shifted - shifter);
  Real series = multiply_add(constant(0.0013264736), rest, constant(0.00967151585));
  series = multiply_add(series, rest, constant(0.0555073375));
  series = multiply_add(series, rest, constant(0.24022242));
  series = multiply_add(series, rest, constant(0.693146978));
  return multiply_add(series, rest, constant(1)) *
         reinterpret_cast<Real>(reinterpret_cast<Words>(shifted) << kMantissaBits);
}

TENTERHOOK_INLINE Real expm1(Real x) {
  const ExpParts parts = split_exp(clamp(x, -20, 89));
  const Real half_scale = power_of_two(parts.exponent - 1);
  return multiply_add(half_scale, parts.excess, half_scale - 0.5F) * 2.0F;
}

TENTERHOOK_INLINE Real tanh(Real x) {
  const Real decay = expm1(abs(x) * -2.0F);
  return with_sign_of(abs(decay / (decay + 2.0F)), x);
}

// x = 2^exponent * m with m within a factor sqrt(2) of 1, and log(m) = 2 atanh((m - 1) / (m + 1)).
TENTERHOOK_INLINE Real log(Real x) {
  constexpr int32_t kRootHalfBits = 0x3f3504f3;
  const Bits above = bits_of(abs(x)) - kRootHalfBits;
  const Real exponent = __builtin_convertvector(above >> kMantissaBits, Real);
  const Real m = from_bits((above & 0x7fffff) + kRootHalfBits);
  const Real s = (m - 1.0F) / (m + 1.0F);
  const Real s2 = s * s;
  Real series = multiply_add(constant(2.0 / 9), s2, constant(2.0 / 7));
  series = multiply_add(series, s2, constant(2.0 / 5));
  series = multiply_add(series, s2, constant(2.0 / 3));
  const Real small = multiply_add(series * s2, s, exponent * constant(kLn2Low));
  const Real result = multiply_add(exponent, constant(kLn2High), small + (s + s));

  const Real infinity = splat(__builtin_inff());
  const Real outside = x == Real{} ? -infinity : splat(__builtin_nanf(""));
  return x > Real{} ? (x < infinity ? result : infinity) : outside;
}

// The ratio undoes the rounding of 1 + x.
TENTERHOOK_INLINE Real log1p(Real x) {
  const Real sum = x + 1.0F;
  const Real kept = sum - 1.0F;
  return kept == Real{} ? x : log(sum) * (kept == x ? constant(1) : x / kept);
}

// Abramowitz and Stegun 26.2.17, with an absolute error below 1e-7.
TENTERHOOK_INLINE Real normal_cdf(Real x) {
  const Real t = 1.0F / multiply_add(abs(x), constant(0.2316419), constant(1));
  Real series = multiply_add(constant(1.330274429), t, constant(-1.821255978));
  series = multiply_add(series, t, constant(1.781477937));
  series = multiply_add(series, t, constant(-0.356563782));
  series = multiply_add(series, t, constant(0.319381530));
  const Real tail = series * t * constant(0.3989422804014327) * exp(x * x * -0.5F);
  return x < Real{} ? tail : 1.0F - tail;
}

#define TENTERHOOK_BY_LANE(expression)                              \
  for (int lane = 0; lane < kLanes; ++lane) x[lane] = (expression); \
  return x

TENTERHOOK_INLINE Real sin(Real x) { TENTERHOOK_BY_LANE(__builtin_sinf(x[lane])); }
TENTERHOOK_INLINE Real cos(Real x) { TENTERHOOK_BY_LANE(__builtin_cosf(x[lane])); }
TENTERHOOK_INLINE Real tan(Real x) { TENTERHOOK_BY_LANE(__builtin_tanf(x[lane])); }
TENTERHOOK_INLINE Real erf(Real x) { TENTERHOOK_BY_LANE(__builtin_erff(x[lane])); }
TENTERHOOK_INLINE Real pow(Real x, Real y) { TENTERHOOK_BY_LANE(__builtin_powf(x[lane], y[lane])); }
TENTERHOOK_INLINE Real remainder_toward_zero(Real x, Real y) {
  TENTERHOOK_BY_LANE(__builtin_fmodf(x[lane], y[lane]));
}
