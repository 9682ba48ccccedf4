#pragma once

#include <functional>

#include "estimator/model_spec.h"
#include "hooks/hook.h"

namespace tenterhook {

/// The name of a model's own logits, to which the head has yet to add an offset or a scale.
constexpr const char* kHeadInput = "head/input";

enum class LossReduction { kSum, kSumOverBatchSize };

/// The part of a canned estimator that turns logits into predictions, a loss and metrics.
struct Head {
  ResponsePtr response;
  LossReduction reduction = LossReduction::kSum;
  /// An export gives float32 even from a model that computes its logits in float64.
  bool narrows_logits = false;
  /// If this is set, it gives what stands for the weighted losses in the rest of the graph.
  std::function<Value(const Value&)> relay_losses = nullptr;
};

struct HeadOutput {
  ModelSpec spec;
  /// What an optimizer minimizes: the loss, on the scale of the logits.
  Value objective;
  /// The response's trainable variable, if it has one.
  Value parameters;
};

/// What any offset among the targets adds to each output's logit, or an empty Value.
Value logit_offsets(Graph& graph, const Response& response, const Targets& targets, DType dtype);

/// Each example's weight, as a matrix of one column with the rows of `like`.
Value example_weights(Graph& graph, const Targets& targets, const Value& like);

/// Builds all of a spec but its train op. Names the logits, the labels and each prediction in the
/// graph, and starts the "losses" collection with the weighted loss of each example.
HeadOutput apply_head(Graph& graph, const Head& head, Mode mode, Value logits, Targets targets);

}  // namespace tenterhook
