#' Exchange arrays with NumPy
#'
#' `a[i, j, k]` in R is `a[i - 1, j - 1, k - 1]` in NumPy. Doubles are written as
#' float64, integers as int32 and logicals as bool. The file is replaced only once
#' the new one is whole.
#'
#' `read_npy()` reads bools, integers and floats of any width, byte order and layout,
#' in up to 8 dimensions. Integers that may not fit R's become doubles. Strings,
#' records and Python objects are refused.
#'
#' @param x A numeric or logical vector or array, or a list of those of one shape,
#'   such as a column of predictions, which is stacked along a new first dimension.
#'   Only doubles may be `NA`, which NumPy sees as NaN.
#' @param path A string: the path of a `.npy` file.
#' @returns `read_npy()` returns a vector or an array. `write_npy()` returns `path`,
#'   invisibly.
#' @examples
#' path <- tempfile(fileext = ".npy")
#' write_npy(matrix(1:6, nrow = 2), path)
#' read_npy(path)
#' @export
write_npy <- function(x, path) {
  if (is.list(x) && !is.data.frame(x)) x <- stack_cells(x)
  check_plain_numbers(x)
  if (!is.double(x) && anyNA(x)) {
    abort_data(c(
      "Element {which(is.na(x))[[1]]} of {.arg x} is `NA`, which NumPy's {typeof(x)}s can't hold.",
      i = "Make {.arg x} double first."
    ))
  }
  dtype <- if (is.double(x)) "float64" else default_dtype(x)
  .Call(cpp_write_npy, as.array(x), as_path(path), dtype)
  invisible(path)
}

#' @rdname write_npy
#' @export
read_npy <- function(path) .Call(cpp_read_npy, as_path(path))

stack_cells <- function(cells) {
  if (length(cells) == 0) return(numeric())
  shape_of <- function(cell) dim(cell) %||% length(cell)
  shape <- shape_of(cells[[1]])
  fits <- vapply(cells, function(cell) {
    is_plain_numbers(cell) && identical(shape_of(cell), shape)
  }, logical(1))
  if (!all(fits)) {
    abort_argument(
      "Element {which(!fits)[[1]]} of {.arg x} is not numbers of shape {format_shape(shape)}."
    )
  }
  by_row <- matrix(unlist(cells, use.names = FALSE), nrow = length(cells), byrow = TRUE)
  array(by_row, c(length(cells), shape))
}
