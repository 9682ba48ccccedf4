# Indexing tensors, and the generics that pick or reorder elements.

#' @rdname tensor-methods
#' @export
`[.tenterhook_tensor` <- function(x, ..., drop = TRUE) {
  check_flag(drop)
  x <- as_tensor(x)
  indices <- rlang::dots_list(..., .preserve_empty = TRUE, .ignore_empty = "none")
  if (length(indices) == 1 && rank_of(x) != 1 && is_mask_of(indices[[1]], x)) {
    return(index_axis(as_flat(x), 1, as.vector(mask_values(indices[[1]])), FALSE))
  }
  if (length(indices) != rank_of(x)) {
    abort_argument(
      "A tensor of shape {format_shape(dim(x))} needs {rank_of(x)} ind{?ex/ices}, not
       {length(indices)}."
    )
  }
  for (axis in rev(seq_along(indices))) {
    if (!is_missing(indices[[axis]])) x <- index_axis(x, axis, indices[[axis]], drop)
  }
  x
}

is_mask <- function(index) is.logical(index) || (is_tensor(index) && dtype_of(index) == "bool")

is_mask_of <- function(index, x) {
  !is_missing(index) && is_mask(index) && identical(as.integer(dim(index)), dim(x))
}

mask_values <- function(mask) {
  if (!is_tensor(mask)) return(mask)
  if (is_eager(mask)) return(eager_value(mask))
  abort_argument(c(
    "In a graph, a bool tensor can't be an index, because the result's shape would be unknown.",
    i = "Keep the shape with {.fn op_where}, as in {.code sum(op_where(mask, x, 0))}."
  ))
}

index_axis <- function(x, axis, index, drop) {
  extent <- dim(x)[[axis]]
  if (is_mask(index)) {
    index <- mask_values(index)
    if (anyNA(index) || !isTRUE(length(index) == extent)) abort_index(x, axis, index)
    # A vector stays one, however many elements the mask picks.
    drop <- drop && rank_of(x) > 1
    index <- which(as.vector(index))
  }
  if (is_tensor(index)) return(op_gather(x, index - 1L, axis))
  is_valid <- are_whole(index) && all(abs(index) <= min(extent, 2^31 - 1, na.rm = TRUE)) &&
    (all(index > 0) || (all(index < 0) && !is.na(extent)))
  if (!is_valid) abort_index(x, axis, index)
  drop <- drop && length(index) == 1 && index > 0
  index <- if (any(index < 0)) seq_len(extent)[index] else as.vector(index)
  if (length(index) == 0 || any(diff(index) != 1)) return(op_gather(x, array(index - 1), axis))
  x <- slice_axis(x, axis, index[[1]], length(index))
  if (drop) op_squeeze(x, axis) else x
}

abort_index <- function(x, axis, index) {
  abort_argument(c(
    "Can't index dimension {axis} of shape {format_shape(dim(x))} with {describe(index)}.",
    i = if (is.logical(index)) "A logical index needs one flag for each element, and no {.code NA}."
  ))
}

# Returns the elements as a vector in R's order, in which the first dimension varies fastest.
as_flat <- function(x) {
  x <- as_tensor(x)
  if (rank_of(x) == 1) x else op_reshape(if (rank_of(x) > 1) op_transpose(x) else x, NA)
}

take_along <- function(x, positions, axis = 1) index_axis(x, axis, positions, drop = FALSE)

static_extent <- function(x, axis, generic) {
  extent <- dim(x)[[axis]]
  if (is.na(extent)) abort_unknown_size(x, generic)
  extent
}

abort_unknown_size <- function(x, generic) {
  abort_argument(c(
    "{.fn {generic}} needs a size that shape {format_shape(dim(x))} leaves unknown until the graph
     runs.",
    i = "Use {.fn mean} for an average, or {.code sum(op_ones_like(x))} for a count."
  ))
}

#' @export
length.tenterhook_tensor <- function(x) {
  # diag() is not generic. It asks for the length, and would then take a matrix for a vector.
  if (identical(sys.function(sys.parent()), diag) && rank_of(x) > 0) {
    abort_argument(c(
      "Tensors don't support {.fn diag}.",
      i = "With a size {.code n}, {.code x * diag(n)} spreads a vector over a diagonal, and
           {.code op_sum(x * diag(n), 1)} reads the diagonal of a matrix."
    ))
  }
  # An operation has no shape, and counts as one. So does a handle that was saved and restored.
  count <- if (.Call(cpp_handle_is_live, x)) prod(.Call(cpp_tensor_info, x)$shape) else 1
  if (is.na(count)) abort_unknown_size(x, "length")
  if (count > .Machine$integer.max) count else as.integer(count)
}

#' @export
rev.tenterhook_tensor <- function(x) {
  x <- as_flat(x)
  if (!is.na(dim(x))) return(take_along(x, rev(seq_len(dim(x)))))
  ones <- build_op("BroadcastLike", list(as_tensor(1L, beside = x), x))
  op_gather(x, op_cumsum(ones, reverse = TRUE, exclusive = TRUE))
}

#' @export
rep.tenterhook_tensor <- function(x, ...) {
  x <- as_flat(x)
  take_along(x, rep(seq_len(static_extent(x, 1, "rep")), ...))
}

#' @export
as.list.tenterhook_tensor <- function(x, ...) {
  if (!.Call(cpp_handle_is_live, x) || length(.Call(cpp_tensor_info, x)$shape) == 0) return(list(x))
  x <- as_flat(x)
  lapply(seq_len(static_extent(x, 1, "as.list")), function(i) index_axis(x, 1, i, drop = TRUE))
}

#' @rawNamespace S3method(utils::head, tenterhook_tensor, head_of_tensor)
head_of_tensor <- function(x, n = 6L, ...) take_end(x, n, utils::head, "head", ...)

#' @rawNamespace S3method(utils::tail, tenterhook_tensor, tail_of_tensor)
tail_of_tensor <- function(x, n = 6L, ...) take_end(x, n, utils::tail, "tail", ...)

take_end <- function(x, n, choose, generic, ...) {
  check_dots_unused(...)
  x <- if (rank_of(x) == 0) as_flat(x) else as_tensor(x)
  is_valid <- is.numeric(n) && length(n) <= rank_of(x) && are_whole(n[!is.na(n)])
  check_that(n, is_valid, "a whole number for each of the first dimensions", "n")
  for (axis in which(!is.na(n))) {
    x <- take_along(x, choose(seq_len(static_extent(x, axis, generic)), n[[axis]]), axis)
  }
  x
}

#' @export
diff.tenterhook_tensor <- function(x, lag = 1L, differences = 1L, ...) {
  check_dots_unused(...)
  check_size(lag)
  check_size(differences)
  x <- if (rank_of(x) == 2) as_tensor(x) else as_flat(x)
  for (i in seq_len(min(differences, static_extent(x, 1, "diff")))) {
    earlier <- seq_len(max(dim(x)[[1]] - lag, 0))
    x <- take_along(x, earlier + lag) - take_along(x, earlier)
  }
  x
}

#' @export
aperm.tenterhook_tensor <- function(a, perm = NULL, ...) {
  check_dots_unused(...)
  op_transpose(a, perm)
}

# The next methods find positions from the values, so they need an eager tensor. They then take the
# tensor's own elements, through which gradients pass.

#' @export
xtfrm.tenterhook_tensor <- function(x) xtfrm(as.vector(eager_value(x)))

#' @export
sort.tenterhook_tensor <- function(x, decreasing = FALSE, ...) {
  check_flag(decreasing)
  settings <- utils::modifyList(list(na.last = NA), list(...))
  check_that(settings, identical(names(settings), "na.last"), "at most `na.last`", "...")
  if (is_eager(x)) {
    positions <- order(xtfrm(x), decreasing = decreasing, na.last = settings$na.last)
    return(take_along(as_flat(x), positions))
  }
  check_that(FALSE, !isFALSE(settings$na.last), "`TRUE` or `NA` in a graph", "na.last")
  if (decreasing) -op_sort(-as_flat(x)) else op_sort(as_flat(x))
}

#' @export
duplicated.tenterhook_tensor <- function(x, incomparables = FALSE, ...) {
  duplicated(eager_value(x), incomparables, ...)
}

#' @export
anyDuplicated.tenterhook_tensor <- function(x, incomparables = FALSE, ...) {
  anyDuplicated(eager_value(x), incomparables, ...)
}

#' @export
unique.tenterhook_tensor <- function(x, incomparables = FALSE, ...) {
  check_dots_unused(...)
  is_new <- !duplicated(x, incomparables)
  take_along(if (rank_of(x) == 0) as_flat(x) else as_tensor(x), which(is_new))
}

#' @rawNamespace S3method(stats::median, tenterhook_tensor, median_of_tensor)
median_of_tensor <- function(x, na.rm = FALSE, ...) { # nolint: object_name_linter.
  check_dots_unused(...)
  check_flag(na.rm)
  # A graph could not drop the NaNs, which would shift the middle.
  if (!is_eager(x)) eager_value(x)
  sorted <- sort(x)
  count <- length(sorted)
  if (count == 0 || (count < length(x) && !na.rm)) return(mean(x))
  mean(take_along(sorted, unique(c(floor((count + 1) / 2), ceiling((count + 1) / 2)))))
}
