#pragma once

#include <cstdint>
#include <vector>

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
  /// For a regressor that learns a standardised response, a number for each output; else empty.
  std::vector<double> label_center = {};
  std::vector<double> label_scale = {};

  /// The vocabulary, or else the ids as text.
  Strings class_names() const;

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

struct HeadOutput {
  ModelSpec spec;
  /// What to minimize: the loss, or that of the standardised response.
  Value objective;
};

/// Builds all of a spec but its train op. Names the logits, the labels and each prediction in the
/// graph, and starts the "losses" collection with the weighted loss of each example.
HeadOutput apply_head(Graph& graph, const Head& head, Mode mode, Value logits,
                      const Targets& targets);

}  // namespace tenterhook
