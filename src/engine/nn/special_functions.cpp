#include "nn/special_functions.h"

#include <initializer_list>
#include <iterator>
#include <limits>

#include "core/error.h"

namespace tenterhook {
namespace {

constexpr double kHalfTurn = 3.141592653589793;
constexpr double kLogRootOfTurn = 0.9189385332046727;
constexpr double kEndless = std::numeric_limits<double>::infinity();

/// The recurrence moves an argument up by this much, to where the series are as precise as it is.
int shift_for(const Value& x) { return x.dtype() == DType::kFloat64 ? 12 : 3; }

Value log_of(Builder& b, const Value& x) { return b.op("Log", {x}); }

/// The polynomial in `1 / x^2` with these coefficients, the constant first.
Value inverse_series(Builder& b, const Value& x, std::initializer_list<double> coefficients) {
  const Value inverse = b.op("Square", {b.div(1, x)});
  Value sum;
  for (auto each = std::rbegin(coefficients); each != std::rend(coefficients); ++each) {
    sum = sum ? b.add(b.mul(sum, inverse), *each) : b.scalar(x.dtype(), *each);
  }
  return sum;
}

/// What Stirling's formula leaves out of the logarithm of the gamma function.
Value stirling_remainder(Builder& b, const Value& x) {
  return b.div(inverse_series(b, x, {1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188}),
               x);
}

/// An argument in float64, reflected to be at least a half.
struct Reflection {
  Reflection(Builder& b, const Value& given) {
    require(is_float(given.dtype()), "The gamma function needs floating-point numbers, not ",
            given.dtype(), ".");
    const Value x = b.cast(given, DType::kFloat64);
    is_low = b.less(x, 0.5);
    is_endless = b.binary("Equal", b.op("Abs", {x}), kEndless);
    high = b.where(is_low, b.sub(1, x), x);
    // The other branch gets a harmless angle, so that its gradient stays finite.
    angle = b.mul(b.where(is_low, b.sub(x, b.op("Round", {x})), 0.25), kHalfTurn);
  }

  Value is_low;
  Value is_endless;
  Value high;
  Value angle;
};

}  // namespace

Value log_gamma(Builder& b, const Value& x) {
  const Reflection parts(b, x);
  const int shift = shift_for(parts.high);
  const Value z = b.add(parts.high, shift);
  // Each factor is divided by z, so that the product can't overflow.
  Value product = b.div(parts.high, z);
  for (int i = 1; i < shift; ++i) product = b.mul(product, b.div(b.add(parts.high, i), z));
  const Value stirling = b.sub(b.mul(b.sub(parts.high, 0.5), log_of(b, z)), z);
  const Value high =
      b.sub(b.add(b.add(stirling, kLogRootOfTurn), stirling_remainder(b, z)), log_of(b, product));
  const Value sine = b.op("Abs", {b.op("Sin", {parts.angle})});
  const Value low = b.sub(log_of(b, b.div(kHalfTurn, sine)), high);
  return b.cast(b.where(parts.is_endless, kEndless, b.where(parts.is_low, low, high)), x.dtype());
}

Value digamma(Builder& b, const Value& x) {
  const Reflection parts(b, x);
  const int shift = shift_for(parts.high);
  const Value z = b.add(parts.high, shift);
  const Value series =
      inverse_series(b, z, {0, 1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240, 1.0 / 132});
  Value high = b.sub(b.sub(log_of(b, z), b.div(0.5, z)), series);
  for (int i = 0; i < shift; ++i) high = b.sub(high, b.div(1, b.add(parts.high, i)));
  const Value low = b.sub(high, b.div(kHalfTurn, b.op("Tan", {parts.angle})));
  const Value result = b.where(parts.is_low, low, high);
  const Value is_pole = b.binary("Equal", parts.angle, 0);
  return b.cast(b.where(is_pole, std::numeric_limits<double>::quiet_NaN(), result), x.dtype());
}

Value log_rising_factorial(Builder& b, const Value& x, const Value& n) {
  const int shift = shift_for(x);
  const auto log_growth = [&](const Value& from) { return b.op("Log1p", {b.div(n, from)}); };
  const Value low = b.add(x, shift);
  const Value high = b.add(low, n);
  Value result =
      b.add(b.mul(b.sub(low, 0.5), log_growth(low)), b.mul(n, b.sub(log_of(b, high), 1)));
  result = b.add(result, b.sub(stirling_remainder(b, high), stirling_remainder(b, low)));
  for (int i = 0; i < shift; ++i) result = b.sub(result, log_growth(b.add(x, i)));
  return result;
}

// Far out, one minus the error function has no digits left, and a continued fraction takes over.
Value normal_cumulative_hazard(Builder& b, const Value& z) {
  const bool is_precise = z.dtype() == DType::kFloat64;
  const double border = is_precise ? 4.5 : 2.5;
  const Value is_far = b.less(border, z);
  const Value near = b.op("Erf", {b.mul(b.where(is_far, border, z), 0.7071067811865476)});
  const Value far = b.where(is_far, z, border);
  Value hazard = far;
  for (int i = is_precise ? 20 : 12; i > 0; --i) hazard = b.add(far, b.div(i, hazard));
  const Value surprise = b.add(b.mul(b.op("Square", {far}), 0.5), kLogRootOfTurn);
  return b.where(is_far, b.add(surprise, log_of(b, hazard)), log_of(b, b.div(2, b.sub(1, near))));
}

}  // namespace tenterhook
