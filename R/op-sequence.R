#' Pad, repeat, accumulate and rank
#'
#' * `op_pad()` adds elements at both ends of each axis.
#' * `op_tile()` joins copies of the whole tensor along each axis.
#' * `op_cumsum()` gives running sums.
#' * `op_top_k()` gives the largest elements along the last axis, largest first. Of equal ones the
#'   first comes first, and `NaN` is larger than any number.
#'
#' @param x A tensor, or a numeric or logical value.
#' @param pad_width Whole numbers: how many elements to add. One number, a pair `c(before, after)`
#'   for all axes, or such a pair for each axis, in a list or in the rows of a matrix.
#' @param mode A string. `"constant"` adds `constant_values`. `"reflect"` mirrors the elements about
#'   the one at the edge, and `"symmetric"` repeats that one too; both need a known dimension.
#' @param constant_values A number, by default 0.
#' @param repeats Whole numbers: the copies along each axis. If there are fewer than axes, they are
#'   for the last ones.
#' @param axis A whole number, from 1 or back from -1. `NULL` sums over all elements, in row-major
#'   order, and gives a vector.
#' @param reverse,exclusive Flags: whether to sum from the end, and to leave out each element
#'   itself.
#' @param k A whole number.
#' @returns A tensor. `op_top_k()` returns a list of the `values` and their `indices`, from 0.
#' @examples
#' op_pad(diag(2), list(c(0, 0), c(1, 2)))
#' op_tile(1:3, 2)
#' op_cumsum(c(1, 2, 3))
#' op_top_k(c(3, 9, 4, 7), 2)
#' @export
op_pad <- function(x, pad_width, mode = "constant", constant_values = NULL) {
  x <- as_tensor(x)
  widths <- as_pad_widths(pad_width, rank_of(x))
  check_choice(mode, c("constant", "reflect", "symmetric"))
  value <- constant_values %||% 0
  is_valid <- is_plain_numbers(value) && length(value) == 1 &&
    (dtype_of(x) %in% float_dtypes || are_whole(value + 0))
  check_that(value, is_valid, paste("one number that fits", dtype_of(x)), "constant_values")
  if (mode != "constant" && !is.null(constant_values)) {
    abort_argument("{.arg constant_values} needs {.code mode = \"constant\"}.")
  }
  for (axis in which(vapply(widths, max, 0) > 0)) {
    width <- widths[[axis]]
    x <- if (mode == "constant") {
      build_op(
        "Pad", list(x), axis = axis - 1L, before = width[[1]], after = width[[2]],
        value = as.double(value)
      )
    } else {
      op_gather(x, mirrored_ids(dim(x), axis, width, mode), axis)
    }
  }
  x
}

as_pad_widths <- function(pad_width, rank) {
  check_given(pad_width)
  if (is.matrix(pad_width)) pad_width <- split(pad_width, row(pad_width))
  widths <- if (is.list(pad_width)) pad_width else rep(list(pad_width), rank)
  is_valid <- length(widths) == rank && all(vapply(widths, function(width) {
    are_whole(width) && length(width) %in% 1:2 && all(width >= 0 & width <= .Machine$integer.max)
  }, NA))
  what <- paste("one or two whole numbers of at least 0, or a list of", rank, "such")
  check_that(pad_width, is_valid, what, "pad_width")
  lapply(unname(widths), function(width) rep_len(as.integer(width), 2))
}

mirrored_ids <- function(shape, axis, width, mode) {
  size <- shape[[axis]]
  skipped <- as.integer(mode == "reflect")
  if (is.na(size) || max(width) + skipped > size) {
    abort_argument("Dimension {axis} of shape {format_shape(shape)} can't be mirrored by
                    {max(width)} element{?s}.")
  }
  outward <- function(count) seq_len(count) - 1L + skipped
  c(rev(outward(width[[1]])), seq_len(size) - 1L, size - 1L - outward(width[[2]]))
}

#' @rdname op_pad
#' @export
op_tile <- function(x, repeats) {
  x <- as_tensor(x)
  repeats <- as_shape(repeats)
  while (rank_of(x) < length(repeats)) x <- op_expand_dims(x, 1)
  repeats <- c(rep(1L, rank_of(x) - length(repeats)), repeats)
  for (axis in which(repeats != 1)) {
    x <- build_op("Tile", list(x), axis = axis - 1L, times = repeats[[axis]])
  }
  x
}

#' @rdname op_pad
#' @export
op_cumsum <- function(x, axis = NULL, reverse = FALSE, exclusive = FALSE) {
  x <- as_numeric_tensor(x)
  check_flag(reverse)
  check_flag(exclusive)
  if (is.null(axis)) x <- op_reshape(x, NA)
  axis <- as_axes(axis %||% 1, rank_of(x), single = TRUE, arg = "axis")
  build_op("CumSum", list(x), axis = axis, reverse = reverse, exclusive = exclusive)
}

#' @rdname op_pad
#' @export
op_top_k <- function(x, k) {
  check_size(k, min = 0)
  largest <- build_op("TopK", list(as_numeric_tensor(x)), k = as.integer(k))
  stats::setNames(.Call(cpp_tensor_outputs, largest), c("values", "indices"))
}
