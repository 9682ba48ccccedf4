#' Element-wise maths on tensors
#'
#' `op_rsqrt()` is `1 / sqrt(x)`, and `op_round()` rounds halves to even, as R
#' does. Integers become float32, except in `op_negative()`, `op_abs()`,
#' `op_sign()` and `op_square()`.
#'
#' @param x A tensor, or a numeric or logical value.
#' @returns A tensor.
#' @examples
#' x <- c(0.25, 1, 2.5)
#' ops <- list(
#'   negative = op_negative, abs = op_abs, sign = op_sign, square = op_square, sqrt = op_sqrt,
#'   rsqrt = op_rsqrt, exp = op_exp, expm1 = op_expm1, log = op_log, log1p = op_log1p,
#'   sin = op_sin, cos = op_cos, tan = op_tan, erf = op_erf, floor = op_floor, ceil = op_ceil,
#'   round = op_round, lgamma = op_lgamma, digamma = op_digamma
#' )
#' round(t(sapply(ops, function(op) as.array(op(x)))), 3)
#' @name op-maths
NULL

#' @rdname op-maths
#' @export
op_negative <- function(x) unary_op("Neg", x, "int32")

#' @rdname op-maths
#' @export
op_abs <- function(x) unary_op("Abs", x, "int32")

#' @rdname op-maths
#' @export
op_sign <- function(x) unary_op("Sign", x, "int32")

#' @rdname op-maths
#' @export
op_square <- function(x) unary_op("Square", x, "int32")

#' @rdname op-maths
#' @export
op_sqrt <- function(x) unary_op("Sqrt", x)

#' @rdname op-maths
#' @export
op_rsqrt <- function(x) unary_op("Rsqrt", x)

#' @rdname op-maths
#' @export
op_exp <- function(x) unary_op("Exp", x)

#' @rdname op-maths
#' @export
op_expm1 <- function(x) unary_op("Expm1", x)

#' @rdname op-maths
#' @export
op_log <- function(x) unary_op("Log", x)

#' @rdname op-maths
#' @export
op_log1p <- function(x) unary_op("Log1p", x)

#' @rdname op-maths
#' @export
op_sin <- function(x) unary_op("Sin", x)

#' @rdname op-maths
#' @export
op_cos <- function(x) unary_op("Cos", x)

#' @rdname op-maths
#' @export
op_tan <- function(x) unary_op("Tan", x)

#' @rdname op-maths
#' @export
op_erf <- function(x) unary_op("Erf", x)

#' @rdname op-maths
#' @export
op_floor <- function(x) unary_op("Floor", x)

#' @rdname op-maths
#' @export
op_ceil <- function(x) unary_op("Ceil", x)

#' @rdname op-maths
#' @export
op_round <- function(x) unary_op("Round", x)

#' @rdname op-maths
#' @export
op_lgamma <- function(x) .Call(cpp_log_gamma, promote(list(x = x), "float32")[[1]], FALSE)

#' @rdname op-maths
#' @export
op_digamma <- function(x) .Call(cpp_log_gamma, promote(list(x = x), "float32")[[1]], TRUE)
