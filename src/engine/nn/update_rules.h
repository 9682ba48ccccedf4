#pragma once

#include <string>
#include <vector>

#include "nn/recipe.h"

namespace tenterhook {

struct Slot {
  std::string suffix;  ///< TensorFlow 1's, so that checkpoints can pass between the two.
  double initial_value;
};

/// One of the rules in ops/maths/update.inc, with the node settings and the slots that it needs.
struct UpdateRule {
  std::string name;
  Attrs settings;
  std::vector<Slot> slots;
};

/// Kinds and their settings:
///   sgd       momentum, nesterov
///   adagrad   initial_accumulator_value, epsilon
///   adam      beta_1, beta_2, epsilon, amsgrad, lazy
///   rmsprop   rho, momentum, epsilon, centered
///   adadelta  rho, epsilon
///   ftrl      learning_rate_power, initial_accumulator_value, l1, l2, l2_shrinkage, beta
/// With the flag `tf1`, momentum and RMSProp follow TensorFlow 1 where it differs from Keras.
UpdateRule update_rule_of(const Recipe& method);

}  // namespace tenterhook
