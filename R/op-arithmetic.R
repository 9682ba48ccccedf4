binary_op <- function(op, x1, x2, lowest = "int32") {
  build_op(op, promote(list(x1 = x1, x2 = x2), lowest))
}

unary_op <- function(op, x, lowest = "float32") build_op(op, promote(list(x = x), lowest))

#' Arithmetic on tensors
#'
#' Element-wise, with the broadcasting and promotion that
#' [R's operators][tensor-methods] have on tensors. `op_mod()` and
#' `op_floor_divide()` round towards minus infinity, as `%%` and `%/%` do.
#'
#' `op_matmul()` multiplies matrices. A tensor with more than two dimensions is a stack of
#' matrices in its last two, and the dimensions before those are broadcast.
#'
#' @param x,x1,x2,x_min,x_max Tensors, or numeric or logical values.
#' @returns A tensor.
#' @examples
#' x <- c(-3, 1, 7)
#' ops <- list(
#'   add = op_add, subtract = op_subtract, multiply = op_multiply, divide = op_divide,
#'   power = op_power, mod = op_mod, floor_divide = op_floor_divide, minimum = op_minimum,
#'   maximum = op_maximum
#' )
#' t(sapply(ops, function(op) as.array(op(x, 2))))
#' op_clip(x, 0, 5)
#' op_matmul(rbind(x), cbind(x))
#' @export
op_add <- function(x1, x2) binary_op("Add", x1, x2)

#' @rdname op_add
#' @export
op_subtract <- function(x1, x2) binary_op("Sub", x1, x2)

#' @rdname op_add
#' @export
op_multiply <- function(x1, x2) binary_op("Mul", x1, x2)

#' @rdname op_add
#' @export
op_divide <- function(x1, x2) binary_op("Div", x1, x2, "float32")

#' @rdname op_add
#' @export
op_power <- function(x1, x2) {
  if (identical(x2, 2) || identical(x2, 2L)) return(unary_op("Square", x1))
  binary_op("Pow", x1, x2, "float32")
}

#' @rdname op_add
#' @export
op_mod <- function(x1, x2) binary_op("FloorMod", x1, x2)

#' @rdname op_add
#' @export
op_floor_divide <- function(x1, x2) binary_op("FloorDiv", x1, x2)

#' @rdname op_add
#' @export
op_maximum <- function(x1, x2) binary_op("Maximum", x1, x2)

#' @rdname op_add
#' @export
op_minimum <- function(x1, x2) binary_op("Minimum", x1, x2)

#' @rdname op_add
#' @export
op_clip <- function(x, x_min, x_max) op_minimum(op_maximum(x, x_min), x_max)

#' @rdname op_add
#' @export
op_matmul <- function(x1, x2) {
  operands <- promote(list(x1 = x1, x2 = x2), "float32")
  build_op(if (rank_of(operands[[2]]) > 2) "BatchMatMul" else "MatMul", operands)
}
