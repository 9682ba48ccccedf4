#' Losses
#'
#' A loss measures how far predictions are from labels. Each of these functions gives the mean over
#' the batch, and over the outputs, as a scalar. With `weights`, each example's loss is multiplied
#' by its weight before the plain mean is taken.
#'
#' `y_true` and `y_pred` must have the same shape, except that `(n)` and `(n, 1)`
#' count as the same; they are never broadcast against each other. For
#' `loss_sparse_categorical_crossentropy()`, `y_true` holds class ids, from 0.
#'
#' Probabilities that come straight from a sigmoid or a softmax are traced back to
#' their logits, so nothing is lost by leaving `from_logits` as it is.
#'
#' @param y_true,y_pred Tensors or numeric values: the labels and the predictions.
#' @param weights A tensor or numeric value with a weight for each example, or
#'   `NULL`.
#' @param delta A positive number: the error at which the Huber loss turns from
#'   squared to linear.
#' @param from_logits A flag: whether `y_pred` holds logits instead of
#'   probabilities.
#' @returns A scalar tensor.
#' @examples
#' loss_mean_squared_error(c(0, 0), c(0.5, 3))
#' loss_mean_absolute_error(c(0, 0), c(0.5, 3))
#' loss_huber(c(0, 0), c(0.5, 3))
#'
#' loss_binary_crossentropy(c(0, 1), c(0.2, 0.9))
#' chances <- rbind(c(0.8, 0.2), c(0.1, 0.9))
#' loss_categorical_crossentropy(diag(2), chances)
#' loss_sparse_categorical_crossentropy(0:1, chances)
#' @export
loss_mean_squared_error <- function(y_true, y_pred, weights = NULL) {
  op_mean(example_losses("squared_error", y_true, y_pred, weights))
}

#' @rdname loss_mean_squared_error
#' @export
loss_mean_absolute_error <- function(y_true, y_pred, weights = NULL) {
  op_mean(example_losses("absolute_error", y_true, y_pred, weights))
}

#' @rdname loss_mean_squared_error
#' @export
loss_huber <- function(y_true, y_pred, delta = 1, weights = NULL) {
  check_number(delta, above = 0)
  op_mean(example_losses("huber", y_true, y_pred, weights, delta = delta))
}

#' @rdname loss_mean_squared_error
#' @export
loss_binary_crossentropy <- function(y_true, y_pred, from_logits = FALSE, weights = NULL) {
  crossentropy("binary_crossentropy", y_true, y_pred, from_logits, weights)
}

#' @rdname loss_mean_squared_error
#' @export
loss_categorical_crossentropy <- function(y_true, y_pred, from_logits = FALSE, weights = NULL) {
  crossentropy("categorical_crossentropy", y_true, y_pred, from_logits, weights)
}

#' @rdname loss_mean_squared_error
#' @export
loss_sparse_categorical_crossentropy <- function(y_true, y_pred, from_logits = FALSE,
                                                 weights = NULL) {
  crossentropy("sparse_categorical_crossentropy", y_true, y_pred, from_logits, weights)
}

crossentropy <- function(kind, y_true, y_pred, from_logits, weights) {
  check_flag(from_logits)
  op_mean(example_losses(kind, y_true, y_pred, weights, from_logits = from_logits))
}

example_losses <- function(kind, y_true, y_pred, weights, ...) {
  inputs <- scoring_inputs(y_true, y_pred, weights)
  .Call(
    cpp_losses, new_recipe("loss", kind, ...), inputs$y_true, as_float_tensor(inputs$y_pred),
    inputs$weights
  )
}

# The arguments of a loss or a metric, as tensors of one graph. `args` are the first two's names.
scoring_inputs <- function(y_true, y_pred, weights, args = c("y_true", "y_pred")) {
  check_given(y_true, args[[1]])
  if (is.null(y_true)) {
    abort_argument(c(
      "{.arg {args[[1]]}} must be a tensor, not `NULL`.",
      i = "A model function has no labels when it predicts, or when its input has no response."
    ))
  }
  y_pred <- as_tensor(y_pred, beside = y_true, arg = args[[2]])
  beside_prediction <- function(x, arg) as_tensor(x, if (is.double(x)) "float64", y_pred, arg)
  list(
    y_true = beside_prediction(y_true, args[[1]]),
    y_pred = y_pred,
    weights = if (!is.null(weights)) beside_prediction(weights, "weights")
  )
}
