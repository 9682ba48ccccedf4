#include <algorithm>
#include <cmath>

#include "support/op_cases.h"

namespace tenterhook {
namespace {

using Unary = double (*)(double);
using Binary = double (*)(double, double);

// Around each vector width, a scalar, an empty batch, and enough for several tasks.
const std::vector<Shape> kShapes = {{}, {1}, {7}, {3, 5}, {17}, {33}, {0, 4}, {2, 20011}};

struct Domain {
  double low = -3;
  double high = 3;
  std::optional<DType> dtype = std::nullopt;
};

constexpr Domain kPositive{0.25, 3};
constexpr Domain kWhole{-9, 9, DType::kInt32};
constexpr Domain kLogical{0, 2, DType::kBool};

InputSpec input(const Shape& shape, const Domain& domain) {
  return {shape, domain.low, domain.high, domain.dtype};
}

void add_unary(OpCases& cases, const std::string& op, Unary f, Domain domain = {},
               bool is_smooth = true) {
  for (const Shape& shape : kShapes) {
    cases.push_back({op,
                     {input(shape, domain)},
                     [op](Graph& g, const Values& x) { return g.op(op, x); },
                     [f](const Arrays& x) {
                       return Array::generate(x[0].shape,
                                              [&](const Index& i) { return f(x[0](i)); });
                     },
                     is_smooth});
  }
}

struct Broadcast {
  Shape a, b, result;
};

const std::vector<Broadcast> kBroadcasts = {{{}, {}, {}},
                                            {{19}, {19}, {19}},
                                            {{3, 5}, {}, {3, 5}},
                                            {{1}, {2, 9}, {2, 9}},
                                            {{4, 17}, {17}, {4, 17}},
                                            {{3, 1}, {3, 6}, {3, 6}},
                                            {{2, 1, 3}, {4, 1}, {2, 4, 3}},
                                            {{0, 3}, {3}, {0, 3}},
                                            {{130, 129}, {129}, {130, 129}}};

void add_binary(OpCases& cases, const std::string& op, Binary f, Domain a = {}, Domain b = {},
                bool is_smooth = true) {
  for (const Broadcast& shapes : kBroadcasts) {
    cases.push_back({op,
                     {input(shapes.a, a), input(shapes.b, b)},
                     [op](Graph& g, const Values& x) { return g.op(op, x); },
                     [=](const Arrays& x) {
                       return Array::generate(shapes.result,
                                              [&](const Index& i) { return f(x[0](i), x[1](i)); });
                     },
                     is_smooth});
  }
}

double truth(bool value) { return value ? 1 : 0; }

void add_maths_cases(OpCases& cases) {
  for (const Domain& domain : {Domain{}, kWhole}) {
    add_unary(
        cases, "Neg", [](double x) { return -x; }, domain);
    add_unary(
        cases, "Abs", [](double x) { return std::abs(x); }, domain);
    add_unary(
        cases, "Square", [](double x) { return x * x; }, domain);
    add_unary(
        cases, "Sign", [](double x) { return truth(x > 0) - truth(x < 0); }, domain, false);
  }
  add_unary(cases, "Sqrt", std::sqrt, kPositive);
  add_unary(
      cases, "Rsqrt", [](double x) { return 1 / std::sqrt(x); }, kPositive);
  add_unary(cases, "Exp", std::exp);
  add_unary(cases, "Expm1", std::expm1);
  add_unary(cases, "Log", std::log, kPositive);
  add_unary(cases, "Log1p", std::log1p, {-0.9, 3});
  add_unary(cases, "Sin", std::sin);
  add_unary(cases, "Cos", std::cos);
  add_unary(cases, "Tan", std::tan, {-1.2, 1.2});
  add_unary(cases, "Erf", std::erf);
  add_unary(cases, "Floor", std::floor, {}, false);
  add_unary(cases, "Ceil", std::ceil, {}, false);
  add_unary(cases, "Round", std::nearbyint, {}, false);
}

void add_activation_cases(OpCases& cases) {
  add_unary(cases, "Relu", [](double x) { return std::max(x, 0.0); });
  add_unary(cases, "Relu6", [](double x) { return std::clamp(x, 0.0, 6.0); }, {-4, 10});
  add_unary(cases, "Elu", [](double x) { return x > 0 ? x : std::exp(x) - 1; });
  add_unary(cases, "Selu", [](double x) {
    return 1.0507009873554805 * (x > 0 ? x : 1.6732632423543772 * (std::exp(x) - 1));
  });
  add_unary(cases, "Gelu", [](double x) { return x * (1 + std::erf(x / std::sqrt(2))) / 2; });
  add_unary(cases, "Swish", [](double x) { return x * logistic(x); });
  add_unary(cases, "Tanh", std::tanh);
  add_unary(cases, "Sigmoid", logistic);
  add_unary(cases, "Softplus", [](double x) { return std::log(1 + std::exp(x)); });
}

void add_arithmetic_cases(OpCases& cases) {
  const Binary floor_divide = [](double a, double b) { return std::floor(a / b); };
  const Binary floor_modulo = [](double a, double b) { return a - std::floor(a / b) * b; };
  for (const Domain& domain : {Domain{}, kWhole, Domain{-9, 9, DType::kInt64}}) {
    add_binary(
        cases, "Add", [](double a, double b) { return a + b; }, domain, domain);
    add_binary(
        cases, "Sub", [](double a, double b) { return a - b; }, domain, domain);
    add_binary(
        cases, "Mul", [](double a, double b) { return a * b; }, domain, domain);
    add_binary(cases, "Maximum", std::fmax, domain, domain);
    add_binary(cases, "Minimum", std::fmin, domain, domain);
    for (const Domain& divisor : {Domain{1, 5, domain.dtype}, Domain{-5, -1, domain.dtype}}) {
      add_binary(cases, "FloorDiv", floor_divide, domain, divisor, false);
      add_binary(cases, "FloorMod", floor_modulo, domain, divisor);
    }
  }
  add_binary(
      cases, "Div", [](double a, double b) { return a / b; }, {}, kPositive);
  add_binary(cases, "Pow", std::pow, kPositive);
}

void add_logic_cases(OpCases& cases) {
  for (const Domain& d : {Domain{}, Domain{0, 3, DType::kInt32}}) {
    add_binary(
        cases, "Equal", [](double a, double b) { return truth(a == b); }, d, d);
    add_binary(
        cases, "NotEqual", [](double a, double b) { return truth(a != b); }, d, d);
    add_binary(
        cases, "Less", [](double a, double b) { return truth(a < b); }, d, d);
    add_binary(
        cases, "LessEqual", [](double a, double b) { return truth(a <= b); }, d, d);
  }
  add_binary(cases, "LogicalAnd", std::fmin, kLogical, kLogical);
  add_binary(cases, "LogicalOr", std::fmax, kLogical, kLogical);
  add_unary(
      cases, "LogicalNot", [](double x) { return 1 - x; }, kLogical);

  const auto add_of_log = [&cases](const std::string& op, double if_negative) {
    cases.push_back({op,
                     {{{40}}},
                     [op](Graph& g, const Values& x) { return g.op(op, {g.op("Log", x)}); },
                     [if_negative](const Arrays& x) {
                       return Array::generate({40}, [&](const Index& i) {
                         return x[0](i) < 0 ? if_negative : 1 - if_negative;
                       });
                     }});
  };
  add_of_log("IsNan", 1);
  add_of_log("IsFinite", 0);

  for (const Broadcast& s : kBroadcasts) {
    cases.push_back({"Where",
                     {input(s.a, kLogical), {s.b}, {s.a}},
                     [](Graph& g, const Values& x) { return g.op("Where", x); },
                     [s](const Arrays& x) {
                       return Array::generate(s.result, [&](const Index& i) {
                         return x[0](i) != 0 ? x[1](i) : x[2](i);
                       });
                     }});
  }
  for (const DType dtype : {DType::kFloat64, DType::kInt32, DType::kInt64, DType::kBool}) {
    cases.push_back({"Cast",
                     {{{3, 7}, -9, 9}},
                     [dtype](Graph& g, const Values& x) {
                       return g.op("Cast", x, {{"dtype", dtype}});
                     },
                     [dtype](const Arrays& x) {
                       return Array::generate({3, 7}, [&](const Index& i) {
                         if (dtype == DType::kBool) return truth(x[0](i) != 0);
                         return is_integer(dtype) ? std::trunc(x[0](i)) : x[0](i);
                       });
                     }});
  }
}

void add_loss(OpCases& cases, const std::string& op, Binary f, Domain labels = {}) {
  for (const Shape& shape : kShapes) {
    cases.push_back({op,
                     {input(shape, labels), {shape, -4, 4}},
                     [op](Graph& g, const Values& x) {
                       return g.op(op, x, {{"delta", 1.5}});
                     },
                     [=](const Arrays& x) {
                       return Array::generate(shape,
                                              [&](const Index& i) { return f(x[0](i), x[1](i)); });
                     }});
  }
}

void add_loss_cases(OpCases& cases) {
  add_loss(cases, "SquaredError", [](double y, double p) { return (y - p) * (y - p); });
  add_loss(cases, "AbsoluteError", [](double y, double p) { return std::abs(y - p); });
  add_loss(cases, "HuberError", [](double y, double p) {
    const double error = std::abs(y - p);
    return error <= 1.5 ? error * error / 2 : 1.5 * (error - 0.75);
  });
  add_loss(cases, "SigmoidCrossEntropy",
           [](double y, double p) {
             return -y * std::log(logistic(p)) - (1 - y) * std::log(logistic(-p));
           },
           {0, 1});
}

void add_chain_cases(OpCases& cases) {
  for (const Shape& shape : kShapes) {
    cases.push_back({"ElementwiseChain",
                     {{shape}, {shape, 1, 2}, {{}}},
                     [](Graph& g, const Values& x) {
                       const Value squashed = g.op("Tanh", {g.sub(x[2], g.mul(x[0], 0.5))});
                       return g.div(g.sub(x[1], g.add(squashed, x[2])), x[1]);
                     },
                     [shape](const Arrays& x) {
                       return Array::generate(shape, [&](const Index& i) {
                         return (x[1](i) - std::tanh(x[2](i) - x[0](i) / 2) - x[2](i)) / x[1](i);
                       });
                     }});
  }
}

}  // namespace

void add_elementwise_cases(OpCases& cases) {
  add_maths_cases(cases);
  add_activation_cases(cases);
  add_arithmetic_cases(cases);
  add_logic_cases(cases);
  add_loss_cases(cases);
  add_chain_cases(cases);
}

}  // namespace tenterhook
