#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "core/error.h"
#include "ops/maths/integer.h"
#include "ops/maths/support.h"

// One kernel serves a whole list of ops, and is told which by its place in the list. These kernels
// wait on memory, and all their threads take the same branch, so the choice costs little.

namespace tenterhook::gpu {

template <typename First, typename Second>
struct Joined;
template <typename... Firsts, typename... Seconds>
struct Joined<TypeList<Firsts...>, TypeList<Seconds...>> {
  using Type = TypeList<Firsts..., Seconds...>;
};

namespace float32 {
using Real = float;
#include "cuda/kernels/maths.inc"
}  // namespace float32

namespace float64 {
using Real = double;
#include "cuda/kernels/maths.inc"
}  // namespace float64

template <typename Integer>
struct Maths {
  using Unary = integer_maths::Unary;
  using Binary = integer_maths::Binary;
};
template <>
struct Maths<float> : float32::Lists {};
template <>
struct Maths<double> : float64::Lists {};

template <typename... Ops>
std::vector<std::string> names_in(TypeList<Ops...> /*ops*/) {
  return {Ops::kName...};
}

template <typename List>
int place_in(List ops, const std::string& name) {
  int place = 0;
  for (const std::string& known : names_in(ops)) {
    if (known == name) return place;
    ++place;
  }
  fail(ErrorCode::kInvalidArgument, "The GPU has no formula for ", name, ".");
}

/// Calls `visitor` with the op at that place.
template <typename... Ops, typename Visitor>
TENTERHOOK_INLINE void visit_op(TypeList<Ops...> /*ops*/, int place, const Visitor& visitor) {
  int next = 0;
  static_cast<void>(((next++ == place && (visitor(Ops{}), true)) || ...));
}

template <typename List, typename T, typename... Rest>
TENTERHOOK_INLINE T apply_op(List ops, int place, T first, Rest... rest) {
  T result = 0;
  visit_op(ops, place, [&](auto op) { result = decltype(op)::apply(first, rest...); });
  return result;
}

}  // namespace tenterhook::gpu
