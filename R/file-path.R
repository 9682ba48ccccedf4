as_path <- function(x, arg = caller_arg(x)) {
  check_that(x, is_string(x), "a path, as one string", arg)
  path <- path.expand(as.vector(x))
  # The engine knows one separator.
  if (.Platform$OS.type == "windows") chartr("\\", "/", path) else path
}

as_directory <- function(x, arg = caller_arg(x)) {
  path <- as_path(x, arg)
  if (!dir.exists(path)) abort_as("not_found", "There is no directory {.path {path}}.")
  path
}

# Fixed now, so that a later setwd() can't move it, and resolved, so that two paths can be compared.
as_absolute_path <- function(x, arg = caller_arg(x)) {
  path <- as_path(x, arg)
  if (file.exists(path) || dirname(path) == path) {
    return(normalizePath(path, winslash = "/", mustWork = FALSE))
  }
  parent <- as_absolute_path(dirname(path))
  switch(basename(path),
    . = parent,
    .. = dirname(parent),
    file.path(sub("/$", "", parent), basename(path))
  )
}

check_file_name <- function(x, allow_null = FALSE, arg = caller_arg(x)) {
  check_that(x, is_string(x) && !grepl("[/\\\\]", x), "a name with no slash", arg, allow_null)
}
