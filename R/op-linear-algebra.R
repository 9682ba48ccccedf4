#' Factor matrices and solve systems
#'
#' These work on the matrices in the last two dimensions of a tensor, and have gradients of any
#' order. They can't be exported.
#'
#' `op_cholesky()` reads the lower triangle of a symmetric matrix, and gives the lower factor `L`
#' for which `L %*% t(L)` is the matrix. Its gradient is symmetric. A matrix that is not positive
#' definite is an error, as is one that `op_solve()` finds exactly singular. Prefer float64, in
#' which far fewer matrices are nearly so.
#'
#' R's `chol(x)` and `solve(a, b)` also take a tensor as their first argument, and keep R's meaning:
#' `chol()` reads the upper triangle and gives the upper factor, and `solve(a)` is the inverse.
#'
#' @param x,a A floating-point tensor of square matrices.
#' @param b A tensor of right-hand sides. With one dimension fewer than `a`, they are vectors, and
#'   otherwise the columns of matrices. Its leading dimensions are those of `a`, or `a` has none.
#' @param upper A flag: whether to give the transposed factor.
#' @param lower A flag: whether `a` is lower triangular. The other triangle is not read.
#' @returns A tensor with the shape of `x` or of `b`.
#' @examples
#' a <- constant(rbind(c(4, 2), c(2, 10)), "float64")
#' op_solve(a, c(1, 2))
#' op_solve_triangular(op_cholesky(a), c(1, 2), lower = TRUE)
#' chol(a)
#' @export
op_cholesky <- function(x, upper = FALSE) {
  check_flag(upper)
  factor <- build_op("Cholesky", list(as_matrices(as_float_tensor(x), "x")))
  if (upper) transpose_matrices(factor) else factor
}

#' @rdname op_cholesky
#' @export
op_solve <- function(a, b) solve_systems("Solve", a, b, FALSE)

#' @rdname op_cholesky
#' @export
op_solve_triangular <- function(a, b, lower = FALSE) {
  check_flag(lower)
  solve_systems("TriangularSolve", a, b, lower)
}

solve_systems <- function(op, a, b, lower) {
  check_given(a)
  check_given(b)
  operands <- promote(list(a = a, b = b), "float32")
  a <- as_matrices(operands[[1]], "a")
  b <- operands[[2]]
  # R can't tell a vector of one element from a scalar.
  if (rank_of(b) == 0) b <- op_expand_dims(b, 1)
  is_vector <- rank_of(b) == rank_of(a) - 1
  if (is_vector) b <- op_expand_dims(b, -1)
  if (rank_of(a) == 2 && rank_of(b) > 2) {
    a <- op_broadcast_to(a, c(utils::head(op_shape(b), -2), op_shape(a)))
  }
  x <- build_op(op, list(a, b), lower = lower)
  if (is_vector) op_squeeze(x, -1) else x
}

as_matrices <- function(x, arg) {
  sides <- utils::tail(dim(x), 2)
  check_that(x, rank_of(x) >= 2 && !isTRUE(sides[[1]] != sides[[2]]), "square matrices", arg)
  x
}

transpose_matrices <- function(x) swap_axes(x, rank_of(x) - 1, rank_of(x))

#' @export
chol.tenterhook_tensor <- function(x, ...) {
  check_dots_unused(...)
  op_cholesky(transpose_matrices(as_matrices(as_tensor(x), "x")), upper = TRUE)
}

#' @export
solve.tenterhook_tensor <- function(a, b, ...) {
  check_dots_unused(...)
  a <- as_matrices(as_tensor(a), "a")
  op_solve(a, if (missing(b)) positions_along(a, -1) == positions_along(a, -2) else b)
}
