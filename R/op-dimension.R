#' Dimensions that are known only when a graph runs
#'
#' `dim()` gives `NA` for a dimension such as the batch. `op_shape()` gives a tensor in its place,
#' so that a model can make a tensor of that size.
#'
#' The `shape` of [op_reshape()], [op_broadcast_to()], [op_zeros()], [op_ones()] and the random ops
#' can be any of these:
#' * The list from `op_shape()`, or any list of its elements, numbers, and arithmetic on them.
#' * A vector tensor of such integers, as from `tf$shape()`, or a tensor's `$shape`.
#' * Code such as `dim(x)` or `c(nrow(x), 8)`, written in the call itself with `x` a name. An `NA`
#'   that was stored earlier no longer says whose dimension it was, and is an error.
#'
#' A dimension can't depend on the values of the data, because memory is laid out before a step
#' runs.
#'
#' @param x A tensor, or a numeric or logical value.
#' @returns A list with an element for each dimension: an integer or, if it is not yet known, a
#'   scalar int32 tensor.
#' @examples
#' with_graph(new_graph(), {
#'   mu <- placeholder(shape = c(NA, 8))
#'   rows <- op_shape(mu)[[1]]
#'   list(mu + op_random_normal(op_shape(mu)), op_zeros(list(2 * rows, 3)), op_ones(dim(mu)))
#' })
#' @export
op_shape <- function(x) {
  x <- as_tensor(x)
  sizes <- as.list(dim(x))
  for (axis in which(is.na(dim(x)))) sizes[[axis]] <- count_elements(axis, x, "int32")
  sizes
}

count_elements <- function(axes, x, dtype) {
  build_op("Size", list(x), axes = as.integer(axes - 1), dtype = dtype)
}

# Returns a shape as R's numbers or, if any dimension is a graph's tensor, as a list of numbers and
# scalar tensors. `code` is the argument's quosure, and `spare` is how many `NA`s may stay.
as_dimensions <- function(shape, code, spare = 0, arg = "shape") {
  force(code)
  check_given(shape, arg)
  if (inherits(shape, "tenterhook_tensor_shape")) shape <- sizes_of_shape(shape)
  if (is.atomic(shape) && sum(is.na(shape)) > spare) shape <- with_tensor_sizes(code) %||% shape
  has_tensors <- function(x) is_tensor(x) || (is.list(x) && any(vapply(x, has_tensors, NA)))
  if (!has_tensors(shape)) return(shape)
  elements <- function(x) {
    if (is_tensor(x)) check_size_tensor(x, may_be_float = !is_tensor(shape), arg)
    if (is_eager(x)) x <- eager_value(x)
    if (is.null(x)) return(list(NA))
    if (is.list(x)) do.call(c, lapply(x, elements)) else as.list(x)
  }
  sizes <- unname(elements(shape))
  is_number <- !vapply(sizes, is_tensor, NA)
  if (all(is_number)) return(unlist(sizes))
  sizes[is_number] <- as.list(as_shape(sizes[is_number], spare > 0, arg))
  sizes
}

# A tensor of floats in the place of a shape is more likely a slip for that tensor's own shape.
check_size_tensor <- function(x, may_be_float, arg) {
  is_whole <- startsWith(dtype_of(x), "int") && rank_of(x) <= 1 && !anyNA(dim(x))
  if (is_whole || (may_be_float && rank_of(x) == 0)) return(invisible())
  abort_argument(c(
    "{.arg {arg}} must be dimensions, not {describe(x)}.",
    i = "{.fn op_shape} gives those of a tensor."
  ))
}

# Evaluates a shape's code again, with tensors in place of the `NA`s of `dim()`. Returns NULL for
# code that could do more than read sizes, such as make a layer.
with_tensor_sizes <- function(code) {
  harmless <- c(
    "dim", "nrow", "ncol", "c", "[", "[[", "$", "(", ":", "+", "-", "*", "/", "%/%", "prod"
  )
  is_harmless <- function(x) {
    !is.call(x) || (is_call(x, harmless) && all(vapply(as.list(x)[-1], is_harmless, NA)))
  }
  if (!is_harmless(rlang::quo_get_expr(code))) return(NULL)
  sizes <- function(x) if (is_tensor(x) || is_features(x)) op_stack(op_shape(x)) else dim(x)
  readers <- list(dim = sizes, nrow = function(x) sizes(x)[1], ncol = function(x) sizes(x)[2])
  rlang::eval_tidy(code, readers)
}

is_computed_shape <- function(shape) is.list(shape) && any(vapply(shape, is_tensor, NA))

# Returns a tensor that stands for a computed shape, as the last input of a `...Like` op.
zeros_of_shape <- function(sizes) {
  build_op("ZerosOfShape", list(op_stack(sizes)), dtype = "bool")
}

# Like as_shape(), with a hint for the `NA` of `dim()`.
as_known_shape <- function(shape) {
  if (is.numeric(shape) && anyNA(shape)) {
    abort_argument(c(
      "{.arg shape} must be a vector of dimensions, not {describe(shape)}.",
      i = "For a size that is known only when the graph runs, use {.fn op_shape}."
    ))
  }
  as_shape(shape)
}

# Works out the one dimension that a reshape may leave open.
with_remaining_size <- function(sizes, x) {
  is_open <- vapply(sizes, identical, NA, -1L)
  if (sum(is_open) > 1) abort_argument("Only one dimension of {.arg shape} can be `NA`.")
  if (!any(is_open)) return(sizes)
  others <- op_maximum(Reduce(`*`, sizes[!is_open]), 1L)
  replace(sizes, is_open, list(count_elements(seq_len(rank_of(x)), x, "int32") %/% others))
}

# Returns the int32 position of each element along `axis`, from 0 or, if `reverse`, down to 0.
positions_along <- function(x, axis, reverse = FALSE) {
  ones <- build_op("BroadcastLike", list(as_tensor(1L, beside = x), x))
  op_cumsum(ones, axis, reverse = reverse, exclusive = TRUE)
}

# Returns the int32 numbers from 0 to `size - 1`, for an element of op_shape().
count_up <- function(size, beside) {
  positions_along(op_broadcast_to(as_tensor(1L, beside = beside), list(size)), 1)
}

reverse_along <- function(x, axis) {
  size <- op_shape(x)[[axis]]
  op_gather(x, size - 1L - count_up(size, x), axis)
}

# Takes from each example of `x` the slices along its second axis that its row of `ids` names.
gather_in_examples <- function(x, ids) {
  sizes <- op_shape(x)
  rows <- op_reshape(x, c(list(sizes[[1]] * sizes[[2]]), sizes[-(1:2)]))
  op_gather(rows, ids + positions_along(ids, 1) * sizes[[2]])
}
