#' Constraints on weights
#'
#' An optimizer replaces a variable by its constraint of it after each update. The first values are
#' not constrained. Give one to a layer, as in `kernel_constraint`, or to [variable()].
#'
#' Any function of one tensor that keeps its dtype and its shape is a constraint, if it reads no
#' other variable and draws no random numbers.
#'
#' @param max_value,min_value Numbers, at least 0: the limits on the Euclidean norms.
#' @param axis Whole numbers: the axes along which a norm is taken. For a dense kernel, 1 gives the
#'   norm of each unit's weights, and for that of [layer_conv_2d()], `1:3` gives each filter's.
#' @param rate A number above 0 and at most 1: how far each update moves a norm towards its limits.
#' @returns A function of one tensor.
#' @examples
#' w <- variable(c(0.05, 1), constraint = constraint_nonneg())
#' minimize(optimizer_sgd(0.1), sum(w))
#' w
#' constraint_maxnorm(1)(c(3, 4))
#' constraint_unitnorm()(c(0.3, 0.4))
#' constraint_minmaxnorm(1, 2)(c(3, 4))
#' @name constraints
NULL

#' @rdname constraints
#' @export
constraint_maxnorm <- function(max_value = 2, axis = 1) constraint_minmaxnorm(0, max_value, 1, axis)

#' @rdname constraints
#' @export
constraint_unitnorm <- function(axis = 1) constraint_minmaxnorm(1, 1, 1, axis)

#' @rdname constraints
#' @export
constraint_minmaxnorm <- function(min_value = 0, max_value = 1, rate = 1, axis = 1) {
  check_number(min_value, min = 0)
  check_number(max_value, min = min_value)
  check_number(rate, above = 0, max = 1)
  check_that(axis, are_whole(axis) && length(axis) > 0, "whole numbers", "axis")
  function(w) {
    norms <- op_sqrt(op_sum(op_square(as_float_tensor(w)), axis, keepdims = TRUE))
    wanted <- norms + rate * (op_clip(norms, min_value, max_value) - norms)
    w * op_where(norms > 0, wanted / norms, 1)
  }
}

#' @rdname constraints
#' @export
constraint_nonneg <- function() function(w) op_maximum(w, 0)

# Returns NULL, or the function that the engine calls on a placeholder in a graph of its own.
as_constraint <- function(constraint, arg = caller_arg(constraint)) {
  if (is.null(constraint)) return(NULL)
  makers <- list(constraint_maxnorm, constraint_unitnorm, constraint_minmaxnorm, constraint_nonneg)
  if (any(vapply(makers, identical, NA, constraint))) constraint <- constraint()
  constrain <- as_tensor_function(constraint, arg)
  function(w) with_graph(graph_object(.Call(cpp_tensor_graph, w)), constrain(w))
}
