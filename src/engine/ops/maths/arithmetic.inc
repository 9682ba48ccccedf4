// Element-wise arithmetic. See support.h.

#define TENTERHOOK_UNARY(Name, expression)                             \
  struct Name {                                                        \
    static constexpr const char* kName = #Name;                        \
    static TENTERHOOK_INLINE Real apply(Real x) { return expression; } \
  }

#define TENTERHOOK_BINARY(Name, first, second, expression)                              \
  struct Name {                                                                         \
    static constexpr const char* kName = #Name;                                         \
    static TENTERHOOK_INLINE Real apply(Real first, Real second) { return expression; } \
  }

TENTERHOOK_INLINE Real zero() { return constant(0); }
TENTERHOOK_INLINE Real one() { return constant(1); }
TENTERHOOK_INLINE Real square(Real x) { return x * x; }
TENTERHOOK_INLINE Real sign(Real x) { return x > zero() ? one() : (x < zero() ? -one() : x); }

// Both pass a NaN on, so that divergence reaches the loss.
TENTERHOOK_INLINE Real maximum(Real a, Real b) { return a >= b ? a : (a < b ? b : a + b); }
TENTERHOOK_INLINE Real minimum(Real a, Real b) { return a <= b ? a : (a > b ? b : a + b); }

TENTERHOOK_INLINE Real floor_mod(Real a, Real b) {
  const Real rest = remainder_toward_zero(a, b);
  return rest * sign(b) < zero() ? rest + b : rest;
}

TENTERHOOK_UNARY(Neg, -x);
TENTERHOOK_UNARY(Abs, abs(x));
TENTERHOOK_UNARY(Sign, sign(x));
TENTERHOOK_UNARY(Square, square(x));
TENTERHOOK_UNARY(Sqrt, sqrt(x));
TENTERHOOK_UNARY(Rsqrt, one() / sqrt(x));
TENTERHOOK_UNARY(Exp, exp(x));
TENTERHOOK_UNARY(Expm1, expm1(x));
TENTERHOOK_UNARY(Log, log(x));
TENTERHOOK_UNARY(Log1p, log1p(x));
TENTERHOOK_UNARY(Sin, sin(x));
TENTERHOOK_UNARY(Cos, cos(x));
TENTERHOOK_UNARY(Tan, tan(x));
TENTERHOOK_UNARY(Erf, erf(x));
TENTERHOOK_UNARY(Floor, floor(x));
TENTERHOOK_UNARY(Ceil, -floor(-x));
TENTERHOOK_UNARY(Round, round_even(x));

TENTERHOOK_BINARY(Add, a, b, (a + b));
TENTERHOOK_BINARY(Sub, a, b, (a - b));
TENTERHOOK_BINARY(Mul, a, b, (a * b));
TENTERHOOK_BINARY(Div, a, b, (a / b));
TENTERHOOK_BINARY(Pow, a, b, pow(a, b));
TENTERHOOK_BINARY(Maximum, a, b, maximum(a, b));
TENTERHOOK_BINARY(Minimum, a, b, minimum(a, b));
TENTERHOOK_BINARY(FloorDiv, a, b, floor(a / b));
TENTERHOOK_BINARY(FloorMod, a, b, floor_mod(a, b));

using UnaryArithmetic = TypeList<Neg, Abs, Sign, Square, Sqrt, Rsqrt, Exp, Expm1, Log, Log1p, Sin,
                                 Cos, Tan, Erf, Floor, Ceil, Round>;
using BinaryArithmetic = TypeList<Add, Sub, Mul, Div, Pow, Maximum, Minimum, FloorDiv, FloorMod>;
