#' Tensors in R expressions
#'
#' Tensors work with R's arithmetic, comparison and logical operators, with
#' `abs()`, `sign()`, `sqrt()`, `exp()`, `expm1()`, `log()`, `log2()`, `log10()`,
#' `log1p()`, `sin()`, `cos()`, `tan()`, `tanh()`, `floor()`, `ceiling()`,
#' `round()`, `trunc()` and, for a vector, `cumsum()`, with
#' `sum()`, `prod()`, `min()`, `max()`, `range()`,
#' `any()`, `all()` and `mean()`, with `is.na()`, `is.nan()`, `is.finite()` and
#' `is.infinite()`, and with `t()`, `dim()` and `[`. For `%*%`, `ifelse()`, `pmax()`
#' and `cbind()`, use [op_matmul()], [op_where()], [op_maximum()] and
#' [op_concatenate()].
#'
#' Shapes are matched from the last dimension, and a dimension of 1 stretches;
#' R's recycling does not apply. Operands of different dtypes are brought to the
#' higher one, in the order bool, int32, int64, float32, float64. An integer
#' tensor stays one beside a whole number, and wraps around if it overflows.
#'
#' `[` takes one index for each dimension and counts from 1. An index is empty,
#' positive numbers, negative numbers to leave out, or a tensor of integers.
#'
#' @param x A tensor.
#' @param ... The indices.
#' @param drop A flag: whether a dimension indexed by one number is dropped.
#' @returns A tensor. `dim()` returns an integer vector, with `NA` for a
#'   dimension that is not known until the graph runs.
#' @examples
#' graph <- new_graph()
#' y <- with_graph(graph, {
#'   x <- constant(rbind(c(1, 4), c(9, 16)))
#'   mean(sqrt(x[, 2]) + 1)
#' })
#' new_session(graph)$run(y)
#' @name tensor-methods
#' @export
`[.tenterhook_tensor` <- function(x, ..., drop = TRUE) {
  check_flag(drop)
  x <- as_tensor(x)
  indices <- rlang::dots_list(..., .preserve_empty = TRUE, .ignore_empty = "none")
  if (length(indices) != rank_of(x)) {
    abort_argument(
      "A tensor of shape {format_shape(dim(x))} needs {rank_of(x)} ind{?ex/ices}, not
       {length(indices)}."
    )
  }
  for (axis in rev(seq_along(indices))) {
    if (!is_missing(indices[[axis]])) x <- index_axis(x, axis, indices[[axis]], drop)
  }
  x
}

index_axis <- function(x, axis, index, drop) {
  if (is_tensor(index)) return(op_gather(x, index - 1L, axis))
  length <- dim(x)[[axis]]
  is_valid <- are_whole(index) && all(abs(index) <= min(length, 2^31 - 1, na.rm = TRUE)) &&
    (all(index > 0) || (all(index < 0) && !is.na(length)))
  if (!is_valid) {
    abort_argument("Can't index dimension {axis} of shape {format_shape(dim(x))} with
                    {describe(index)}.")
  }
  drop <- drop && length(index) == 1 && index > 0
  if (any(index < 0)) index <- seq_len(length)[index]
  if (length(index) == 0 || any(diff(index) != 1)) return(op_gather(x, array(index - 1), axis))
  x <- slice_axis(x, axis, index[[1]], length(index))
  if (drop) op_squeeze(x, axis) else x
}

#' @export
dim.tenterhook_tensor <- function(x) as.integer(value_info(x)$shape)

#' @rawNamespace S3method(t, tenterhook_features, t.tenterhook_tensor)
#' @export
t.tenterhook_tensor <- function(x) op_transpose(x)

#' @rawNamespace S3method(mean, tenterhook_features, mean.tenterhook_tensor)
#' @export
mean.tenterhook_tensor <- function(x, ...) {
  check_dots_unused(...)
  op_mean(x)
}

utils::globalVariables(".Generic")

abort_unsupported <- function(generic, instead = NULL) {
  abort_argument(c(
    "Tensors don't support {.code {generic}}.",
    i = if (!is.null(instead)) "Use {.fn {instead}}."
  ))
}

# Without the next methods, R would act on the tensor's handle instead of its values.

#' @export
is.na.tenterhook_tensor <- function(x) op_isnan(x)

#' @export
is.nan.tenterhook_tensor <- function(x) op_isnan(x)

#' @export
is.finite.tenterhook_tensor <- function(x) op_isfinite(x)

#' @export
is.infinite.tenterhook_tensor <- function(x) !(op_isfinite(x) | op_isnan(x))

#' @export
cbind.tenterhook_tensor <- function(...) abort_unsupported("cbind", "op_concatenate")

#' @export
rbind.tenterhook_tensor <- function(...) abort_unsupported("rbind", "op_concatenate")

#' @export
`[[.tenterhook_tensor` <- function(x, ...) abort_unsupported("[[")

#' @export
`$.tenterhook_tensor` <- function(x, name) {
  abort_unsupported(paste0("$", name), if (name %in% c("shape", "get_shape")) "dim")
}

#' @export
`[<-.tenterhook_tensor` <- function(x, ..., value) abort_unsupported("[<-", "op_where")

# A model's features share these methods, so that R finds one method for `features * tensor`.
#' @rawNamespace S3method(Ops, tenterhook_features, Ops.tenterhook_tensor)
#' @export
Ops.tenterhook_tensor <- function(e1, e2) {
  if (missing(e2)) {
    return(switch(.Generic, "-" = op_negative(e1), "!" = op_logical_not(e1), as_tensor(e1)))
  }
  op <- switch(.Generic,
    "+" = op_add, "-" = op_subtract, "*" = op_multiply, "/" = op_divide, "^" = op_power,
    "%%" = op_mod, "%/%" = op_floor_divide, "==" = op_equal, "!=" = op_not_equal,
    "<" = op_less, "<=" = op_less_equal, ">" = op_greater, ">=" = op_greater_equal,
    "&" = op_logical_and, "|" = op_logical_or
  )
  op(e1, e2)
}

#' @rawNamespace S3method(Math, tenterhook_features, Math.tenterhook_tensor)
#' @export
Math.tenterhook_tensor <- function(x, ...) {
  if (.Generic == "log" && ...length() == 1) {
    if (!is_tensor(..1)) check_number(..1, above = 0, arg = "base")
    return(op_log(x) / log(..1))
  }
  if (.Generic == "round" && ...length() == 1) {
    check_number(..1, arg = "digits")
    return(op_round(x * 10^..1) / 10^..1)
  }
  check_dots_unused(...)
  switch(.Generic,
    abs = op_abs(x), sign = op_sign(x), sqrt = op_sqrt(x), exp = op_exp(x), expm1 = op_expm1(x),
    log = op_log(x), log2 = op_log(x) / log(2), log10 = op_log(x) / log(10), log1p = op_log1p(x),
    sin = op_sin(x), cos = op_cos(x), tan = op_tan(x), tanh = op_tanh(x), floor = op_floor(x),
    ceiling = op_ceil(x), round = op_round(x), trunc = op_sign(x) * op_floor(op_abs(x)),
    cumsum = if (length(dim(x)) > 1) abort_unsupported("cumsum", "op_cumsum") else op_cumsum(x),
    abort_unsupported(.Generic)
  )
}

#' @rawNamespace S3method(Summary, tenterhook_features, Summary.tenterhook_tensor)
#' @export
Summary.tenterhook_tensor <- function(..., na.rm = FALSE) { # nolint: object_name_linter.
  if (!isFALSE(na.rm)) abort_unsupported("na.rm")
  x <- ..1
  if (...length() > 1) x <- op_concatenate(lapply(promote(list(...)), op_reshape, NA))
  switch(.Generic,
    sum = op_sum(x), prod = op_prod(x), min = op_min(x), max = op_max(x), any = op_any(x),
    all = op_all(x), range = op_stack(list(op_min(x), op_max(x)))
  )
}
