#' Sort along an axis
#'
#' The order is ascending, `NaN` comes last, and equal values keep their order. The length of the
#' axis need not be known, so a whole batch can be sorted.
#'
#' @param x A tensor, or a numeric value.
#' @param axis A whole number, counted from 1 or back from -1. `NULL` sorts all the elements, in
#'   row-major order.
#' @returns `op_sort()` returns the sorted values, through which gradients pass. `op_argsort()`
#'   returns their int32 positions from 0, as [op_gather()] takes them.
#' @examples
#' op_sort(c(3, 1, 2))
#' op_argsort(rbind(c(3, 1, 2), c(0, 5, 4)))
#' @export
op_sort <- function(x, axis = -1) sort_along(x, axis, gives_positions = FALSE)

#' @rdname op_sort
#' @export
op_argsort <- function(x, axis = -1) sort_along(x, axis, gives_positions = TRUE)

# TopK sorts downwards and is stable, so a reversal before and after it sorts upwards and is stable.
sort_along <- function(x, axis, gives_positions) {
  check_given(x)
  x <- as_numeric_tensor(x)
  if (is.null(axis) || rank_of(x) == 0) x <- op_reshape(x, NA)
  last <- rank_of(x)
  axis <- as_axes(axis %||% 1, last, single = TRUE, arg = "axis") + 1
  x <- swap_axes(x, axis, last)
  ranked <- .Call(cpp_tensor_outputs, build_op("TopK", list(reverse_along(x, last))))
  found <- if (gives_positions) op_shape(x)[[last]] - 1L - ranked[[2]] else ranked[[1]]
  swap_axes(reverse_along(found, last), axis, last)
}
