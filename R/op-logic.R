#' Comparison and logic on tensors
#'
#' Element-wise, with broadcasting. `op_where()` takes from `x1` where
#' `condition` is true and from `x2` elsewhere. A number counts as true if it is
#' not 0.
#'
#' @param x,x1,x2,condition Tensors, or numeric or logical values.
#' @returns A bool tensor; for `op_where()`, a tensor of the dtype of `x1` and
#'   `x2`.
#' @examples
#' x <- constant(c(-1, NaN, 2))
#' op_where(op_isnan(x), 0, x)
#'
#' tests <- list(
#'   equal = op_equal, not_equal = op_not_equal, less = op_less, less_equal = op_less_equal,
#'   greater = op_greater, greater_equal = op_greater_equal
#' )
#' sapply(tests, function(op) as.array(op(x, 2)))
#' op_logical_and(op_isfinite(x), op_logical_not(x > 0))
#' op_logical_or(x < 0, x > 0)
#' @export
op_where <- function(condition, x1, x2) {
  branches <- list(x1 = x1, x2 = x2)
  tensors <- Filter(is_tensor, c(list(condition), branches))
  beside <- if (length(tensors) > 0) tensors[[1]]
  if (!is_tensor(x1) && !is_tensor(x2)) branches$x1 <- as_tensor(x1, beside = beside)
  build_op("Where", c(list(as_tensor(condition, "bool", beside)), promote(branches)))
}

logical_op <- function(op, operands) build_op(op, lapply(promote(operands), cast_to, "bool"))

#' @rdname op_where
#' @export
op_equal <- function(x1, x2) binary_op("Equal", x1, x2, "bool")

#' @rdname op_where
#' @export
op_not_equal <- function(x1, x2) binary_op("NotEqual", x1, x2, "bool")

#' @rdname op_where
#' @export
op_less <- function(x1, x2) binary_op("Less", x1, x2, "bool")

#' @rdname op_where
#' @export
op_less_equal <- function(x1, x2) binary_op("LessEqual", x1, x2, "bool")

#' @rdname op_where
#' @export
op_greater <- function(x1, x2) build_op("Less", rev(promote(list(x1 = x1, x2 = x2))))

#' @rdname op_where
#' @export
op_greater_equal <- function(x1, x2) build_op("LessEqual", rev(promote(list(x1 = x1, x2 = x2))))

#' @rdname op_where
#' @export
op_logical_and <- function(x1, x2) logical_op("LogicalAnd", list(x1 = x1, x2 = x2))

#' @rdname op_where
#' @export
op_logical_or <- function(x1, x2) logical_op("LogicalOr", list(x1 = x1, x2 = x2))

#' @rdname op_where
#' @export
op_logical_not <- function(x) logical_op("LogicalNot", list(x = x))

#' @rdname op_where
#' @export
op_isfinite <- function(x) unary_op("IsFinite", x, "bool")

#' @rdname op_where
#' @export
op_isnan <- function(x) unary_op("IsNan", x, "bool")
