#pragma once

#include <cstdint>

#include "estimator/model_spec.h"
#include "hooks/hook.h"

namespace tenterhook {

enum class LossReduction { kSum, kSumOverBatchSize };

/// The part of a canned estimator that turns logits into predictions, a loss and metrics.
struct Head {
  /// 0 for regression. Two classes share one logit.
  int64_t classes = 0;
  int64_t label_dimension = 1;
  /// A name for each class, or none to use the ids.
  Strings vocabulary = {};
  LossReduction reduction = LossReduction::kSum;

  int64_t logits_dimension() const {
    if (classes == 0) return label_dimension;
    return classes == 2 ? 1 : classes;
  }
};

/// The targets of a batch. A classifier's labels are class ids. `weights` may be empty, and in
/// prediction both are.
struct Targets {
  Value labels;
  Value weights;
};

/// Builds all of a spec but its train op. Names the logits, the labels and each prediction in the
/// graph, and starts the "losses" collection with the weighted loss of each example.
ModelSpec apply_head(Graph& graph, const Head& head, Mode mode, const Value& logits,
                     const Targets& targets);

}  // namespace tenterhook
