#' Connectionist temporal classification
#'
#' CTC trains a model that scores the classes at every time step, from labels that don't say at
#' which steps their classes occur. One class is the *blank*. A path of one class a step spells the
#' label that is left once its runs are merged and its blanks removed.
#'
#' `op_ctc_loss()` gives minus the log-probability of each label, over all paths that spell it, and
#' `loss_ctc()` the batch's mean of that. A label needs a time step for each class and one more for
#' each immediate repeat; one that can't fit is an error. `op_ctc_decode()` spells the likeliest
#' path.
#'
#' @param target,y_true A tensor or a matrix of class ids, from 0, of shape `(batch, positions)`.
#' @param output,y_pred,inputs A tensor or an array of logits, of shape `(batch, time, classes)`.
#' @param target_length Whole numbers, as a tensor or a vector: the length of each label. By default
#'   it counts the ids that are neither the blank nor negative, so either can fill out a row.
#' @param output_length,sequence_lengths Whole numbers, as a tensor or a vector: the time steps of
#'   each sequence. By default, all.
#' @param mask_index A whole number: the id of the blank.
#' @param weights A tensor or numeric value with a weight for each example, or `NULL`.
#' @param merge_repeated A flag: whether a run of one class counts once.
#' @returns `op_ctc_loss()` returns a tensor of shape `(batch)`, and `loss_ctc()` a scalar.
#'   `op_ctc_decode()` returns a list of tensors: the `labels`, of shape `(batch, time)` and filled
#'   out with -1; their `lengths`; and each path's `log_probability`.
#' @seealso `vignette("networks")`
#' @examples
#' path <- c(2, 2, 0, 2, 1)
#' logits <- op_expand_dims(5 * op_one_hot(path, 3), 1)
#' op_ctc_decode(logits)$labels
#' op_ctc_loss(rbind(c(2, 2, 1)), logits)
#' loss_ctc(rbind(c(2, 2, 1)), logits)
#' @export
op_ctc_loss <- function(target, output, target_length = NULL, output_length = NULL,
                        mask_index = 0) {
  output <- as_tensor(output, beside = target)
  frames <- ctc_frames(output, output_length, mask_index, "output", "output_length")
  target <- as_integer_tensor(target, output)
  if (rank_of(target) != 2 || isTRUE(dim(target)[[1]] != dim(output)[[1]])) {
    abort_argument("CTC scores of shape {format_shape(dim(output))} need labels of shape
                    (batch, positions), not {format_shape(dim(target))}.")
  }
  lengths <- if (is.null(target_length)) {
    op_sum(target >= 0 & target != mask_index, 2)
  } else {
    as_lengths(target_length, output)
  }
  build_op("CtcLoss", c(frames, list(target, lengths)), blank = as.integer(mask_index))
}

#' @rdname op_ctc_loss
#' @export
loss_ctc <- function(y_true, y_pred, target_length = NULL, output_length = NULL, mask_index = 0,
                     weights = NULL) {
  inputs <- scoring_inputs(y_true, y_pred, weights)
  losses <- op_ctc_loss(inputs$y_true, inputs$y_pred, target_length, output_length, mask_index)
  op_mean(.Call(cpp_weighted, losses, inputs$weights))
}

#' @rdname op_ctc_loss
#' @export
op_ctc_decode <- function(inputs, sequence_lengths = NULL, merge_repeated = TRUE, mask_index = 0) {
  check_flag(merge_repeated)
  frames <- ctc_frames(inputs, sequence_lengths, mask_index, "inputs", "sequence_lengths")
  labels <- build_op(
    "CtcGreedyDecode", frames, blank = as.integer(mask_index), merges_repeats = merge_repeated
  )
  stats::setNames(.Call(cpp_tensor_outputs, labels), c("labels", "lengths", "log_probability"))
}

# The log-probabilities, and the time steps of each sequence.
ctc_frames <- function(logits, lengths, mask_index, arg, lengths_arg) {
  check_size(mask_index, min = 0)
  logits <- as_float_tensor(logits, arg)
  check_that(logits, rank_of(logits) == 3, "logits of shape (batch, time, classes)", arg)
  lengths <- if (is.null(lengths)) {
    build_op("BroadcastLike", list(count_elements(2, logits, "int32"), op_sum(logits, 2:3)))
  } else {
    as_lengths(lengths, logits, lengths_arg)
  }
  list(op_log_softmax(logits), lengths)
}
