# Arguments as TensorFlow 1 spells them. Each helper blames the name that its caller used.

# Scripts write `list(1L, 2L)` to get a Python list. Nested lists are rows, outermost first.
from_nested_lists <- function(x, arg = caller_arg(x)) {
  check_given(x, arg)
  if (!is_bare_list(x)) return(x)
  rows <- lapply(x, from_nested_lists, arg)
  shapes <- lapply(rows, function(row) dim(row) %||% if (length(row) != 1) length(row))
  is_valid <- length(unique(shapes)) == 1 && all(vapply(rows, rlang::is_bare_atomic, logical(1)))
  check_that(x, is_valid, "values, or lists of values of one length", arg)
  stacked <- array(unlist(rows), c(shapes[[1]], length(rows)))
  rank <- length(dim(stacked))
  aperm(stacked, c(rank, seq_len(rank - 1)))
}

# Leaves R's numbers as they are, so that they can still take the dtype of a tensor beside them.
tf_operand <- function(x, arg = caller_arg(x)) {
  force(arg)
  x <- from_nested_lists(x, arg)
  if (is_plain_numbers(x)) x else as_tensor(x, arg = arg)
}

tf_tensor <- function(x, arg = caller_arg(x)) as_tensor(tf_operand(x, arg), arg = arg)

tf_tensors <- function(x, arg = caller_arg(x)) {
  check_given(x, arg)
  parts <- if (is_tensor(x)) list(x) else if (is_features(x)) unclass(x) else x
  is_valid <- is_bare_list(parts) && length(parts) > 0
  check_that(x, is_valid, "a list of one or more tensors", arg)
  promote(unname(Map(tf_operand, parts, paste0(arg, "[[", seq_along(parts), "]]"))))
}

# The arguments of a loss or a metric, as scoring_inputs() gives them.
tf_scoring_inputs <- function(labels, scores, weights = NULL, args = c("labels", "predictions")) {
  scoring_inputs(
    from_nested_lists(labels, args[[1]]), from_nested_lists(scores, args[[2]]),
    from_nested_lists(weights), args
  )
}

# Whole numbers that are known while the graph is built, from a vector or a list.
tf_integers <- function(x, arg = caller_arg(x)) {
  check_given(x, arg)
  values <- if (is_bare_list(x)) unlist(x) %||% integer() else x
  check_that(x, are_whole(values), "whole numbers", arg)
  as.vector(values)
}

tf_dims <- function(x, allow_unknown = FALSE, arg = caller_arg(x)) {
  check_given(x, arg)
  check_that(x, is.null(x) || is.vector(x) || is.array(x) || is_tensor(x), "dimensions", arg)
  if (is_tensor(x) || (is.list(x) && any(vapply(x, is_tensor, logical(1))))) {
    abort_argument(c(
      "{.arg {arg}} must be R numbers, not tensors.",
      i = "{.fn dim} gives a tensor's known dimensions."
    ))
  }
  as_shape(if (length(x) == 0) integer() else x, allow_unknown, arg)
}

# Like tf_dims(), for the ops that also take the sizes of tensors.
tf_run_dims <- function(x, code, spare = 0, arg = "shape") {
  dims <- as_dimensions(x, code, spare, arg)
  if (is_computed_shape(dims)) dims else tf_dims(dims, spare > 0, arg)
}

# R's values, from those, nested lists, or a constant.
tf_values <- function(x, arg = caller_arg(x)) {
  check_given(x, arg)
  if (!is_tensor(x)) return(from_nested_lists(x, arg))
  check_that(x, is_eager(x) || .Call(cpp_tensor_info, x)$op == "Constant", "a constant", arg)
  if (is_eager(x)) eager_value(x) else .Call(cpp_constant_value, x)
}

# From TensorFlow's axes, which count from 0, to ours, which count from 1.
tf_axes <- function(axis, rank, single = FALSE, arg = caller_arg(axis)) {
  check_given(axis, arg)
  if (is.null(axis) && !single) return(NULL)
  axes <- tf_integers(axis, arg)
  is_valid <- all(axes >= -rank & axes < rank) && (!single || length(axes) == 1)
  what <- paste(if (single) "an axis" else "axes", "of a tensor with", rank, "dimension(s)")
  check_that(axis, is_valid, paste0(what, ", counted from 0 or back from -1"), arg)
  axes %% rank + 1
}

# The value of an argument that has two names.
either <- function(x, y, x_arg = caller_arg(x), y_arg = caller_arg(y)) {
  check_at_most_one(x, y, x_arg = x_arg, y_arg = y_arg)
  x %||% y
}

swap_axes <- function(x, first, second) {
  if (first == second) return(x)
  op_transpose(x, replace(seq_len(rank_of(x)), c(first, second), c(second, first)))
}

pad_to_rank <- function(x, rank) {
  while (rank_of(x) < rank) x <- op_expand_dims(x, -1)
  x
}

scoped_name <- function(name) paste0(.Call(cpp_graph_info, current_graph())$scope, name)

# Members for an op of one or of two tensors.

tf_unary <- function(op) {
  force(op)
  function(x, name = NULL) named(op(tf_operand(x)), name)
}

tf_binary <- function(op) {
  force(op)
  function(x, y, name = NULL) named(op(tf_operand(x), tf_operand(y)), name)
}
