#pragma once

#include "core/host_device.h"

// The `.inc` files of this folder hold the per-element maths, once for all devices. Each device or
// instruction set includes them inside a namespace of its own that has defined:
//
//   Real               one number, or a vector of them, with arithmetic, comparisons and `?:`
//   constant(double)   a Real with that value in every lane
//   abs, sqrt, floor, round_even, remainder_toward_zero, exp, expm1, log, log1p, pow, sin, cos,
//   tan, tanh, erf and normal_cdf, on Reals
//
// They are not templates in a header because code takes the instruction set of the place where it
// is written, not of the place where it is instantiated.

#define TENTERHOOK_INLINE TENTERHOOK_HOST_DEVICE inline __attribute__((always_inline))

namespace tenterhook {

template <typename... Members>
struct TypeList {};

/// The fixed settings of an optimizer's update rule. Each rule reads only its own.
struct UpdateSettings {
  double momentum = 0;
  double first_decay = 0;   ///< Of the running mean of gradients.
  double second_decay = 0;  ///< Of the running mean of squared gradients.
  double epsilon = 0;
  double l1 = 0;
  double l2 = 0;
  double l2_shrinkage = 0;
  double beta = 0;
  double rate_power = 0;
};

constexpr int kMaxSlots = 3;

}  // namespace tenterhook
