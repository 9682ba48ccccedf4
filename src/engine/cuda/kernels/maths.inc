// The per-element maths for one number of the type Real. See ops/maths/support.h.

TENTERHOOK_INLINE Real constant(double value) { return static_cast<Real>(value); }

using std::abs, std::cos, std::erf, std::exp, std::expm1, std::floor, std::log, std::log1p;
using std::pow, std::sin, std::sqrt, std::tan, std::tanh;
TENTERHOOK_INLINE Real round_even(Real x) { return std::rint(x); }
TENTERHOOK_INLINE Real remainder_toward_zero(Real x, Real y) { return std::fmod(x, y); }
TENTERHOOK_INLINE Real normal_cdf(Real x) {
  return std::erfc(x * constant(-0.7071067811865476)) / 2;
}

#include "ops/maths/arithmetic.inc"
#include "ops/maths/activation.inc"
#include "ops/maths/loss.inc"
#include "ops/maths/update.inc"
#include "ops/maths/recurrent.inc"

struct Lists {
  using Unary = Joined<UnaryArithmetic, Activations>::Type;
  using Binary = Joined<BinaryArithmetic, ActivationGradients>::Type;
  using LossList = Losses;
  using RuleList = UpdateRules;
  using RuleCoefficients = Coefficients;
  using GruCell = Gru;
  using LstmCell = Lstm;
};
