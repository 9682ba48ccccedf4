#' Tensors of constants or random numbers
#'
#' A random tensor is drawn afresh in each step or `session$run()`, from a stream
#' that depends only on the seed, the op's name and the step. A truncated normal
#' is redrawn until it lies within two standard deviations.
#'
#' @param shape A numeric vector of dimensions, or [one with sizes of tensors][op_shape].
#' @param x A tensor, whose shape and dtype the result takes.
#' @param dtype A dtype from [tf], or its name.
#' @param mean,stddev,minval,maxval Numbers.
#' @param seed A whole number that fixes the stream by itself, or `NULL` to
#'   follow the seed of the estimator or session.
#' @returns A tensor.
#' @examples
#' op_zeros(c(2, 3))
#' op_ones(3) + op_random_normal(3, stddev = 0.1)
#' op_zeros_like(1:3)
#' op_ones_like(diag(2))
#' op_random_uniform(3, minval = -1)
#' op_random_truncated_normal(3)
#' @export
op_zeros <- function(shape, dtype = tf$float32) {
  filled_tensor(0, as_dimensions(shape, rlang::enquo(shape)), dtype)
}

#' @rdname op_zeros
#' @export
op_ones <- function(shape, dtype = tf$float32) {
  filled_tensor(1, as_dimensions(shape, rlang::enquo(shape)), dtype)
}

filled_tensor <- function(value, shape, dtype) {
  beside <- if (is_computed_shape(shape)) Find(is_tensor, shape)
  dtype <- as_dtype_name(dtype %||% "float32", arg = "dtype")
  op_broadcast_to(as_tensor(value, dtype, beside), shape)
}

#' @rdname op_zeros
#' @export
op_zeros_like <- function(x) fill_like(as_tensor(x), 0)

#' @rdname op_zeros
#' @export
op_ones_like <- function(x) fill_like(as_tensor(x), 1)

fill_like <- function(x, value) {
  build_op("BroadcastLike", list(as_tensor(value, dtype_of(x), beside = x), x))
}

#' @rdname op_zeros
#' @export
op_random_uniform <- function(shape, minval = 0, maxval = 1, dtype = tf$float32, seed = NULL) {
  check_number(minval)
  check_number(maxval, min = minval)
  shape <- as_dimensions(shape, rlang::enquo(shape))
  random_op("RandomUniform", shape, as.double(maxval) - minval, minval, dtype, seed)
}

#' @rdname op_zeros
#' @export
op_random_normal <- function(shape, mean = 0, stddev = 1, dtype = tf$float32, seed = NULL) {
  check_normal(mean, stddev)
  shape <- as_dimensions(shape, rlang::enquo(shape))
  random_op("RandomNormal", shape, stddev, mean, dtype, seed)
}

#' @rdname op_zeros
#' @export
op_random_truncated_normal <- function(shape, mean = 0, stddev = 1, dtype = tf$float32,
                                       seed = NULL) {
  check_normal(mean, stddev)
  shape <- as_dimensions(shape, rlang::enquo(shape))
  random_op("TruncatedNormal", shape, stddev, mean, dtype, seed)
}

check_normal <- function(mean, stddev) {
  check_number(mean)
  check_number(stddev, min = 0)
}

random_op <- function(op, shape, scale, offset, dtype, seed, graph = NULL) {
  check_seed(seed)
  like <- if (is_computed_shape(shape)) zeros_of_shape(shape)
  graph <- graph %||% if (is.null(like)) value_graph() else .Call(cpp_tensor_graph, like)
  settings <- list(
    shape = if (is.null(like)) as_known_shape(shape), dtype = as_dtype_name(dtype, float_dtypes),
    scale = as.double(scale), offset = as.double(offset),
    seed = if (!is.null(seed)) as.integer(seed)
  )
  .Call(cpp_random, graph, op, settings, like)
}
