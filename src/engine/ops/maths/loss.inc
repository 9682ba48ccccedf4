// Element-wise losses, each with its slope with respect to the prediction. See support.h.

struct LossTerm {
  Real loss;
  Real slope;
};

struct SquaredError {
  static constexpr const char* kName = "SquaredError";
  static TENTERHOOK_INLINE LossTerm apply(Real label, Real prediction, Real /*delta*/) {
    const Real error = prediction - label;
    return {square(error), error + error};
  }
};

struct AbsoluteError {
  static constexpr const char* kName = "AbsoluteError";
  static TENTERHOOK_INLINE LossTerm apply(Real label, Real prediction, Real /*delta*/) {
    const Real error = prediction - label;
    return {abs(error), sign(error)};
  }
};

struct HuberError {
  static constexpr const char* kName = "HuberError";
  static TENTERHOOK_INLINE LossTerm apply(Real label, Real prediction, Real delta) {
    const Real error = prediction - label;
    const Real slope = minimum(maximum(error, -delta), delta);
    return {slope * (error - constant(0.5) * slope), slope};
  }
};

struct SigmoidCrossEntropy {
  static constexpr const char* kName = "SigmoidCrossEntropy";
  static TENTERHOOK_INLINE LossTerm apply(Real label, Real logit, Real /*delta*/) {
    const Real odds = exp(-abs(logit));
    const Real probability = (logit < zero() ? odds : one()) / (one() + odds);
    return {relu(logit) - logit * label + log1p(odds), probability - label};
  }
};

using Losses = TypeList<SquaredError, AbsoluteError, HuberError, SigmoidCrossEntropy>;
