// One step of one unit of a recurrent cell, and its gradient. See support.h and ops/recurrent.h.
//
// `x` holds the unit's products with the input and `h` those with the hidden state, one for each
// gate. forward() turns `state` into the next one. backward() turns the gradient of the next state
// into that of the earlier one, less the part that flows through `h`.

/// The gates are update, reset and candidate. The reset gate acts after the product.
struct Gru {
  static constexpr const char* kName = "gru";
  static constexpr int kGates = 3;
  static constexpr int kStates = 1;
  static constexpr int kSaved = 4;

  static TENTERHOOK_INLINE void forward(const Real* x, const Real* h, Real* state, Real* saved) {
    const Real update = saved[0] = sigmoid(x[0] + h[0]);
    const Real reset = saved[1] = sigmoid(x[1] + h[1]);
    const Real candidate = saved[2] = tanh(x[2] + reset * h[2]);
    saved[3] = h[2];
    state[0] = candidate + update * (state[0] - candidate);
  }

  static TENTERHOOK_INLINE void backward(const Real* saved, Real previous, Real* state, Real* x,
                                         Real* h) {
    const Real update = saved[0];
    const Real reset = saved[1];
    const Real candidate = saved[2];
    x[2] = TanhGrad::apply(state[0] * (one() - update), candidate);
    h[2] = x[2] * reset;
    h[1] = x[1] = SigmoidGrad::apply(x[2] * saved[3], reset);
    h[0] = x[0] = SigmoidGrad::apply(state[0] * (previous - candidate), update);
    state[0] *= update;
  }
};

/// The gates are input, forget, candidate and output.
struct Lstm {
  static constexpr const char* kName = "lstm";
  static constexpr int kGates = 4;
  static constexpr int kStates = 2;
  static constexpr int kSaved = 5;

  static TENTERHOOK_INLINE void forward(const Real* x, const Real* h, Real* state, Real* saved) {
    const Real input = saved[0] = sigmoid(x[0] + h[0]);
    const Real forget = saved[1] = sigmoid(x[1] + h[1]);
    const Real candidate = saved[2] = tanh(x[2] + h[2]);
    const Real output = saved[3] = sigmoid(x[3] + h[3]);
    saved[4] = state[1];
    state[1] = forget * state[1] + input * candidate;
    state[0] = output * tanh(state[1]);
  }

  static TENTERHOOK_INLINE void backward(const Real* saved, Real /*previous*/, Real* state, Real* x,
                                         Real* h) {
    const Real input = saved[0];
    const Real forget = saved[1];
    const Real candidate = saved[2];
    const Real output = saved[3];
    const Real shown = tanh(forget * saved[4] + input * candidate);
    const Real of_carry = state[1] + TanhGrad::apply(state[0] * output, shown);
    h[0] = x[0] = SigmoidGrad::apply(of_carry * candidate, input);
    h[1] = x[1] = SigmoidGrad::apply(of_carry * saved[4], forget);
    h[2] = x[2] = TanhGrad::apply(of_carry * input, candidate);
    h[3] = x[3] = SigmoidGrad::apply(state[0] * shown, output);
    state[0] = zero();
    state[1] = of_carry * forget;
  }
};

using Cells = TypeList<Gru, Lstm>;
