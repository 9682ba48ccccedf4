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
    const Real curvature = (after + c.beta) / c.rate + constant(2) * c.l2;
    weight = abs(slots[1]) <= c.l1 ? zero() : (sign(slots[1]) * c.l1 - slots[1]) / curvature;
  }
};

using UpdateRules =
    TypeList<Sgd, Momentum<false>, Momentum<true>, Velocity<false>, Velocity<true>, Adagrad,
             Adam<false>, Adam<true>, RmsProp<false, false>, RmsProp<false, true>,
             RmsProp<true, false>, RmsProp<true, true>, Adadelta, Ftrl<false>, Ftrl<true>>;
