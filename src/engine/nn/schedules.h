#pragma once

#include "graph/builder.h"
#include "nn/recipe.h"

namespace tenterhook {

/// The float32 learning rate after `step` steps. Kinds, all but the last with a `rate` and
/// `decay_steps`:
///   exponential      decay_rate, staircase
///   inverse_time     decay_rate, staircase
///   polynomial       end_rate, power, cycle
///   cosine           alpha, and optionally warmup_target with warmup_steps
///   cosine_restarts  t_mul, m_mul, alpha
///   piecewise        the tensors boundaries and values
Value scheduled_rate(Builder& b, const Recipe& schedule, const Value& step);

}  // namespace tenterhook
