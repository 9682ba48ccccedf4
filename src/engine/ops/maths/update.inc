// Optimizer update rules: each moves one weight and its slots. See support.h.

/// UpdateSettings as Reals. Complements are taken in double, where 1 - 0.999 loses no digits.
struct Coefficients {
  TENTERHOOK_INLINE Coefficients(const UpdateSettings& settings, double learning_rate)
      : rate(constant(learning_rate)),
        momentum(constant(settings.momentum)),
        first_gain(constant(1 - settings.first_decay)),
        second_gain(constant(1 - settings.second_decay)),
        epsilon(constant(settings.epsilon)),
        l1(constant(settings.l1)),
        l2(constant(settings.l2)),
        l2_shrinkage(constant(settings.l2_shrinkage)),
        beta(constant(settings.beta)),
        rate_power(constant(settings.rate_power)) {}

  Real rate, momentum, first_gain, second_gain, epsilon, l1, l2, l2_shrinkage, beta, rate_power;
};

TENTERHOOK_INLINE void track(Real& mean, Real value, Real gain) { mean += (value - mean) * gain; }

struct Sgd {
  static constexpr const char* kName = "Sgd";
  static constexpr int kSlots = 0;
  static TENTERHOOK_INLINE void apply(const Coefficients& c, Real grad, Real& weight,
                                      Real* /*slots*/) {
    weight -= c.rate * grad;
  }
};

/// TensorFlow 1's momentum: the slot sums gradients.
template <bool Nesterov>
struct Momentum {
  static constexpr const char* kName = Nesterov ? "NesterovMomentum" : "Momentum";
  static constexpr int kSlots = 1;
  static TENTERHOOK_INLINE void apply(const Coefficients& c, Real grad, Real& weight, Real* slots) {
    slots[0] = c.momentum * slots[0] + grad;
    weight -= c.rate * (Nesterov ? c.momentum * slots[0] + grad : slots[0]);
  }
};

/// Keras's momentum: the slot sums steps, which differs once the rate changes.
template <bool Nesterov>
struct Velocity {
  static constexpr const char* kName = Nesterov ? "NesterovVelocity" : "Velocity";
  static constexpr int kSlots = 1;
  static TENTERHOOK_INLINE void apply(const Coefficients& c, Real grad, Real& weight, Real* slots) {
    slots[0] = c.momentum * slots[0] - c.rate * grad;
    weight += Nesterov ? c.momentum * slots[0] - c.rate * grad : slots[0];
  }
};

struct Adagrad {
  static constexpr const char* kName = "Adagrad";
  static constexpr int kSlots = 1;
  static TENTERHOOK_INLINE void apply(const Coefficients& c, Real grad, Real& weight, Real* slots) {
    slots[0] += square(grad);
    weight -= c.rate * grad / (sqrt(slots[0]) + c.epsilon);
  }
};

/// The rate already holds the bias correction.
template <bool Amsgrad>
struct Adam {
  static constexpr const char* kName = Amsgrad ? "Amsgrad" : "Adam";
  static constexpr int kSlots = Amsgrad ? 3 : 2;
  static TENTERHOOK_INLINE void apply(const Coefficients& c, Real grad, Real& weight, Real* slots) {
    track(slots[0], grad, c.first_gain);
    track(slots[1], square(grad), c.second_gain);
    if constexpr (Amsgrad) slots[2] = maximum(slots[2], slots[1]);
    weight -= c.rate * slots[0] / (sqrt(slots[kSlots - 1]) + c.epsilon);
  }
};

/// Slots: the mean square, then the mean if centered, then the momentum if there is one.
template <bool Centered, bool HasMomentum>
struct RmsProp {
  static constexpr const char* kName =
      Centered ? (HasMomentum ? "CenteredRmsPropMomentum" : "CenteredRmsProp")
               : (HasMomentum ? "RmsPropMomentum" : "RmsProp");
  static constexpr int kSlots = 1 + (Centered ? 1 : 0) + (HasMomentum ? 1 : 0);
  static TENTERHOOK_INLINE void apply(const Coefficients& c, Real grad, Real& weight, Real* slots) {
    track(slots[0], square(grad), c.second_gain);
    Real spread = slots[0];
    if constexpr (Centered) {
      track(slots[1], grad, c.second_gain);
      spread = relu(spread - square(slots[1]));  // Rounding can take it below zero.
    }
    if constexpr (HasMomentum) {
      Real& step = slots[kSlots - 1];
      step = c.momentum * step + c.rate * grad / sqrt(spread + c.epsilon);
      weight -= step;
    } else {
      weight -= c.rate * grad / (sqrt(spread) + c.epsilon);
    }
  }
};

struct Adadelta {
  static constexpr const char* kName = "Adadelta";
  static constexpr int kSlots = 2;
  static TENTERHOOK_INLINE void apply(const Coefficients& c, Real grad, Real& weight, Real* slots) {
    track(slots[0], square(grad), c.second_gain);
    const Real step = sqrt((slots[1] + c.epsilon) / (slots[0] + c.epsilon)) * grad;
    track(slots[1], square(step), c.second_gain);
    weight -= c.rate * step;
  }
};

/// Follow the regularized leader (McMahan et al., 2013). Slots: summed squares, linear term.
template <bool AnyPower>
struct Ftrl {
  static constexpr const char* kName = AnyPower ? "FtrlPower" : "Ftrl";
  static constexpr int kSlots = 2;
  static TENTERHOOK_INLINE Real root(const Coefficients& c, Real squares) {
    return AnyPower ? pow(squares, -c.rate_power) : sqrt(squares);
  }
  static TENTERHOOK_INLINE void apply(const Coefficients& c, Real grad, Real& weight, Real* slots) {
    const Real before = root(c, slots[0]);
    slots[0] += square(grad);
    const Real after = root(c, slots[0]);
    slots[1] += grad + (constant(2) * c.l2_shrinkage - (after - before) / c.rate) * weight;
    weight = leader(c, slots[1], curvature(c, after));
  }
  static TENTERHOOK_INLINE Real curvature(const Coefficients& c, Real root_of_squares) {
    return (root_of_squares + c.beta) / c.rate + constant(2) * c.l2;
  }
  /// The weight that a linear term stands for.
  static TENTERHOOK_INLINE Real leader(const Coefficients& c, Real linear, Real curve) {
    return abs(linear) <= c.l1 ? zero() : (sign(linear) * c.l1 - linear) / curve;
  }
};

/// One update of a weight, which weight decay first multiplies by `shrink`.
template <typename Rule>
TENTERHOOK_INLINE void apply_rule(Rule /*rule*/, const Coefficients& c, Real shrink, Real grad,
                                  Real& weight, Real* slots) {
  weight *= shrink;
  Rule::apply(c, grad, weight, slots);
}

/// FTRL computes a weight afresh from its slots and the rate, so half the rate would halve the
/// weight. If the slots no longer give the weight, the linear term is therefore first set to the
/// value that does. That needs no record of the rate at which each row last moved, and changes no
/// bit while the rate is constant. A linear term of zero has not started, and is left alone.
template <bool AnyPower>
TENTERHOOK_INLINE void apply_rule(Ftrl<AnyPower> /*rule*/, const Coefficients& c, Real shrink,
                                  Real grad, Real& weight, Real* slots) {
  using Rule = Ftrl<AnyPower>;
  const Real curve = Rule::curvature(c, Rule::root(c, slots[0]));
  const Real fitting = -(weight * curve + sign(weight) * c.l1);
  const Real linear = Rule::leader(c, slots[1], curve) == weight ? slots[1] : fitting;
  Real moved[] = {weight * shrink, slots[0], slots[1] == zero() ? slots[1] : linear};
  Rule::apply(c, grad, moved[0], moved + 1);
  // The rule divides by the rate, which a schedule may bring to zero. Nothing moves then.
  const auto is_still = abs(c.rate) < constant(1e-20);
  weight = is_still ? weight : moved[0];
  slots[0] = is_still ? slots[0] : moved[1];
  slots[1] = is_still ? slots[1] : moved[2];
}

using UpdateRules =
    TypeList<Sgd, Momentum<false>, Momentum<true>, Velocity<false>, Velocity<true>, Adagrad,
             Adam<false>, Adam<true>, RmsProp<false, false>, RmsProp<false, true>,
             RmsProp<true, false>, RmsProp<true, true>, Adadelta, Ftrl<false>, Ftrl<true>>;
