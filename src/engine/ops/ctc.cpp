#include "ops/ops.h"
#include "ops/rules.h"

// Connectionist temporal classification. Both ops start with log-probabilities of shape
// (batch, time, classes) and int32 lengths along time, and have the class `blank` as a setting.

namespace tenterhook {
namespace {

const TensorType& checked_frames(const Node& node) {
  const TensorType& frames = checked_input(node, 0, Accepts::kFloat);
  require(frames.shape.rank() == 3, "CTC needs scores of shape (batch, time, classes), not ",
          frames.shape, ".");
  const int64_t blank = node.attrs.integer("blank");
  require(blank >= 0 && (frames.shape[2] == kUnknown || blank < frames.shape[2]), "The blank, ",
          blank, ", is not a class of scores of shape ", frames.shape, ".");
  check_input_type(node, 1, "sequence lengths", {DType::kInt32, {frames.shape[0]}});
  return frames;
}

// Also takes labels and their lengths. Gives (losses, slopes), as the ops of loss.cpp do.
Types infer_ctc_loss(const Node& node) {
  const TensorType& frames = checked_frames(node);
  check_input_type(node, 2, "labels", {DType::kInt32, {frames.shape[0], kUnknown}});
  check_input_type(node, 3, "label lengths", {DType::kInt32, {frames.shape[0]}});
  return {frames.with_shape({frames.shape[0]}), frames};
}

// Gives the labels of the likeliest path, filled out with -1, their number, and the path's
// log-probability. With `merges_repeats`, a run of one class counts once.
Types infer_ctc_decode(const Node& node) {
  const TensorType& frames = checked_frames(node);
  const Shape batch{frames.shape[0]};
  return {
      {DType::kInt32, frames.shape.slice(0, 2)}, {DType::kInt32, batch}, frames.with_shape(batch)};
}

}  // namespace

void register_ctc_ops(OpRegistry& registry) {
  registry.add("CtcLoss", infer_ctc_loss)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t) {
        return b.mul(node.output(1), b.reshape_rest(grad, 1, {1, 1}));
      });
  registry.add("CtcGreedyDecode", infer_ctc_decode);
}

}  // namespace tenterhook
