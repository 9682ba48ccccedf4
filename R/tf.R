dtype_names <- c("bool", "int32", "int64", "float32", "float64", "string")

new_dtype <- function(name) structure(list(name = name), class = "tenterhook_dtype")

#' TensorFlow's names
#'
#' A small table of the names that estimator scripts take from TensorFlow. It
#' holds the dtypes: `tf$float32`, `tf$float64` (also `tf$double`), `tf$int32`,
#' `tf$int64`, `tf$bool` and `tf$string`. Wherever a dtype is wanted, its name
#' as a string works too. Any other name is an error.
#'
#' @format A list, read with `$`.
#' @examples
#' tf$float32
#' @export
tf <- structure(
  lapply(c(stats::setNames(nm = dtype_names), double = "float64"), new_dtype),
  class = "tenterhook_table",
  label = "tf"
)

#' @export
`$.tenterhook_table` <- function(x, name) {
  if (!name %in% names(x)) {
    abort_as("not_found", c(
      "{.code {attr(x, 'label')}${name}} does not exist in tenterhook.",
      i = "The names are {.code {names(x)}}."
    ))
  }
  .subset2(x, name)
}

#' @export
print.tenterhook_table <- function(x, ...) {
  cat(strwrap(paste0("Available ", attr(x, "title") %||% "names", ": ", toString(names(x)))),
      sep = "\n")
  invisible(x)
}

#' @export
print.tenterhook_dtype <- function(x, ...) {
  print_summary(paste("dtype", x$name))
  invisible(x)
}

as_dtype_name <- function(x, allowed = setdiff(dtype_names, "string"),
                          arg = rlang::caller_arg(x)) {
  name <- if (inherits(x, "tenterhook_dtype")) x$name else x
  check_choice(name, allowed, arg = arg)
  name
}

float_dtypes <- c("float32", "float64")
