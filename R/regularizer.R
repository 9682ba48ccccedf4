#' Regularizers
#'
#' A penalty of `l1 * sum(abs(w)) + l2 * sum(w^2)` on a variable. It goes into
#' the `"regularization_losses"` collection, and [minimize()] adds it to what it
#' minimizes. The loss that is reported stays the one that you gave.
#'
#' @param l1,l2 Numbers, at least 0.
#' @returns A regularizer.
#' @examples
#' with_graph(new_graph(), {
#'   layer_dense(placeholder(shape = c(NA, 4)), 2, kernel_regularizer = regularizer_l2(0.1))
#'   get_collection("regularization_losses")
#' })
#'
#' linear_regressor(column_numeric("wt", "hp"), regularizer = regularizer_l1(0.1))
#' regularizer_l1_l2(l1 = 0.1, l2 = 0.01)
#' @export
regularizer_l2 <- function(l2 = 0.01) regularizer_l1_l2(l2 = l2)

#' @rdname regularizer_l2
#' @export
regularizer_l1 <- function(l1 = 0.01) regularizer_l1_l2(l1 = l1)

#' @rdname regularizer_l2
#' @export
regularizer_l1_l2 <- function(l1 = 0, l2 = 0) {
  check_number(l1, min = 0)
  check_number(l2, min = 0)
  new_recipe("regularizer", "l1_l2", l1 = l1, l2 = l2)
}
