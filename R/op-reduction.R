reduce_op <- function(op, x, axis, keepdims) {
  check_flag(keepdims)
  rank <- rank_of(x)
  axes <- if (is.null(axis)) seq_len(rank) - 1L else as_axes(axis, rank, arg = "axis")
  build_op(op, list(x), axes = axes, keep_dims = keepdims)
}

as_numeric_tensor <- function(x) promote(list(x = x), "int32")[[1]]

arg_extremum_op <- function(op, x, axis, keepdims) {
  check_flag(keepdims)
  x <- as_tensor(x)
  if (is.null(axis)) {
    ids <- build_op(op, list(op_reshape(x, NA)), axis = 0L)
    return(if (keepdims) op_reshape(ids, rep(1, rank_of(x))) else ids)
  }
  axis <- as_axes(axis, rank_of(x), single = TRUE)
  ids <- build_op(op, list(x), axis = axis)
  if (keepdims) build_op("ExpandDims", list(ids), axis = axis) else ids
}

#' Reductions of tensors
#'
#' `op_argmax()` and `op_argmin()` give int32 ids, which count from 0, and the
#' first of any ties.
#'
#' @param x A tensor, or a numeric or logical value.
#' @param axis Whole numbers: the axes to reduce, counted from 1 or back from -1.
#'   `NULL` reduces over all elements. `op_argmax()` and `op_argmin()` take one.
#' @param keepdims A flag: whether the reduced axes stay, as dimensions of 1.
#' @returns A tensor.
#' @examples
#' x <- constant(rbind(c(1, 5, 2), c(7, 3, 4)))
#' ops <- list(
#'   sum = op_sum, mean = op_mean, prod = op_prod, max = op_max, min = op_min,
#'   argmax = op_argmax, argmin = op_argmin
#' )
#' sapply(ops, function(op) as.array(op(x, axis = 2)))
#' op_any(x > 6)
#' op_all(x > 2, axis = 2)
#' @export
op_sum <- function(x, axis = NULL, keepdims = FALSE) {
  reduce_op("Sum", as_numeric_tensor(x), axis, keepdims)
}

#' @rdname op_sum
#' @export
op_mean <- function(x, axis = NULL, keepdims = FALSE) {
  reduce_op("Mean", as_float_tensor(x), axis, keepdims)
}

#' @rdname op_sum
#' @export
op_prod <- function(x, axis = NULL, keepdims = FALSE) {
  reduce_op("Prod", as_numeric_tensor(x), axis, keepdims)
}

#' @rdname op_sum
#' @export
op_max <- function(x, axis = NULL, keepdims = FALSE) {
  reduce_op("Max", as_numeric_tensor(x), axis, keepdims)
}

#' @rdname op_sum
#' @export
op_min <- function(x, axis = NULL, keepdims = FALSE) {
  reduce_op("Min", as_numeric_tensor(x), axis, keepdims)
}

#' @rdname op_sum
#' @export
op_logsumexp <- function(x, axis = NULL, keepdims = FALSE) {
  x <- as_float_tensor(x)
  check_flag(keepdims)
  # Taking out the largest value keeps the exponentials from overflowing.
  largest <- op_stop_gradient(op_max(x, axis, keepdims = TRUE))
  shift <- op_where(op_isfinite(largest), largest, 0)
  op_log(op_sum(op_exp(x - shift), axis, keepdims)) + op_sum(shift, axis, keepdims)
}

#' @rdname op_sum
#' @export
op_any <- function(x, axis = NULL, keepdims = FALSE) {
  reduce_op("Any", as_tensor(x, "bool"), axis, keepdims)
}

#' @rdname op_sum
#' @export
op_all <- function(x, axis = NULL, keepdims = FALSE) {
  reduce_op("All", as_tensor(x, "bool"), axis, keepdims)
}

#' @rdname op_sum
#' @export
op_argmax <- function(x, axis = NULL, keepdims = FALSE) {
  arg_extremum_op("ArgMax", x, axis, keepdims)
}

#' @rdname op_sum
#' @export
op_argmin <- function(x, axis = NULL, keepdims = FALSE) {
  arg_extremum_op("ArgMin", x, axis, keepdims)
}
