#' Read and write files of named arrays
#'
#' safetensors is how PyTorch's models are usually shared, and `.npz` is what NumPy's `savez()` and
#' `savez_compressed()` write. With [get_weights()] and [set_weights()], they take weights out of a
#' model and into one.
#'
#' `x[i, j]` in R is `x[i - 1, j - 1]` in Python. Floats of 16 to 64 bits, bfloat16 included, are
#' read as doubles. So are integers that may not fit R's, which are then exact up to 2^53. Nothing
#' in a file is evaluated, so pickles are refused.
#'
#' A damaged file, or one whose arrays would not fit in memory, is an error. Only `.npz` has
#' checksums, so safetensors can't show damage to the numbers themselves. `write_npz()` does not
#' compress, and writes up to 4 GB.
#'
#' @param path A string.
#' @param x A list of numeric or logical arrays or eager tensors, each with its own name. A vector
#'   of one element is written as a scalar, unless it has a `dim`.
#' @param dtype `"float32"` or `"float64"`, for R's doubles. Tensors keep their own.
#' @param metadata A named character vector, or `NULL`.
#' @returns The readers return a named list of arrays, with any metadata as its attribute
#'   `metadata`. The writers return `path`, invisibly.
#' @seealso [write_npy()] for one array.
#' @examples
#' path <- tempfile(fileext = ".safetensors")
#' write_safetensors(list(kernel = diag(2), steps = 1:3), path, metadata = c(source = "example"))
#' read_safetensors(path)
#' read_npz(write_npz(list(kernel = diag(2)), tempfile(fileext = ".npz")))
#' @export
read_safetensors <- function(path) read_arrays(path, is_npz = FALSE)

#' @rdname read_safetensors
#' @export
write_safetensors <- function(x, path, dtype = "float64", metadata = attr(x, "metadata")) {
  check_named_list(x)
  if ("__metadata__" %in% names(x)) abort_argument("An array can't be called {.val __metadata__}.")
  is_valid <- is.character(metadata) && !anyNA(metadata) && is_named2(metadata) &&
    !anyDuplicated(names(metadata))
  check_that(metadata, is_valid, "strings with distinct names", "metadata", allow_null = TRUE)
  write_arrays(x, path, dtype, metadata, is_npz = FALSE)
}

#' @rdname read_safetensors
#' @export
read_npz <- function(path) read_arrays(path, is_npz = TRUE)

#' @rdname read_safetensors
#' @export
write_npz <- function(x, path, dtype = "float64") write_arrays(x, path, dtype, NULL, is_npz = TRUE)

read_arrays <- function(path, is_npz) {
  found <- .Call(cpp_read_arrays, as_path(path), is_npz)
  structure(Map(keep_one_dimension, found$values, found$ranks), metadata = unlist(found$metadata))
}

write_arrays <- function(x, path, dtype, metadata, is_npz) {
  check_named_list(x)
  dtype <- as_dtype_name(dtype, float_dtypes)
  arrays <- Map(as_stored_array, x, paste0("x$", names(x), recycle0 = TRUE))
  dtypes <- vapply(x, function(each) {
    if (is_tensor(each)) dtype_of(each) else if (is.double(each)) dtype else default_dtype(each)
  }, "")
  for (name in names(x)[dtypes == "float32"]) {
    if (!any(is.finite(arrays[[name]]) & abs(arrays[[name]]) > 3.4028235e38)) next
    abort_data("{.var {name}} has values that are too large for float32.")
  }
  .Call(cpp_write_arrays, arrays, dtypes, metadata %||% character(), as_path(path), is_npz)
  invisible(path)
}

as_stored_array <- function(x, arg) {
  if (is_tensor(x)) x <- keep_one_dimension(eager_value(x), rank_of(x))
  check_plain_numbers(x, arg)
  if (!is.double(x) && anyNA(x)) {
    abort_data("{.arg {arg}} has an `NA`, which only floating-point numbers can hold.")
  }
  x
}
