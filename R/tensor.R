is_tensor <- function(x) inherits(x, "tenterhook_tensor")

check_tensor <- function(x, allow_null = FALSE, arg = caller_arg(x)) {
  check_that(x, is_tensor(x), "a tensor", arg, allow_null)
}

check_tensor_or_name <- function(x, arg = caller_arg(x)) {
  check_that(x, is_tensor(x) || is_string(x), "a tensor or the name of one", arg)
}

as_tensor_list <- function(x, arg = caller_arg(x)) {
  tensors <- if (is_tensor(x)) list(x) else x
  is_valid <- is.list(tensors) && all(vapply(tensors, is_tensor, logical(1)))
  check_that(x, is_valid, "a tensor or a list of tensors", arg)
  unclass(tensors)
}

is_plain_numbers <- function(x) (is.numeric(x) || is.logical(x)) && !inherits(x, "integer64")

check_plain_numbers <- function(x, arg = caller_arg(x)) {
  check_that(x, is_plain_numbers(x), "a numeric or logical vector or array", arg)
}

abort_no_value <- function(x) {
  abort_argument("{.code {tensor_name(x)}} is an operation and has no value.")
}

dtype_of <- function(x) .Call(cpp_tensor_dtype, x) %||% abort_no_value(x)

tensor_sizes <- function(x) .Call(cpp_tensor_shape, x) %||% abort_no_value(x)

rank_of <- function(x) length(tensor_sizes(x))

default_dtype <- function(value) {
  switch(typeof(value), logical = "bool", integer = "int32", "float32")
}

# caller_arg() would deparse a call, which takes longer than most eager ops.
tensor_label <- function(code) if (is.symbol(code)) as.character(code) else "x"

# A tensor from a tensor, a model's features, a schedule, or an R value,
# which becomes a constant in the graph
# of `beside` or else the current one.
as_tensor <- function(x, dtype = NULL, beside = NULL, arg = tensor_label(substitute(x))) {
  check_given(x, arg)
  if (is_tensor(x)) return(as_operand(x, dtype))
  if (is_features(x)) return(as_operand(features_matrix(x), dtype))
  if (is_schedule(x)) return(as_operand(.Call(cpp_scheduled_rate, current_graph(), x), dtype))
  check_that(x, is_plain_numbers(x), "a tensor, or a numeric or logical value", arg)
  graph <- if (is_tensor(beside)) .Call(cpp_tensor_graph, as_tensor(beside)) else value_graph()
  note_constant(.Call(cpp_constant, graph, x, dtype %||% default_dtype(x)))
}

as_operand <- function(x, dtype) {
  if (!is.null(the$import_eager) && is_eager(x)) x <- the$import_eager(x)
  x <- .Call(cpp_as_operand, x, the$graph$.handle)
  if (is.null(dtype)) x else cast_to(x, dtype)
}

# The handle of the graph for an op on R's values alone. Once a run has started,
# its graph is final, so its hooks compute such ops at once.
value_graph <- function() if (has_run_started()) eager_graph() else current_graph()

has_run_started <- function() {
  graph <- the$graph
  !is.null(graph) && identical(graph, the$hooked_graph) && .Call(cpp_graph_is_final, graph$.handle)
}

# A hook would otherwise get new eager weights in place of the model's.
check_can_make_weights <- function() {
  if (!has_run_started()) return(invisible())
  abort_argument(c(
    "The graph is final and can't be changed.",
    i = "A hook can add to it only in {.code begin}, and a callback in {.code setup_graph}."
  ))
}

cast_to <- function(x, dtype) {
  if (dtype_of(x) == dtype) x else build_op("Cast", list(x), dtype = dtype)
}

# The dtypes of numbers that are at least as high as each.
dtypes_from <- list(
  bool = c("bool", "int32", "int64", "float32", "float64"),
  int32 = c("int32", "int64", "float32", "float64"), float32 = c("float32", "float64")
)

# Brings operands to one dtype that is at least `lowest`, in the order bool, int32, int64, float32,
# float64. R's own numbers follow the tensors beside them wherever they fit.
promote <- function(operands, lowest = "bool", labels = names(operands)) {
  # Most operands need no cast, and one call then does all that follows.
  if (is.null(the$import_eager)) {
    notes_no_constants <- length(conversions$open) == 0
    ready <- .Call(
      cpp_as_ready_operands, operands, dtypes_from[[lowest]], the$graph$.handle, notes_no_constants
    )
    if (!is.null(ready)) return(ready)
  }
  operands <- lapply(operands, function(x) {
    if (is_features(x) || is_schedule(x)) as_tensor(x) else x
  })
  tensors <- Filter(is_tensor, operands)
  dtypes <- vapply(operands, function(x) {
    if (is_tensor(x)) return(dtype_of(x))
    fits_int32 <- is.double(x) && length(tensors) > 0 && are_whole(x) && all(abs(x) < 2^31)
    if (fits_int32) "int32" else default_dtype(x)
  }, character(1))
  if ("string" %in% dtypes) abort_argument("A tensor of strings can't be used as numbers.")
  dtype <- dtype_names[[max(match(c(lowest, dtypes), dtype_names))]]
  beside <- if (length(tensors) > 0) tensors[[1]]
  labels <- labels %||% rep("x", length(operands))
  Map(function(x, arg) as_tensor(x, dtype, beside, arg), operands, labels, USE.NAMES = FALSE)
}

as_float_tensor <- function(x, arg = tensor_label(substitute(x))) {
  promote(list(x), "float32", arg)[[1]]
}

# Ids and lengths. A model function gets R's doubles as floats, so those are taken too.
as_integer_tensor <- function(x, beside = NULL, arg = tensor_label(substitute(x))) {
  force(arg)
  check_given(x, arg)
  if (is.numeric(x)) check_that(x, are_whole(x) && all(abs(x) < 2^31), "whole numbers", arg)
  x <- as_tensor(x, if (is.numeric(x)) "int32", beside, arg)
  check_that(x, dtype_of(x) != "string", "whole numbers", arg)
  cast_to(x, "int32")
}

# Whole-number settings must be given as integers.
build_op <- function(.op, .inputs, ...) {
  .Call(cpp_op, if (length(.inputs) == 0) current_graph(), .op, .inputs, list(...))
}

named <- function(x, name) {
  check_string(name, allow_null = TRUE)
  if (!is.null(name)) {
    .Call(cpp_graph_alias, x, .Call(cpp_graph_reserve_name, .Call(cpp_tensor_graph, x), name))
  }
  x
}

as_shape <- function(shape, allow_unknown = FALSE, arg = caller_arg(shape)) {
  force(arg)
  check_given(shape, arg)
  if (is.list(shape)) shape <- unlist(lapply(shape, function(dim) dim %||% NA))
  check_that(shape, is.null(shape) || is.atomic(shape), "a vector of dimensions", arg)
  is_unknown <- allow_unknown & (is.na(shape) | shape %in% -1)
  known <- if (all(is_unknown)) numeric() else shape[!is_unknown]
  check_that(
    shape, are_whole(known) && all(known >= 0 & known <= .Machine$integer.max),
    paste0("a vector of dimensions", if (allow_unknown) ", with `NA` for an unknown one"), arg
  )
  as.integer(replace(shape, is_unknown, -1))
}

# From R's axes, which count from 1 or back from -1, to the engine's, which count from 0.
as_axes <- function(axis, rank, single = FALSE, arg = caller_arg(axis)) {
  is_valid <- are_whole(axis) && all(axis != 0 & abs(axis) <= rank) &&
    (!single || length(axis) == 1)
  what <- paste(if (single) "an axis" else "axes", "of a tensor with", rank, "dimension(s)")
  check_that(axis, is_valid, paste0(what, ", counted from 1 or back from -1"), arg)
  as.integer(ifelse(axis > 0, axis - 1, rank + axis))
}

#' @export
format.tenterhook_tensor <- function(x, ...) {
  info <- .Call(cpp_tensor_info, x)
  if (is.null(info$dtype)) return(paste0("<operation ", info$name, ">"))
  paste0("<tensor ", info$name, ": ", info$dtype, " ", format_shape(info$shape), ">")
}

#' @export
print.tenterhook_tensor <- function(x, ...) {
  cat(format(x), "\n", sep = "")
  if (is_eager(x) && !is.null(.Call(cpp_tensor_info, x)$dtype)) print(eager_value(x), ...)
  invisible(x)
}
