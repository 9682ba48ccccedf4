#pragma once

#include "estimator/model_spec.h"
#include "hooks/hook.h"

namespace tenterhook {

enum class LossReduction { kSum, kSumOverBatchSize };

/// The part of a canned estimator that turns logits into predictions, a loss and metrics.
struct Head {
  ResponsePtr response;
  LossReduction reduction = LossReduction::kSum;
};

struct HeadOutput {
  ModelSpec spec;
  /// What an optimizer minimizes: the loss, on the scale of the logits.
  Value objective;
};

/// Builds all of a spec but its train op. Names the logits, the labels and each prediction in the
/// graph, and starts the "losses" collection with the weighted loss of each example.
HeadOutput apply_head(Graph& graph, const Head& head, Mode mode, const Value& logits,
                      const Targets& targets);

}  // namespace tenterhook
