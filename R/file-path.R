as_path <- function(x, arg = rlang::caller_arg(x)) {
  check_that(x, is_string(x), "a path, as one string", arg)
  path.expand(as.vector(x))
}

as_directory <- function(x, arg = rlang::caller_arg(x)) {
  path <- as_path(x, arg)
  if (!dir.exists(path)) abort_as("not_found", "There is no directory {.path {path}}.")
  path
}
