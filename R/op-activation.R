#' Activations
#'
#' `op_gelu()` is the exact form, `x * pnorm(x)`. `op_swish()` and `op_silu()` are
#' the same function, `x * plogis(x)`.
#'
#' @param x A tensor or a numeric value.
#' @param axis A whole number: the axis whose elements sum to 1, counted from 1 or
#'   back from -1.
#' @returns A tensor.
#' @examples
#' x <- c(-2, 0, 1, 8)
#' activations <- list(
#'   relu = op_relu, relu6 = op_relu6, elu = op_elu, selu = op_selu, gelu = op_gelu,
#'   silu = op_silu, swish = op_swish, tanh = op_tanh, sigmoid = op_sigmoid,
#'   softplus = op_softplus, softmax = op_softmax, log_softmax = op_log_softmax
#' )
#' round(t(sapply(activations, function(op) as.array(op(x)))), 3)
#' @name op-activations
NULL

#' @rdname op-activations
#' @export
op_relu <- function(x) unary_op("Relu", x)

#' @rdname op-activations
#' @export
op_relu6 <- function(x) unary_op("Relu6", x)

#' @rdname op-activations
#' @export
op_elu <- function(x) unary_op("Elu", x)

#' @rdname op-activations
#' @export
op_selu <- function(x) unary_op("Selu", x)

#' @rdname op-activations
#' @export
op_gelu <- function(x) unary_op("Gelu", x)

#' @rdname op-activations
#' @export
op_swish <- function(x) unary_op("Swish", x)

#' @rdname op-activations
#' @export
op_tanh <- function(x) unary_op("Tanh", x)

#' @rdname op-activations
#' @export
op_sigmoid <- function(x) unary_op("Sigmoid", x)

#' @rdname op-activations
#' @export
op_softplus <- function(x) unary_op("Softplus", x)

#' @rdname op-activations
#' @export
op_silu <- function(x) unary_op("Swish", x)

#' @rdname op-activations
#' @export
op_softmax <- function(x, axis = -1) along_axis("Softmax", x, axis)

#' @rdname op-activations
#' @export
op_log_softmax <- function(x, axis = -1) along_axis("LogSoftmax", x, axis)

# Applies an op that works along the last axis to another.
along_axis <- function(op, x, axis) {
  x <- as_float_tensor(x)
  swapped <- c(as_axes(axis, rank_of(x), single = TRUE) + 1, rank_of(x))
  if (swapped[[1]] == swapped[[2]]) return(build_op(op, list(x)))
  order <- replace(seq_len(rank_of(x)), swapped, rev(swapped))
  op_transpose(build_op(op, list(op_transpose(x, order))), order)
}
