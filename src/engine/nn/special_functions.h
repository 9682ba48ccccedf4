#pragma once

#include "graph/builder.h"

// These are made of ordinary ops, so they have every derivative, on every device and in exports.

namespace tenterhook {

/// The logarithm of the absolute value of the gamma function, and its derivative.
Value log_gamma(Builder& b, const Value& x);
Value digamma(Builder& b, const Value& x);

/// `log(gamma(x + n) / gamma(x))` for a positive `x`, precise even if `x` is far larger than `n`.
Value log_rising_factorial(Builder& b, const Value& x, const Value& n);

/// Minus the logarithm of the chance that a standard normal variable is above `z`.
Value normal_cumulative_hazard(Builder& b, const Value& z);

}  // namespace tenterhook
