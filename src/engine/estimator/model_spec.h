#pragma once

#include "responses/response.h"

namespace tenterhook {

/// What a model function leaves behind. Training needs the loss and the train op, evaluation the
/// loss, and prediction the predictions. A model that a StepDriver trains has no train op.
struct ModelSpec {
  Value loss;
  Value train_op;
  Predictions predictions;
  NamedMetrics metrics;
};

}  // namespace tenterhook
