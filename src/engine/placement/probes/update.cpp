#include "nn/optimizer.h"
#include "nn/update_rules.h"
#include "placement/probe.h"

namespace tenterhook {
namespace {

/// One for each update rule.
std::vector<Recipe> optimizer_methods() {
  std::vector<Recipe> methods = {
      {"sgd", {{"weight_decay", 0.1}}},
      {"adagrad", {{"epsilon", 1e-7}, {"initial_accumulator_value", 0.1}}},
      {"adadelta", {{"rho", 0.9}, {"epsilon", 1e-3}}}};
  for (const bool first : {false, true}) {
    methods.push_back({"adam",
                       {{"beta_1", 0.8},
                        {"beta_2", 0.9},
                        {"epsilon", 1e-3},
                        {"amsgrad", first},
                        {"lazy", true}}});
    methods.push_back({"ftrl",
                       {{"learning_rate_power", first ? -0.5 : -0.3},
                        {"initial_accumulator_value", 0.1},
                        {"l1", 0.1},
                        {"l2", 0.2}}});
    for (const bool second : {false, true}) {
      methods.push_back({"sgd", {{"momentum", 0.9}, {"nesterov", first}, {"tf1", second}}});
      methods.push_back({"rmsprop",
                         {{"rho", 0.9},
                          {"epsilon", 1e-3},
                          {"centered", first},
                          {"momentum", second ? 0.5 : 0.0}}});
    }
  }
  return methods;
}

Value new_variable(ProbeGraph& g, const TensorType& type, double value) {
  return g.variable("variable", g.fill(type, value), VariableRole::kTrainable);
}

/// A dense update of two variables, and a sparse one of a third.
Values descend(ProbeGraph& g, const Recipe& method) {
  Values results;
  for (const Shape& shape : {Shape{30, 11}, Shape{5}, Shape{40, 6}}) {
    results.push_back(new_variable(g, {g.float_type(), shape}, 0.5));
  }
  const std::vector<Gradient> gradients = {
      g.reals({30, 11}), g.reals({5}), {g.reals({90, 6}), g.integers({90}, -1, 35)}};
  const Value step = apply_gradients(g, {method, 0.0625}, results, gradients);
  results.push_back(step);
  return results;
}

Values assign(ProbeGraph& g) {
  const Value first = new_variable(g, {g.float_type(), {50}}, 1);
  const Value second = new_variable(g, {g.float_type(), {50}}, 2);
  const Value count = g.variable("count", g.scalar(DType::kInt64, 0), VariableRole::kState);
  return {first,
          second,
          count,
          g.op("Assign", {first, g.add(second, g.reals({50}))}),
          g.op("Assign", {second, first}),
          g.op("AssignAdd", {count, g.scalar(DType::kInt64, 1)})};
}

/// The logarithm is not finite in the third run, so only two updates may happen.
Values guard(ProbeGraph& g) {
  const Value countdown = new_variable(g, {g.float_type(), {}}, 2);
  const Value flag = g.variable("flag", g.scalar(DType::kBool, 0), VariableRole::kLocal);
  return {countdown, flag, g.op("FlagNonFinite", {flag, g.op("Log", {countdown})}),
          g.op("AssignAdd", {countdown, g.scalar(g.float_type(), -1)})};
}

}  // namespace

void add_update_probes(Probes& probes) {
  for (const Recipe& method : optimizer_methods()) {
    probes.push_back({text("optimizer, ", update_rule_of(method).name),
                      [=](ProbeGraph& g) { return descend(g, method); }});
  }
  probes.push_back({"assignments", assign});
  probes.push_back({"FlagNonFinite", guard});
}

}  // namespace tenterhook
