#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "nn/recipe.h"
#include "runtime/variable_store.h"

namespace tenterhook {

struct Optimizer {
  /// See update_rules.h. Every kind also takes `weight_decay` and one of `clipvalue`, `clipnorm`
  /// and `global_clipnorm`. With `gradient_accumulation_steps`, it applies the mean of that many
  /// gradients at once. With `ema_momentum`, each variable has a slot `average` that follows it.
  Recipe method;
  /// Used if there is no schedule. It becomes the local variable `learning_rate`, which hooks can
  /// assign to.
  double learning_rate = 0;
  std::optional<Recipe> schedule = std::nullopt;
  /// A scalar that, if set, is the rate in place of the other two.
  Value computed_rate = {};
  /// Goes between a variable's name and its slots' suffixes.
  std::string slot_infix = "/";
};

/// Builds the operation that moves each variable by its gradient, and skips those with none. A
/// sparse gradient moves only its own rows, except under an Adam that is not `lazy`.
Value apply_gradients(Graph& graph, const Optimizer& optimizer, const Values& variables,
                      const std::vector<Gradient>& gradients);

/// Like apply_gradients(), and also moves the statistics of the batch normalizations that `behind`
/// are computed from.
Value take_step(Graph& graph, const Optimizer& optimizer, const Values& variables,
                const std::vector<Gradient>& gradients, const Values& behind);

/// Builds one step of descent on `loss` plus those regularization losses that it does not already
/// include, which a `tf1` method leaves to the caller. It also moves the statistics of the batch
/// normalizations that `loss` depends on. It does not advance the global step; the loop does.
Value minimize(Graph& graph, const Optimizer& optimizer, const Value& loss,
               const Values& variables);

/// FTRL forgets most of a weight's initial value. Call this before `step` first runs, so that FTRL
/// goes on from the weights in `store` that have no slots yet, such as those of a warm start.
void start_ftrl_from_stored_weights(const Value& step, VariableStore& store);

}  // namespace tenterhook
