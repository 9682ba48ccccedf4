#' Reshape an array row by row
#'
#' `dim<-` fills an array with its first index varying fastest. This function reads and fills with
#' the last index varying fastest, as TensorFlow and [op_reshape()] do.
#'
#' @param x A vector, matrix or array of any atomic type.
#' @param dim Whole numbers, in a vector or a list: the new dimensions. One may be -1 or `NA`, and
#'   takes up the remaining elements.
#' @param order A string: `"C"` for row by row, or `"F"` for R's own order.
#' @returns An array of the type of `x`, with no names.
#' @examples
#' array_reshape(1:6, c(2, 3))
#' @export
array_reshape <- function(x, dim, order = c("C", "F")) {
  is_plain <- function(x) !is.null(x) && is.atomic(x) && (!is.object(x) || is.table(x))
  check_that(x, is_plain(x), "a plain vector, matrix or array", "x")
  dims <- tf_dims(dim, allow_unknown = TRUE)
  if (missing(order)) order <- "C"
  check_choice(order, c("C", "F"))
  is_free <- dims == -1
  if (sum(is_free) == 1) dims[is_free] <- length(x) %/% max(prod(dims[!is_free]), 1)
  fits <- length(dims) > 0 && sum(is_free) <= 1 && prod(dims) == length(x)
  check_that(dim, fits, paste("dimensions that hold", format_count(length(x)), "elements"), "dim")
  if (order == "F") return(array(as.vector(x), dims))
  aperm(array(as.vector(if (is.array(x)) aperm(x) else x), rev(dims)))
}

#' Write a shape
#'
#' @param ... Whole numbers, or vectors of them. `NULL`, `NA` and -1 are an unknown dimension.
#' @param dims A list or vector of the same, in place of `...`.
#' @returns An integer vector, with `NA` for an unknown dimension.
#' @examples
#' shape(NULL, 28, 28)
#' @export
shape <- function(..., dims = list(...)) {
  if (!missing(dims) && ...length() > 0) abort_argument("Give {.arg ...} or {.arg dims}, not both.")
  if (is.null(dims)) {
    abort_argument("{.arg dims} can't be `NULL`: a tensor's number of dimensions is always known.")
  }
  arg <- if (missing(dims)) "..." else "dims"
  if (is_bare_list(dims)) {
    dims <- do.call(c, lapply(dims, function(each) if (is.null(each)) list(NA) else as.list(each)))
  }
  sizes <- tf_dims(dims, allow_unknown = TRUE, arg = arg)
  replace(sizes, sizes == -1, NA)
}
