# Scripts gather feature columns with c(), as TensorFlow's columns are opaque to it.

#' @export
c.tenterhook_feature_column <- function(...) {
  is_single <- function(x) inherits(x, c("tenterhook_feature_column", "formula"))
  unlist(lapply(list(...), function(x) if (is_single(x)) list(x) else as.list(x)), FALSE)
}

# After a string or a list, c() calls no method and splices in each column's fields, with any
# argument name in front of theirs. This makes columns of them again.
rejoin_columns <- function(x) {
  if (!is_bare_list(x)) return(x)
  for (start in rev(grep("(^|[.])n_fields$", names(x)))) {
    if (!is.integer(x[[start]])) next
    fields <- start + seq_len(x[[start]])
    column <- x[c(start, fields)]
    names(column) <- sub(".*[.]", "", names(column))
    x[[start]] <- structure(column, class = "tenterhook_feature_column")
    x <- x[-fields]
  }
  x
}
