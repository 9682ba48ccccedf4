# The names that are both in `tf` and in `tf$math`.
tf_maths_members <- function() {
  unary <- list(
    abs = op_abs, ceil = op_ceil, cos = op_cos, erf = op_erf, exp = op_exp, expm1 = op_expm1,
    floor = op_floor, is_finite = op_isfinite, is_nan = op_isnan, log = op_log, log1p = op_log1p,
    logical_not = op_logical_not, negative = op_negative, reciprocal = function(x) op_divide(1, x),
    round = op_round, rsqrt = op_rsqrt, sigmoid = op_sigmoid, sign = op_sign, sin = op_sin,
    sqrt = op_sqrt, square = op_square, tan = op_tan, tanh = op_tanh
  )
  binary <- list(
    add = op_add, divide = op_divide, equal = op_equal, floordiv = op_floor_divide,
    floormod = op_mod, greater = op_greater, greater_equal = op_greater_equal, less = op_less,
    less_equal = op_less_equal, logical_and = op_logical_and, logical_or = op_logical_or,
    maximum = op_maximum, minimum = op_minimum, mod = op_mod, multiply = op_multiply,
    not_equal = op_not_equal, pow = op_power, subtract = op_subtract, truediv = op_divide,
    squared_difference = function(x, y) op_square(op_subtract(x, y))
  )
  reductions <- list(
    reduce_all = op_all, reduce_any = op_any, reduce_max = op_max, reduce_mean = op_mean,
    reduce_min = op_min, reduce_prod = op_prod, reduce_sum = op_sum,
    reduce_logsumexp = op_logsumexp
  )
  c(
    lapply(unary, tf_unary), lapply(binary, tf_binary), lapply(reductions, tf_reduction),
    lapply(list(argmax = op_argmax, argmin = op_argmin), tf_arg_extremum),
    add_n = tf_add_n, cumsum = tf_cumsum
  )
}

# Those that are only in `tf`.
tf_other_maths_members <- function() {
  list(
    clip_by_value = tf_clip_by_value, div = tf_binary(divide_by_dtype), matmul = tf_matmul,
    where = tf_where
  )
}

tf_reduction <- function(op) {
  force(op)
  function(input_tensor, axis = NULL, keepdims = NULL, name = NULL, reduction_indices = NULL,
           keep_dims = NULL) {
    x <- tf_tensor(input_tensor)
    axes <- tf_axes(either(axis, reduction_indices), rank_of(x), arg = "axis")
    named(op(x, axes, either(keepdims, keep_dims) %||% FALSE), name)
  }
}

tf_arg_extremum <- function(op) {
  force(op)
  function(input, axis = NULL, name = NULL, dimension = NULL, output_type = tf$int64) {
    x <- tf_tensor(input)
    along <- tf_axes(either(axis, dimension) %||% 0, rank_of(x), single = TRUE, arg = "axis")
    named(cast_to(op(x, along), as_dtype_name(output_type, c("int32", "int64"))), name)
  }
}

tf_cumsum <- function(x, axis = 0, exclusive = FALSE, reverse = FALSE, name = NULL) {
  x <- tf_tensor(x)
  named(op_cumsum(x, tf_axes(axis, rank_of(x), single = TRUE), reverse, exclusive), name)
}

tf_add_n <- function(inputs, name = NULL) named(Reduce(op_add, tf_tensors(inputs)), name)

divide_by_dtype <- function(x, y) {
  if (is.double(x) || is.double(y)) return(op_divide(x, y))
  operands <- promote(list(x = x, y = y))
  divide <- if (dtype_of(operands[[1]]) %in% float_dtypes) op_divide else op_floor_divide
  divide(operands[[1]], operands[[2]])
}

tf_clip_by_value <- function(t, clip_value_min, clip_value_max, name = NULL) {
  named(op_clip(tf_tensor(t), tf_operand(clip_value_min), tf_operand(clip_value_max)), name)
}

tf_matmul <- function(a, b, transpose_a = FALSE, transpose_b = FALSE, adjoint_a = FALSE,
                      adjoint_b = FALSE, a_is_sparse = FALSE, b_is_sparse = FALSE, name = NULL) {
  operands <- promote(list(a = tf_operand(a), b = tf_operand(b)), "float32")
  check_flag(transpose_a)
  check_flag(transpose_b)
  check_flag(adjoint_a)
  check_flag(adjoint_b)
  note_no_effect(a_is_sparse, FALSE)
  note_no_effect(b_is_sparse, FALSE)
  oriented <- Map(function(x, is_transposed, arg) {
    check_that(x, rank_of(x) >= 2, "a matrix", arg)
    if (is_transposed) swap_axes(x, rank_of(x) - 1, rank_of(x)) else x
  }, operands, c(transpose_a || adjoint_a, transpose_b || adjoint_b), c("a", "b"))
  named(op_matmul(oriented[[1]], oriented[[2]]), name)
}

tf_where <- function(condition, x = NULL, y = NULL, name = NULL) {
  condition <- tf_tensor(condition)
  if (is.null(x) || is.null(y)) {
    abort_argument("Give both {.arg x} and {.arg y}: a tensor's shape can't depend on its values.")
  }
  branches <- promote(list(x = tf_operand(x), y = tf_operand(y)))
  # In TensorFlow 1 a vector of conditions picks rows, where broadcasting would pick columns.
  if (rank_of(condition) == 1) {
    condition <- pad_to_rank(condition, max(vapply(branches, rank_of, integer(1))))
  }
  named(op_where(condition, branches[[1]], branches[[2]]), name)
}
