#include "placement/probe.h"

namespace tenterhook {
namespace {

const Shape kOperandShape{37, 19};

void add_functions(Probes& probes, std::initializer_list<const char*> ops, double low,
                   double high) {
  for (const char* op : ops) {
    probes.push_back({op, [=](ProbeGraph& g) {
                        return g.with_gradients(g.op(op, {g.reals(kOperandShape, low, high)}));
                      }});
  }
}

void add_operators(Probes& probes) {
  for (const char* op :
       {"Add", "Sub", "Mul", "Div", "Pow", "Maximum", "Minimum", "FloorDiv", "FloorMod"}) {
    probes.push_back({op, [=](ProbeGraph& g) {
                        return g.with_gradients(g.op(op, {g.reals(kOperandShape, 0.25, 3),
                                                          g.reals({kOperandShape[1]}, 0.5, 2)}));
                      }});
  }
  probes.push_back({"integer arithmetic", [](ProbeGraph& g) {
                      Values results;
                      for (const DType dtype : {DType::kInt32, DType::kInt64}) {
                        const Value x = g.integers(kOperandShape, -99, 99, dtype);
                        const Value y = g.integers(kOperandShape, 1, 9, dtype);
                        for (const char* op : {"Neg", "Abs", "Sign", "Square"}) {
                          results.push_back(g.op(op, {x}));
                        }
                        for (const char* op :
                             {"Add", "Sub", "Mul", "Maximum", "Minimum", "FloorDiv", "FloorMod"}) {
                          results.push_back(g.op(op, {x, y}));
                        }
                      }
                      return results;
                    }});
  // More elements than a launch has threads.
  probes.push_back({"ElementwiseChain", [](ProbeGraph& g) {
                      const Value x = g.reals({2200, 1});
                      const Value large = g.op("BroadcastTo", {x}, {{"shape", Shape{2200, 1000}}});
                      return Values{g.sub(g.op("Tanh", {g.mul(large, 0.5)}), large)};
                    }});
}

void add_logic(Probes& probes) {
  for (const char* op : {"Equal", "NotEqual", "Less", "LessEqual"}) {
    probes.push_back({op, [=](ProbeGraph& g) {
                        return Values{
                            g.op(op, {g.reals(kOperandShape), g.reals(kOperandShape)}),
                            g.op(op, {g.integers(kOperandShape, 0, 3), g.integers({}, 1, 2)})};
                      }});
  }
  for (const char* op : {"IsNan", "IsFinite"}) {
    probes.push_back({op, [=](ProbeGraph& g) {
                        return Values{g.op(op, {g.op("Log", {g.reals(kOperandShape)})})};
                      }});
  }
  probes.push_back({"logic", [](ProbeGraph& g) {
                      const Value x = g.integers(kOperandShape, 0, 2, DType::kBool);
                      const Value y = g.integers(kOperandShape, 0, 2, DType::kBool);
                      return Values{g.op("LogicalAnd", {x, y}), g.op("LogicalOr", {x, y}),
                                    g.op("LogicalNot", {x})};
                    }});
  probes.push_back({"Where", [](ProbeGraph& g) {
                      const Value condition = g.integers(kOperandShape, 0, 2, DType::kBool);
                      return g.with_gradients(
                          g.where(condition, g.reals(kOperandShape), g.reals({})));
                    }});
  probes.push_back(
      {"Cast", [](ProbeGraph& g) {
         Values results;
         for (const Value& x : {g.reals(kOperandShape), g.integers(kOperandShape, -9, 9)}) {
           for (const DType dtype :
                {DType::kFloat32, DType::kFloat64, DType::kInt32, DType::kInt64, DType::kBool}) {
             results.push_back(g.cast(x, dtype));
           }
         }
         return results;
       }});
}

void add_random(Probes& probes) {
  for (const char* op : {"RandomUniform", "RandomNormal", "TruncatedNormal", "DropoutMask"}) {
    probes.push_back({op, [=](ProbeGraph& g) {
                        return Values{g.op(op, {g.random_source(op, false).state},
                                           {{"dtype", g.float_type()},
                                            {"shape", kOperandShape},
                                            {"key", 1},
                                            {"scale", 2.0},
                                            {"offset", 0.5},
                                            {"rate", 0.3}})};
                      }});
  }
}

}  // namespace

void add_elementwise_probes(Probes& probes) {
  add_functions(probes,
                {"Neg", "Abs", "Sign", "Square", "Exp", "Expm1", "Sin", "Cos", "Erf", "Floor",
                 "Ceil", "Round"},
                -3, 3);
  add_functions(probes, {"Sqrt", "Rsqrt", "Log", "Log1p", "Tan"}, 0.125, 1.25);
  add_functions(probes,
                {"Relu", "Relu6", "Elu", "Selu", "Gelu", "Swish", "Tanh", "Sigmoid", "Softplus"},
                -8, 8);
  add_operators(probes);
  add_logic(probes);
  for (const char* op : {"SquaredError", "AbsoluteError", "HuberError", "SigmoidCrossEntropy"}) {
    probes.push_back(
        {op, [=](ProbeGraph& g) {
           return g.with_gradients(
               g.op(op, {g.reals(kOperandShape, 0, 1), g.reals(kOperandShape)}, {{"delta", 1.0}}));
         }});
  }
  add_random(probes);
}

}  // namespace tenterhook
