#include "ops/ops.h"
#include "ops/rules.h"
#include "graph/subgraph.h"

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

/// The logarithm of a probability of 0. Infinity would make the derivatives NaN.
constexpr double kLogOfNothing = -1e30;

Value log_of_sum(Builder& b, const Value& x, const Value& y) {
  const Value largest = b.op("StopGradient", {b.binary("Maximum", x, y)});
  return b.add(
      largest,
      b.op("Log", {b.add(b.op("Exp", {b.sub(x, largest)}), b.op("Exp", {b.sub(y, largest)}))}));
}

/// The matrix `x` after a first column of `value`.
Value after_column(Builder& b, const Value& x, double value) {
  return b.op("Pad", {x}, {{"axis", 1}, {"before", 1}, {"after", 0}, {"value", value}});
}

// The forward pass carries the weights of the paths that are in the blank before each label or
// after the last, and of those that are in each label.
Values ctc_composite(Builder& b, const Values& x, const Attrs& settings) {
  const Value frames = b.transpose(b.binary("Maximum", x[0], kLogOfNothing), {1, 0, 2});
  const Value is_within =
      b.less(positions_along(b, b.slice(frames, 2, 0, 1), 0), b.expand_dims(x[1], 1));
  const Value lengths = b.expand_dims(x[3], 1);
  const Value labels = b.where(b.less(positions_along(b, x[2], 1), lengths), x[2], 0);
  const Value nowhere = b.fill_like(b.cast(labels, frames.dtype()), kLogOfNothing);
  const Values inputs{after_column(b, nowhere, 0), nowhere, frames, is_within, labels};
  Types parameters = types_of(inputs);
  for (const int i : {2, 3}) parameters[i].shape = parameters[i].shape.slice(1, 3);
  const auto step = [&settings](Builder& inner, const Values& p) {
    const auto for_labels = [&](const Value& wide) {
      return inner.op("SliceLike", {wide, p[4]}, {{"axis", 1}});
    };
    const Value to_blank = log_of_sum(inner, p[0], after_column(inner, p[1], kLogOfNothing));
    // A repeated label can be reached only through the blank.
    const Value is_repeat = inner.op("Equal", {p[4], for_labels(after_column(inner, p[4], -1))});
    const Value to_label =
        log_of_sum(inner, p[1], inner.where(is_repeat, for_labels(p[0]), for_labels(to_blank)));
    return Values{
        inner.where(p[3], inner.add(to_blank, inner.slice(p[2], 1, settings.integer("blank"), 1)),
                    p[0]),
        inner.where(p[3], inner.add(to_label, take_from_rows(inner, p[2], p[4])), p[1])};
  };
  const Value blanks = b.op(
      "Scan", inputs,
      {{"body", make_subgraph(b.registry(), parameters, step)}, {"carries", 2}, {"sequences", 2}});
  const Value ends = log_of_sum(b, blanks, after_column(b, blanks.node->output(1), kLogOfNothing));
  return {b.op("Neg", {b.reduce("Sum", take_from_rows(b, ends, lengths), {1})})};
}

}  // namespace

void register_ctc_ops(OpRegistry& registry) {
  registry.add("CtcLoss", infer_ctc_loss)
      .composite(ctc_composite)
      .gradient([](Builder& b, const Node& node, const Value& grad, size_t) {
        return b.mul(node.output(1), b.reshape_rest(grad, 1, {1, 1}));
      });
  registry.add("CtcGreedyDecode", infer_ctc_decode);
}

}  // namespace tenterhook
