#include "nn/update_rules.h"

#include <map>

#include "core/error.h"

namespace tenterhook {
namespace {

UpdateRule sgd(const Attrs& settings) {
  const double momentum = settings.number("momentum", 0);
  if (momentum == 0) return {"Sgd", {}, {}};
  return {text(settings.flag("nesterov") ? "Nesterov" : "",
               settings.flag("tf1") ? "Momentum" : "Velocity"),
          {{"momentum", momentum}},
          {{"Momentum", 0}}};
}

UpdateRule adagrad(const Attrs& settings) {
  return {"Adagrad",
          {{"epsilon", settings.number("epsilon")}},
          {{"Adagrad", settings.number("initial_accumulator_value")}}};
}

UpdateRule adam(const Attrs& settings) {
  UpdateRule rule{"Adam",
                  {{"first_decay", settings.number("beta_1")},
                   {"second_decay", settings.number("beta_2")},
                   {"epsilon", settings.number("epsilon")}},
                  {{"Adam", 0}, {"Adam_1", 0}}};
  if (settings.flag("amsgrad")) {
    rule.name = "Amsgrad";
    rule.slots.push_back({"Adam_2", 0});
  }
  return rule;
}

UpdateRule rmsprop(const Attrs& settings) {
  const double momentum = settings.number("momentum");
  const bool centered = settings.flag("centered");
  const bool has_momentum = momentum > 0 || settings.flag("tf1");
  UpdateRule rule{text(centered ? "Centered" : "", "RmsProp", has_momentum ? "Momentum" : ""),
                  {{"second_decay", settings.number("rho")},
                   {"momentum", momentum},
                   {"epsilon", settings.number("epsilon")}},
                  {{"RMSProp", settings.flag("tf1") ? 1.0 : 0.0}}};
  for (const bool has_slot : {centered, has_momentum}) {
    if (has_slot) rule.slots.push_back({text("RMSProp_", rule.slots.size()), 0});
  }
  return rule;
}

UpdateRule adadelta(const Attrs& settings) {
  return {"Adadelta",
          {{"second_decay", settings.number("rho")}, {"epsilon", settings.number("epsilon")}},
          {{"Adadelta", 0}, {"Adadelta_1", 0}}};
}

UpdateRule ftrl(const Attrs& settings) {
  const double power = settings.number("learning_rate_power");
  UpdateRule rule{power == -0.5 ? "Ftrl" : "FtrlPower",
                  {{"rate_power", power}},
                  {{"Ftrl", settings.number("initial_accumulator_value")}, {"Ftrl_1", 0}}};
  for (const char* name : {"l1", "l2", "l2_shrinkage", "beta"}) {
    rule.settings.set({name, settings.number(name, 0)});
  }
  return rule;
}

}  // namespace

UpdateRule update_rule_of(const Recipe& method) {
  static const std::map<std::string, UpdateRule (*)(const Attrs&)> rules = {
      {"sgd", sgd},         {"adagrad", adagrad},   {"adam", adam},
      {"rmsprop", rmsprop}, {"adadelta", adadelta}, {"ftrl", ftrl}};
  const auto rule = rules.find(method.kind);
  require(rule != rules.end(), "There is no optimizer `", method.kind, "`.");
  return rule->second(method.settings);
}

}  // namespace tenterhook
