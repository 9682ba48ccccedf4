tf_shape_members <- function() {
  list(
    cast = tf_cast, concat = tf_concat, expand_dims = tf_expand_dims, gather = tf_gather,
    identity = function(input, name = NULL) op_identity(tf_tensor(input), name),
    one_hot = tf_one_hot, reshape = tf_reshape, shape = tf_shape, size = tf_size, slice = tf_slice,
    pad = tf_pad, split = tf_split, squeeze = tf_squeeze, stack = tf_stack,
    stop_gradient = function(input, name = NULL) named(op_stop_gradient(tf_tensor(input)), name),
    tile = tf_tile,
    to_double = function(x, name = NULL) tf_cast(x, "float64", name),
    to_float = function(x, name = NULL) tf_cast(x, "float32", name),
    to_int32 = function(x, name = NULL) tf_cast(x, "int32", name),
    to_int64 = function(x, name = NULL) tf_cast(x, "int64", name),
    transpose = tf_transpose, unstack = tf_unstack
  )
}

tf_cast <- function(x, dtype, name = NULL) named(op_cast(tf_operand(x), dtype), name)

tf_reshape <- function(tensor, shape, name = NULL) {
  dims <- tf_run_dims(shape, rlang::enquo(shape), spare = 1)
  named(op_reshape(tf_tensor(tensor), dims), name)
}

tf_pad <- function(tensor, paddings, mode = "CONSTANT", name = NULL, constant_values = 0) {
  x <- tf_tensor(tensor)
  widths <- tf_values(paddings)
  what <- paste("a pair of whole numbers for each dimension of", format_shape(dim(x)))
  check_that(
    paddings, are_whole(widths) && identical(dim(widths), c(rank_of(x), 2L)), what, "paddings"
  )
  named(op_pad(x, widths, tf_padding(mode), if (!missing(constant_values)) constant_values), name)
}

tf_tile <- function(input, multiples, name = NULL) {
  x <- tf_tensor(input)
  times <- tf_run_dims(multiples, rlang::enquo(multiples), arg = "multiples")
  what <- paste("one number for each dimension of", format_shape(dim(x)))
  check_that(multiples, length(times) == rank_of(x), what, "multiples")
  if (!is_computed_shape(times)) return(named(op_tile(x, times), name))
  for (axis in which(!vapply(times, identical, NA, 1L))) {
    size <- op_shape(x)[[axis]]
    x <- op_gather(x, count_up(size * times[[axis]], x) %% size, axis)
  }
  named(x, name)
}

tf_transpose <- function(a, perm = NULL, name = NULL) {
  x <- tf_tensor(a)
  named(op_transpose(x, tf_axes(perm, rank_of(x))), name)
}

tf_expand_dims <- function(input, axis = NULL, name = NULL, dim = NULL) {
  x <- tf_tensor(input)
  place <- tf_axes(either(axis, dim), rank_of(x) + 1, single = TRUE, arg = "axis")
  named(op_expand_dims(x, place), name)
}

tf_squeeze <- function(input, axis = NULL, name = NULL, squeeze_dims = NULL) {
  x <- tf_tensor(input)
  axes <- tf_axes(either(axis, squeeze_dims), rank_of(x), arg = "axis")
  named(op_squeeze(x, if (length(axes) > 0) axes), name)
}

tf_concat <- function(values, axis, name = NULL) {
  parts <- tf_tensors(values)
  named(op_concatenate(parts, tf_axes(axis, rank_of(parts[[1]]), single = TRUE)), name)
}

tf_stack <- function(values, axis = 0, name = NULL) {
  parts <- tf_tensors(values)
  named(op_stack(parts, tf_axes(axis, rank_of(parts[[1]]) + 1, single = TRUE)), name)
}

tf_slice <- function(input_, begin, size, name = NULL) {
  x <- tf_tensor(input_)
  starts <- tf_dims(begin)
  sizes <- tf_dims(size, allow_unknown = TRUE)
  what <- paste("one number for each dimension of", format_shape(dim(x)))
  check_that(begin, length(starts) == rank_of(x), what, "begin")
  check_that(size, length(sizes) == rank_of(x), what, "size")
  named(op_slice(x, starts + 1, sizes), name)
}

tf_split <- function(value, num_or_size_splits, axis = 0, num = NULL, name = NULL) {
  x <- tf_tensor(value)
  along <- tf_axes(axis, rank_of(x), single = TRUE)
  extent <- known_extent(x, along)
  sizes <- tf_integers(num_or_size_splits)
  is_count <- length(sizes) == 1 && !is.list(num_or_size_splits)
  if (is_count && sizes >= 1 && sizes <= extent) sizes <- rep(extent %/% sizes, sizes)
  if (!is_count && sum(sizes == -1) == 1) sizes[sizes == -1] <- extent - sum(sizes[sizes != -1])
  check_that(
    num_or_size_splits, all(sizes >= 0) && sum(sizes) == extent,
    paste("a number that divides", extent, "or sizes that add up to it"), "num_or_size_splits"
  )
  check_part_count(num, length(sizes))
  starts <- cumsum(sizes) - sizes + 1
  Map(function(start, size) named(slice_axis(x, along, start, size), name), starts, sizes)
}

tf_unstack <- function(value, num = NULL, axis = 0, name = NULL) {
  x <- tf_tensor(value)
  along <- tf_axes(axis, rank_of(x), single = TRUE)
  extent <- known_extent(x, along)
  check_part_count(num, extent)
  lapply(seq_len(extent), function(i) named(op_squeeze(slice_axis(x, along, i, 1), along), name))
}

known_extent <- function(x, along) {
  extent <- dim(x)[[along]]
  if (is.na(extent)) {
    abort_argument("{.arg axis} must be a known dimension of {format_shape(dim(x))}.")
  }
  extent
}

check_part_count <- function(num, parts) {
  check_that(num, is_default(num, parts), paste("the number of parts,", parts), "num", TRUE)
}

tf_gather <- function(params, indices, validate_indices = NULL, name = NULL, axis = NULL,
                      batch_dims = 0) {
  x <- tf_tensor(params)
  note_no_effect(validate_indices)
  check_unavailable(batch_dims, "gathering within batches", 0)
  along <- tf_axes(axis %||% 0, rank_of(x), single = TRUE, arg = "axis")
  named(op_gather(x, tf_operand(indices), along), name)
}

tf_one_hot <- function(indices, depth, on_value = NULL, off_value = NULL, axis = NULL, dtype = NULL,
                       name = NULL) {
  ids <- tf_operand(indices)
  check_size(depth)
  values <- drop_null(list(on_value = on_value, off_value = off_value))
  for (arg in names(values)) {
    value <- values[[arg]]
    check_that(value, is_plain_numbers(value) && length(value) == 1, "one number or flag", arg)
  }
  dtype <- as_dtype_name(dtype %||% default_dtype(unlist(values)), arg = "dtype")
  hot <- op_one_hot(ids, depth)
  if (length(values) > 0) {
    hot <- op_where(hot, op_cast(on_value %||% 1, dtype), op_cast(off_value %||% 0, dtype))
  }
  rank <- rank_of(hot)
  place <- tf_axes(axis %||% -1, rank, single = TRUE, arg = "axis")
  if (place != rank) hot <- op_transpose(hot, append(seq_len(rank - 1), rank, place - 1))
  named(cast_to(hot, dtype), name)
}

tf_shape <- function(input, name = NULL, out_type = tf$int32) {
  x <- tf_tensor(input)
  dtype <- as_dtype_name(out_type, c("int32", "int64"))
  if (!anyNA(dim(x))) return(constant(array(dim(x)), dtype, name))
  named(op_stack(lapply(seq_len(rank_of(x)), count_elements, x, dtype)), name)
}

tf_size <- function(input, name = NULL, out_type = tf$int32) {
  x <- tf_tensor(input)
  named(count_elements(seq_len(rank_of(x)), x, as_dtype_name(out_type, c("int32", "int64"))), name)
}
