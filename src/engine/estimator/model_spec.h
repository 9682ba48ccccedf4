#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "nn/metrics.h"

namespace tenterhook {

using Predictions = std::vector<std::pair<std::string, Value>>;

/// What a model function leaves behind. Training needs the loss and the train op, evaluation the
/// loss, and prediction the predictions.
struct ModelSpec {
  Value loss;
  Value train_op;
  Predictions predictions;
  std::map<std::string, Metric> metrics;
};

}  // namespace tenterhook
