#' Rearrange tensors
#'
#' Axes count from 1, or back from -1. `op_reshape()` keeps elements in row-major
#' order, with the last dimension varying fastest, unlike R's `dim<-`.
#'
#' @param x A tensor, or a numeric or logical value.
#' @param xs A list of those.
#' @param shape A numeric vector of dimensions. In `op_reshape()`, one may be `NA`
#'   (or -1) and takes up the remaining elements. In `op_slice()`, `NA` takes the
#'   rest of that dimension. `op_reshape()` and `op_broadcast_to()` also take
#'   [sizes of tensors][op_shape].
#' @param axis A whole number. For `op_stack()` and `op_expand_dims()`, the place
#'   of the new dimension. `op_squeeze()` takes several, or `NULL` for every
#'   dimension that is known to be 1.
#' @param axes Whole numbers: the new order of the axes. `NULL` reverses them.
#' @param start_indices Whole numbers: where the slice starts along each
#'   dimension, from 1.
#' @param dtype A dtype from [tf], or its name. Floats become integers by
#'   truncation.
#' @param name A string: a name by which hooks can fetch the result.
#' @returns A tensor.
#' @examples
#' x <- op_reshape(1:6, c(NA, 3))
#' op_transpose(x)
#' dim(op_expand_dims(x, 1))
#' dim(op_squeeze(op_expand_dims(x, 1)))
#' op_broadcast_to(1:3, c(2, 3))
#' dim(op_concatenate(list(x, x), axis = 2))
#' dim(op_stack(list(x, x)))
#' op_slice(x, start_indices = c(1, 2), shape = c(2, 2))
#' x |> op_cast(tf$float32) |> op_stop_gradient() |> op_identity()
#' @export
op_reshape <- function(x, shape) {
  x <- as_tensor(x)
  shape <- as_dimensions(shape, rlang::enquo(shape), spare = 1)
  if (is_computed_shape(shape)) {
    return(build_op("ReshapeLike", list(x, zeros_of_shape(with_remaining_size(shape, x)))))
  }
  build_op("Reshape", list(x), shape = as_shape(shape, allow_unknown = TRUE))
}

#' @rdname op_reshape
#' @export
op_transpose <- function(x, axes = NULL) {
  x <- as_tensor(x)
  order <- as_axes(axes %||% rev(seq_len(rank_of(x))), rank_of(x), arg = "axes")
  build_op("Transpose", list(x), order = order)
}

#' @rdname op_reshape
#' @export
op_expand_dims <- function(x, axis) {
  x <- as_tensor(x)
  build_op("ExpandDims", list(x), axis = as_axes(axis, rank_of(x) + 1, single = TRUE))
}

#' @rdname op_reshape
#' @export
op_squeeze <- function(x, axis = NULL) {
  x <- as_tensor(x)
  axes <- as_axes(axis %||% which(dim(x) == 1), rank_of(x), arg = "axis")
  for (each in sort(unique(axes), decreasing = TRUE)) x <- build_op("Squeeze", list(x), axis = each)
  x
}

#' @rdname op_reshape
#' @export
op_broadcast_to <- function(x, shape) {
  shape <- as_dimensions(shape, rlang::enquo(shape))
  if (!is_computed_shape(shape)) {
    return(build_op("BroadcastTo", list(as_tensor(x)), shape = as_known_shape(shape)))
  }
  like <- zeros_of_shape(shape)
  build_op("BroadcastLike", list(as_tensor(x, beside = like), like))
}

#' @rdname op_reshape
#' @export
op_concatenate <- function(xs, axis = 1) {
  xs <- as_parts(xs)
  build_op("Concat", xs, axis = as_axes(axis, rank_of(xs[[1]]), single = TRUE))
}

#' @rdname op_reshape
#' @export
op_stack <- function(xs, axis = 1) op_concatenate(lapply(as_parts(xs), op_expand_dims, axis), axis)

as_parts <- function(xs) {
  check_that(xs, is.list(xs) && length(xs) > 0, "a list of one or more tensors", "xs")
  promote(stats::setNames(unclass(xs), paste0("xs[[", seq_along(xs), "]]")))
}

#' @rdname op_reshape
#' @export
op_slice <- function(x, start_indices, shape) {
  x <- as_tensor(x)
  starts <- as_shape(start_indices)
  sizes <- as_shape(shape, allow_unknown = TRUE)
  if (length(starts) != rank_of(x) || length(sizes) != rank_of(x) || any(starts < 1)) {
    abort_argument("{.arg start_indices} (from 1) and {.arg shape} need one element for each
                    dimension of {format_shape(dim(x))}.")
  }
  sizes <- ifelse(sizes < 0, dim(x) - starts + 1, sizes)
  if (any(is.na(sizes) & starts > 1)) {
    abort_argument("Can't take the rest of a dimension of unknown size.")
  }
  for (axis in which(!is.na(sizes))) x <- slice_axis(x, axis, starts[[axis]], sizes[[axis]])
  x
}

slice_axis <- function(x, axis, start, size) {
  build_op(
    "Slice", list(x),
    axis = as.integer(axis - 1), begin = as.integer(start - 1), size = as.integer(size)
  )
}

#' @rdname op_reshape
#' @export
op_cast <- function(x, dtype) {
  dtype <- as_dtype_name(dtype)
  # By way of float64, so that R's own numbers are rounded only once.
  cast_to(as_tensor(x, if (is.double(x)) "float64"), dtype)
}

#' @rdname op_reshape
#' @export
op_identity <- function(x, name = NULL) named(build_op("Identity", list(as_tensor(x))), name)

#' @rdname op_reshape
#' @export
op_stop_gradient <- function(x) build_op("StopGradient", list(as_tensor(x)))

#' Look up and encode ids
#'
#' Ids count from 0. `op_gather()` takes the slices of `x` that `indices` name,
#' and an id outside `x` is an error. Along the first axis of a variable its
#' gradient is sparse, so an optimizer touches only the rows that were used.
#' `op_one_hot()` gives a row of zeros for an id outside the classes.
#'
#' @param x A tensor, or a numeric or logical value. For `op_one_hot()`, ids.
#' @param indices A tensor of integers, or whole numbers.
#' @param axis A whole number: the axis to index, from 1 or back from -1.
#' @param num_classes A whole number.
#' @param dtype A dtype from [tf], or its name.
#' @returns A tensor.
#' @examples
#' graph <- new_graph()
#' fetches <- with_graph(graph, list(op_gather(c(10, 20, 30), c(2, 0)), op_one_hot(c(2, 0), 3)))
#' new_session(graph)$run(fetches)
#' @export
op_gather <- function(x, indices, axis = 1) {
  x <- as_tensor(x, beside = indices)
  indices <- as_tensor(indices, if (is.numeric(indices)) "int32", beside = x)
  build_op("Gather", list(x, indices), axis = as_axes(axis, rank_of(x), single = TRUE))
}

#' @rdname op_gather
#' @export
op_one_hot <- function(x, num_classes, dtype = tf$float32) {
  check_size(num_classes)
  ids <- as_tensor(x, if (is.numeric(x)) "int32")
  build_op("OneHot", list(ids), depth = as.integer(num_classes), dtype = as_dtype_name(dtype))
}
