#' Tensors in R expressions
#'
#' Tensors work with R's arithmetic, comparison and logical operators, with
#' `abs()`, `sign()`, `sqrt()`, `exp()`, `expm1()`, `log()`, `log2()`, `log10()`,
#' `log1p()`, `sin()`, `cos()`, `tan()`, `tanh()`, `floor()`, `ceiling()`,
#' `lgamma()`, `digamma()`, `round()`, `trunc()` and, for a vector, `cumsum()`, with
#' `sum()`, `prod()`, `min()`, `max()`, `range()`,
#' `any()`, `all()` and `mean()`, with `is.na()`, `is.nan()`, `is.finite()` and
#' `is.infinite()`, and with `t()`, `aperm()`, `dim()` and `[`. For `%*%`, `ifelse()`, `pmax()`
#' and `cbind()`, use [op_matmul()], [op_where()], [op_maximum()] and
#' [op_concatenate()].
#'
#' Shapes are matched from the last dimension, and a dimension of 1 stretches;
#' R's recycling does not apply. Operands of different dtypes are brought to the
#' higher one, in the order bool, int32, int64, float32, float64. An integer
#' tensor stays one beside a whole number, and wraps around if it overflows.
#'
#' `[` takes one index for each dimension and counts from 1. An index is empty,
#' positive numbers, negative numbers to leave out, a tensor of integers, or one flag for each
#' element of the dimension. A single logical index of the tensor's own shape picks elements as it
#' does in R. A bool tensor can be an index only in [eager mode][executing_eagerly].
#'
#' @section R's other functions:
#' Those that take an array as a vector do so in R's order, column by column.
#'
#' | Functions | On a tensor |
#' |---|---|
#' | `rev()` | A tensor |
#' | `rep()`, `head()`, `tail()`, `diff()` | A tensor, if the size is known |
#' | `length()`, `seq_along()` | They count the elements, if the size is known |
#' | `as.list()`, `lapply()` | They give each element as a tensor, if the size is known |
#' | `chol()`, `solve()` | A tensor: see [op_cholesky()] |
#' | `sort()` | A tensor. In a graph, `NaN`s come last and are not dropped |
#' | `unique()`, `median()` | A tensor, in eager mode |
#' | `order()`, `duplicated()`, `anyNA()`, `all.equal()` | R's answer, in eager mode |
#' | `sd()`, `det()`, `quantile()`, `summary()` | R's numbers with no gradient, in eager mode |
#' | `c()` | A list of the tensors. [op_concatenate()] joins them |
#' | `diag()`, `[[`, and replacing elements or attributes | An error |
#'
#' A tensor has the members `$name`, `$dtype` and `$shape`. The last is a list with `NULL` for an
#' unknown dimension, and has `$as_list()` and `$ndims`.
#'
#' A model function's `features` are like a data frame: `length()`, `rev()` and `lapply()` go over
#' the columns, while arithmetic and tests such as `is.na()` act on the matrix of them. So do
#' `dim()` and the members, unless a column has the member's name.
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
NULL

#' @export
dim.tenterhook_tensor <- function(x) as.integer(tensor_sizes(x))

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

#' @rawNamespace S3method(is.na, tenterhook_features, is.na.tenterhook_tensor)
#' @export
is.na.tenterhook_tensor <- function(x) op_isnan(x)

#' @rawNamespace S3method(is.nan, tenterhook_features, is.nan.tenterhook_tensor)
#' @export
is.nan.tenterhook_tensor <- function(x) op_isnan(x)

#' @rawNamespace S3method(is.finite, tenterhook_features, is.finite.tenterhook_tensor)
#' @export
is.finite.tenterhook_tensor <- function(x) op_isfinite(x)

#' @rawNamespace S3method(is.infinite, tenterhook_features, is.infinite.tenterhook_tensor)
#' @export
is.infinite.tenterhook_tensor <- function(x) !(op_isfinite(x) | op_isnan(x))

#' @rawNamespace S3method(cbind, tenterhook_features, cbind.tenterhook_tensor)
#' @export
cbind.tenterhook_tensor <- function(...) abort_unsupported("cbind", "op_concatenate")

#' @rawNamespace S3method(rbind, tenterhook_features, rbind.tenterhook_tensor)
#' @export
rbind.tenterhook_tensor <- function(...) abort_unsupported("rbind", "op_concatenate")

#' @export
`[[.tenterhook_tensor` <- function(x, ...) {
  if (...length() == 1 && has_part(x, ..1)) part_of(x, ..1) else abort_unsupported("[[")
}

#' @export
`[<-.tenterhook_tensor` <- function(x, ..., value) abort_unsupported("[<-", "op_where")

#' @export
`[[<-.tenterhook_tensor` <- function(x, ..., value) abort_unsupported("[[<-", "op_where")

#' @export
`dim<-.tenterhook_tensor` <- function(x, value) abort_unsupported("dim<-", "op_reshape")

#' @export
`names<-.tenterhook_tensor` <- function(x, value) {
  if (is.null(value)) x else abort_unsupported("names<-")
}

#' @export
`length<-.tenterhook_tensor` <- function(x, value) abort_unsupported("length<-")

#' @rawNamespace S3method(anyNA, tenterhook_features, anyNA.tenterhook_tensor)
#' @export
anyNA.tenterhook_tensor <- function(x, recursive = FALSE) anyNA(values_of(x))

#' @export
Complex.tenterhook_tensor <- function(z) abort_unsupported(.Generic)

#' @method as.data.frame tenterhook_tensor
#' @export
as.data.frame.tenterhook_tensor <- function(x, ...) as.data.frame(values_of(x), ...)

#' @export
determinant.tenterhook_tensor <- function(x, logarithm = TRUE, ...) {
  values <- values_of(x)
  note_conversion(x, "`det()`")
  determinant(values, logarithm, ...)
}

#' @method all.equal tenterhook_tensor
#' @export
all.equal.tenterhook_tensor <- function(target, current, ...) {
  if (identical(target, current)) return(TRUE)
  all.equal(values_of(target), if (is_tensor(current)) values_of(current) else current, ...)
}

#' @export
summary.tenterhook_tensor <- function(object, ...) summary(values_of(object), ...)

#' @rawNamespace S3method(stats::quantile, tenterhook_tensor, quantile_of_tensor)
quantile_of_tensor <- function(x, ...) {
  values <- values_of(x)
  note_conversion(x, "`quantile()`")
  stats::quantile(values, ...)
}

#' @rawNamespace S3method(utils::str, tenterhook_tensor, str_of_tensor)
str_of_tensor <- function(object, ...) {
  cat(" ", if (.Call(cpp_handle_is_live, object)) format(object) else "<tensor>", "\n", sep = "")
}

# The default methods of these would compare the handles of the columns' tensors.

#' @export
unique.tenterhook_features <- function(x, incomparables = FALSE, ...) abort_unsupported("unique")

#' @export
duplicated.tenterhook_features <- function(x, incomparables = FALSE, ...) {
  abort_unsupported("duplicated")
}

#' @export
mtfrm.tenterhook_features <- function(x) abort_unsupported("match") # nolint: object_name_linter.

#' @export
xtfrm.tenterhook_features <- function(x) abort_unsupported("sort")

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
  is_literal <- length(conversions$open) > 0 &&
    (is.numeric(substitute(e1)) || is.numeric(substitute(e2)))
  if (is_literal) with_literal_numbers(op(e1, e2)) else op(e1, e2)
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
    lgamma = op_lgamma(x), digamma = op_digamma(x),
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
