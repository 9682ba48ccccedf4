# A named list of atomic vectors as entries of a checkpoint, and back. Nothing is serialized: each
# vector becomes plain tensors of its values, of where it is NA, and of its names and dimensions.

flatten_vectors <- function(vectors, what) {
  is_plain <- function(x) {
    typeof(x) %in% c("logical", "integer", "double", "character") && !is.object(x)
  }
  if (!is.list(vectors) || !is_named(vectors) || !all(vapply(vectors, is_plain, NA))) {
    abort_argument("{what} must be a named list of logical, numeric or character vectors.")
  }
  parts <- lapply(seq_along(vectors), function(i) {
    x <- vectors[[i]]
    missing <- if (!is.double(x) && anyNA(x)) which(is.na(x))
    values <- replace(as.vector(x), missing, vector(typeof(x), 1))
    entries <- drop_null(list(values = values, missing = missing, names = names(x), dim = dim(x)))
    stats::setNames(entries, paste0(i, "/", names(entries)))
  })
  c(list(names = names2(vectors)), unlist(parts, recursive = FALSE))
}

restore_vectors <- function(entries) {
  names <- entries[["names"]]
  vectors <- lapply(seq_along(names), function(i) {
    part <- function(name) entries[[paste0(i, "/", name)]]
    x <- replace(part("values"), part("missing"), NA)
    dim(x) <- part("dim")
    if (!is.null(part("names"))) names(x) <- part("names")
    x
  })
  stats::setNames(vectors, names)
}
