#pragma once

#include <type_traits>

#include "ops/maths/support.h"

// Element-wise arithmetic on int32 and int64, under the names of the ops. It wraps on overflow.

namespace tenterhook::integer_maths {

/// Overflow is defined only without a sign.
template <typename T>
constexpr std::make_unsigned_t<T> bits(T x) {
  return static_cast<std::make_unsigned_t<T>>(x);
}

#define TENTERHOOK_INTEGER_OP(Name, parameters, expression)                 \
  struct Name {                                                             \
    static constexpr const char* kName = #Name;                             \
    template <typename T>                                                   \
    static constexpr T apply parameters { /* NOLINT(*-macro-parentheses) */ \
      return static_cast<T>(expression);                                    \
    }                                                                       \
  }

TENTERHOOK_INTEGER_OP(Neg, (T x), 0 - bits(x));
TENTERHOOK_INTEGER_OP(Abs, (T x), x < 0 ? Neg::apply(x) : x);
TENTERHOOK_INTEGER_OP(Sign, (T x), x < 0 ? -1 : (x > 0 ? 1 : 0));
TENTERHOOK_INTEGER_OP(Square, (T x), bits(x) * bits(x));
TENTERHOOK_INTEGER_OP(Add, (T a, T b), bits(a) + bits(b));
TENTERHOOK_INTEGER_OP(Sub, (T a, T b), bits(a) - bits(b));
TENTERHOOK_INTEGER_OP(Mul, (T a, T b), bits(a) * bits(b));
TENTERHOOK_INTEGER_OP(Maximum, (T a, T b), b > a ? b : a);
TENTERHOOK_INTEGER_OP(Minimum, (T a, T b), b < a ? b : a);
// The caller refuses a divisor of 0. A processor traps on the most negative integer over -1.
TENTERHOOK_INTEGER_OP(FloorDiv, (T a, T b),
                      b == -1 ? Neg::apply(a) : a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0));
TENTERHOOK_INTEGER_OP(FloorMod, (T a, T b), Sub::apply(a, Mul::apply(FloorDiv::apply(a, b), b)));

template <typename Op>
constexpr bool kDivides = std::is_same_v<Op, FloorDiv> || std::is_same_v<Op, FloorMod>;

using Unary = TypeList<Neg, Abs, Sign, Square>;
using Binary = TypeList<Add, Sub, Mul, Maximum, Minimum, FloorDiv, FloorMod>;

}  // namespace tenterhook::integer_maths
