// Activations and their gradients. See support.h. A gradient takes the activation's output `y`
// where that is enough, so that a fused layer need not keep its input `x`.

constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluSaturation = 1.7580993408473768;
constexpr double kNormalDensityAtZero = 0.3989422804014327;

TENTERHOOK_INLINE Real relu(Real x) { return x < zero() ? zero() : x; }
TENTERHOOK_INLINE Real sigmoid(Real x) { return one() / (one() + exp(-x)); }
TENTERHOOK_INLINE Real softplus(Real x) { return relu(x) + log1p(exp(-abs(x))); }

TENTERHOOK_INLINE Real gelu_slope(Real x) {
  return normal_cdf(x) + x * constant(kNormalDensityAtZero) * exp(constant(-0.5) * x * x);
}

TENTERHOOK_INLINE Real swish_slope(Real x) {
  const Real gate = sigmoid(x);
  return gate * (one() + x * (one() - gate));
}

TENTERHOOK_UNARY(Relu, relu(x));
TENTERHOOK_UNARY(Relu6, x > constant(6) ? constant(6) : relu(x));
TENTERHOOK_UNARY(Elu, x > zero() ? x : expm1(x));
TENTERHOOK_UNARY(Selu,
                 x > zero() ? constant(kSeluScale) * x : constant(kSeluSaturation) * expm1(x));
TENTERHOOK_UNARY(Gelu, normal_cdf(x) * x);
TENTERHOOK_UNARY(Swish, sigmoid(x) * x);
TENTERHOOK_UNARY(Tanh, tanh(x));
TENTERHOOK_UNARY(Sigmoid, sigmoid(x));
TENTERHOOK_UNARY(Softplus, softplus(x));

TENTERHOOK_BINARY(ReluGrad, grad, y, y > zero() ? grad : zero());
TENTERHOOK_BINARY(Relu6Grad, grad, y, y > zero() ? (y < constant(6) ? grad : zero()) : zero());
TENTERHOOK_BINARY(EluGrad, grad, y, y > zero() ? grad : (y + one()) * grad);
TENTERHOOK_BINARY(SeluGrad, grad, y,
                  (y > zero() ? constant(kSeluScale) : y + constant(kSeluSaturation)) * grad);
TENTERHOOK_BINARY(GeluGrad, grad, x, gelu_slope(x) * grad);
TENTERHOOK_BINARY(SwishGrad, grad, x, swish_slope(x) * grad);
TENTERHOOK_BINARY(TanhGrad, grad, y, (one() - square(y)) * grad);
TENTERHOOK_BINARY(SigmoidGrad, grad, y, (one() - y) * y * grad);
TENTERHOOK_BINARY(SoftplusGrad, grad, y, -expm1(-y) * grad);

using Activations = TypeList<Relu, Relu6, Elu, Selu, Gelu, Swish, Tanh, Sigmoid, Softplus>;
using ActivationGradients = TypeList<ReluGrad, Relu6Grad, EluGrad, SeluGrad, GeluGrad, SwishGrad,
                                     TanhGrad, SigmoidGrad, SoftplusGrad>;
