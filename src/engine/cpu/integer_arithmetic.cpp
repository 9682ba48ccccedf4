#include <functional>
#include <type_traits>

#include "cpu/kernels.h"
#include "cpu/scalar_spans.h"

namespace tenterhook {
namespace {

/// Computes in unsigned arithmetic, where overflow is defined.
template <typename Op>
struct Wrapping {
  template <typename T, typename... Rest>
  T operator()(T first, Rest... rest) const {
    using Unsigned = std::make_unsigned_t<T>;
    return static_cast<T>(Op()(static_cast<Unsigned>(first), static_cast<Unsigned>(rest)...));
  }
};

using Negate = Wrapping<std::negate<>>;
using Multiply = Wrapping<std::multiplies<>>;

struct Absolute {
  template <typename T>
  T operator()(T x) const {
    return x < 0 ? Negate()(x) : x;
  }
};

struct Sign {
  template <typename T>
  T operator()(T x) const {
    return std::clamp<T>(x, -1, 1);
  }
};

struct Square {
  template <typename T>
  T operator()(T x) const {
    return Multiply()(x, x);
  }
};

template <typename Order>
struct Extremum {
  template <typename T>
  T operator()(T a, T b) const {
    return Order()(b, a) ? b : a;
  }
};

struct FloorDivide {
  template <typename T>
  T operator()(T a, T b) const {
    if (b == 0) fail(ErrorCode::kBadData, "Can't divide the integer ", a, " by zero.");
    if (b == -1) return Negate()(a);  // The processor traps on the most negative integer over -1.
    return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
  }
};

struct FloorModulo {
  template <typename T>
  T operator()(T a, T b) const {
    return Wrapping<std::minus<>>()(a, Multiply()(FloorDivide()(a, b), b));
  }
};

template <typename T>
UnarySpan unary_span(const std::string& op) {
  const std::map<std::string, UnarySpan> spans = {{"Neg", &scalar_unary_span<T, T, Negate>},
                                                  {"Abs", &scalar_unary_span<T, T, Absolute>},
                                                  {"Sign", &scalar_unary_span<T, T, Sign>},
                                                  {"Square", &scalar_unary_span<T, T, Square>}};
  return spans.at(op);
}

template <typename T>
BinarySpans binary_spans(const std::string& op) {
  const std::map<std::string, BinarySpans> spans = {
      {"Add", scalar_binary_spans<T, T, Wrapping<std::plus<>>>()},
      {"Sub", scalar_binary_spans<T, T, Wrapping<std::minus<>>>()},
      {"Mul", scalar_binary_spans<T, T, Multiply>()},
      {"Maximum", scalar_binary_spans<T, T, Extremum<std::greater<>>>()},
      {"Minimum", scalar_binary_spans<T, T, Extremum<std::less<>>>()},
      {"FloorDiv", scalar_binary_spans<T, T, FloorDivide>()},
      {"FloorMod", scalar_binary_spans<T, T, FloorModulo>()}};
  return spans.at(op);
}

}  // namespace

UnarySpan integer_unary_span(const std::string& op, DType dtype) {
  return dtype == DType::kInt64 ? unary_span<int64_t>(op) : unary_span<int32_t>(op);
}

BinarySpans integer_binary_spans(const std::string& op, DType dtype) {
  return dtype == DType::kInt64 ? binary_spans<int64_t>(op) : binary_spans<int32_t>(op);
}

}  // namespace tenterhook
