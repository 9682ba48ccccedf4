# What `$` gives of a tensor, as it does in TensorFlow.

tensor_members <- c("name", "shape", "dtype", "get_shape")

#' @export
`$.tenterhook_tensor` <- function(x, name) {
  if (has_part(x, name)) return(part_of(x, name))
  switch(name,
    name = tensor_name(x),
    shape = shape_of_tensor(x),
    get_shape = function() shape_of_tensor(x),
    dtype = new_dtype(dtype_of(x)),
    if (is.null(attr(x, "parts"))) {
      abort_unsupported(paste0("$", name))
    } else {
      abort_no_column(name, names(attr(x, "parts")), "The labels have", "response")
    }
  )
}

# Returns a list with NULL for each unknown dimension. It remembers its tensor, so that it can serve
# as the shape of another.
shape_of_tensor <- function(x) {
  sizes <- lapply(dim(x), function(size) if (!is.na(size)) size)
  structure(sizes, tensor = x, class = "tenterhook_tensor_shape")
}

sizes_of_shape <- function(shape) {
  x <- attr(shape, "tensor")
  if (identical(shape, shape_of_tensor(x))) op_shape(x) else shape$as_list()
}

#' @export
`$.tenterhook_tensor_shape` <- function(x, name) {
  switch(name,
    as_list = function() `attributes<-`(x, NULL),
    ndims = ,
    rank = length(x),
    abort_no_member("shape", name, c("as_list", "ndims", "rank"))
  )
}

#' @export
print.tenterhook_tensor_shape <- function(x, ...) {
  print_summary(paste("shape", format_shape(vapply(x$as_list(), `%||%`, 0L, NA_integer_))))
  invisible(x)
}

# Names a list of variables after them.
with_variable_names <- function(tensors) {
  if (length(tensors) == 0) tensors else stats::setNames(tensors, vapply(tensors, tensor_name, ""))
}

collection_of <- function(graph, key) {
  tensors <- .Call(cpp_graph_collection, graph, key)
  has_variables <- key %in% c("variables", "trainable_variables", "local_variables")
  if (has_variables) with_variable_names(tensors) else tensors
}
