# Constants, placeholders and random numbers.
tf_source_members <- function() {
  list(
    constant = tf_constant, convert_to_tensor = tf_convert_to_tensor, fill = tf_fill,
    ones = tf_filled(op_ones), ones_like = tf_filled_like(op_ones_like),
    placeholder = tf_placeholder, random_normal = tf_normal(op_random_normal),
    random_uniform = tf_random_uniform, truncated_normal = tf_normal(op_random_truncated_normal),
    zeros = tf_filled(op_zeros), zeros_like = tf_filled_like(op_zeros_like)
  )
}

tf_random_members <- function() {
  list(
    normal = tf_normal(op_random_normal), set_random_seed = tf_set_random_seed,
    truncated_normal = tf_normal(op_random_truncated_normal), uniform = tf_random_uniform
  )
}

tf_constant <- function(value, dtype = NULL, shape = NULL, name = NULL, verify_shape = FALSE) {
  check_flag(verify_shape)
  x <- constant(from_nested_lists(value), dtype)
  if (is.null(shape)) return(named(x, name))
  dims <- tf_dims(shape)
  count <- prod(dim(x))
  fits <- if (verify_shape) identical(dim(x), dims) else count %in% c(1, prod(dims))
  if (!fits) {
    abort_argument("{.arg value} has shape {format_shape(dim(x))}, which doesn't fit the
                    {.arg shape} {format_shape(dims)}.")
  }
  if (count != prod(dims)) return(named(op_broadcast_to(op_reshape(x, integer()), dims), name))
  named(op_reshape(x, dims), name)
}

tf_convert_to_tensor <- function(value, dtype = NULL, name = NULL) {
  value <- from_nested_lists(value)
  if (is.character(value)) return(constant(value, dtype, name))
  named(as_tensor(value, if (!is.null(dtype)) as_dtype_name(dtype)), name)
}

tf_placeholder <- function(dtype, shape = NULL, name = NULL) {
  placeholder(as_dtype_name(dtype), tf_dims(shape, allow_unknown = TRUE), name)
}

tf_fill <- function(dims, value, name = NULL) {
  x <- tf_tensor(value)
  check_that(value, rank_of(x) == 0, "a scalar", "value")
  named(op_broadcast_to(x, tf_run_dims(dims, rlang::enquo(dims), arg = "dims")), name)
}

tf_filled <- function(op) {
  force(op)
  function(shape, dtype = tf$float32, name = NULL) {
    named(op(tf_run_dims(shape, rlang::enquo(shape)), dtype), name)
  }
}

tf_filled_like <- function(op) {
  force(op)
  function(tensor, dtype = NULL, name = NULL, optimize = TRUE) {
    note_no_effect(optimize, TRUE)
    filled <- op(tf_tensor(tensor))
    named(if (is.null(dtype)) filled else op_cast(filled, dtype), name)
  }
}

tf_normal <- function(op) {
  force(op)
  function(shape, mean = 0, stddev = 1, dtype = tf$float32, seed = NULL, name = NULL) {
    named(op(tf_run_dims(shape, rlang::enquo(shape)), mean, stddev, dtype, seed), name)
  }
}

tf_random_uniform <- function(shape, minval = 0, maxval = NULL, dtype = tf$float32, seed = NULL,
                              name = NULL) {
  dims <- tf_run_dims(shape, rlang::enquo(shape))
  dtype <- as_dtype_name(dtype, c(float_dtypes, "int32", "int64"))
  if (dtype %in% float_dtypes) {
    return(named(op_random_uniform(dims, minval, maxval %||% 1, dtype, seed), name))
  }
  check_count(minval, min = -2^53)
  check_count(maxval, min = minval + 1)
  draws <- op_floor(op_random_uniform(dims, minval, maxval, "float64", seed))
  # Rounding could reach the upper end, which is left out.
  named(cast_to(op_minimum(draws, maxval - 1), dtype), name)
}
