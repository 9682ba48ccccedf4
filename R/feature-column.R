#' Feature columns
#'
#' A feature column says how a model sees part of its input. `feature_columns()` gathers columns
#' into one flat list, keeping the last of any with the same name. See `vignette("columns")`.
#'
#' | The data is | Use |
#' |---|---|
#' | Numbers | [column_numeric()], [column_bucketized()], [column_numeric_embedding()] |
#' | Categories | [A vocabulary, a hash or the ids themselves][categorical-columns] |
#' | Categories that act together | [column_crossed()] |
#' | Categories, for a network | Those, in [column_indicator()] or [column_embedding()] |
#'
#' @param ... Feature columns, gathered or not by `list()` or `c()`, or formulas such as
#'   `c(a, b) ~ column_numeric()`, whose left side becomes the first argument.
#' @param names A data frame or a character vector of column names, so that the constructors in
#'   `...` can [select][set_columns] from them; or `NULL`.
#' @returns A list of feature columns.
#' @examples
#' feature_columns(
#'   column_numeric(starts_with("Petal")),
#'   column_indicator(column_categorical_with_vocabulary_list(Species)),
#'   names = iris
#' )
#' @export
feature_columns <- function(..., names = NULL) {
  if (!is.null(names)) local_columns(names, "names")
  as_feature_columns(rlang::list2(...), "...")
}

# A column is plain data. It has any column that it wraps as `column`, or several as `keys`.
# `n_fields` counts the fields after it, for rejoin_columns().
new_feature_column <- function(.kind, name, ...) {
  fields <- list(name = name, kind = .kind, ...)
  structure(c(n_fields = length(fields), fields), class = "tenterhook_feature_column")
}

# One column for one key, and a list for several.
for_each_key <- function(keys, .kind, ...) {
  template <- new_feature_column(.kind, "", key = "", ...)
  columns <- lapply(keys, function(key) `[<-`(template, c("name", "key"), key))
  if (length(columns) == 1) columns[[1]] else columns
}

categorical_kinds <- c("vocabulary", "hash", "identity", "bucketized", "crossed", "weighted")

# Applies `wrap` to a column of one of `kinds`, or to each in a list.
wrap_columns <- function(x, kinds, what, wrap, arg = caller_arg(x)) {
  check_given(x, arg)
  is_one <- inherits(x, "tenterhook_feature_column")
  columns <- if (is_one) list(x) else rejoin_columns(x)
  fits <- function(column) inherits(column, "tenterhook_feature_column") && column$kind %in% kinds
  if (!is.list(columns) || length(columns) == 0 || !all(vapply(columns, fits, NA))) {
    abort_argument("{.arg {arg}} must be {what}, not {if (is_one) format(x) else describe(x)}.")
  }
  if (is_one) wrap(x) else lapply(unname(unclass(columns)), wrap)
}

# The columns that read the input themselves, of all those in `columns` and inside them.
leaf_columns <- function(columns) {
  kinds <- vapply(columns, .subset2, "", "kind")
  if (all(kinds %in% c("numeric", "vocabulary"))) return(unname(as.list(unclass(columns))))
  leaves <- lapply(columns, function(column) {
    inner <- if (is.null(column[["column"]])) column[["keys"]] else list(column[["column"]])
    c(if (length(inner) > 0) leaf_columns(inner), if (!is.null(column[["key"]])) list(column))
  })
  as.list(unlist(leaves, recursive = FALSE, use.names = FALSE))
}

numeric_leaves <- function(columns) {
  leaves <- leaf_columns(columns)
  leaves[are_numeric(leaves)]
}

categorical_leaves <- function(columns) {
  leaves <- leaf_columns(columns)
  leaves[!are_numeric(leaves)]
}

are_numeric <- function(leaves) vapply(leaves, .subset2, "", "kind") %in% c("numeric", "missing")

column_keys_of <- function(leaves) vapply(leaves, .subset2, "", "key")

as_feature_columns <- function(x, arg = caller_arg(x)) {
  columns <- flatten_columns(x, arg)
  if (length(columns) == 0) abort_argument("{.arg {arg}} must hold at least one feature column.")
  names <- vapply(columns, function(column) column$name, character(1))
  structure(columns[!duplicated(names, fromLast = TRUE)], class = "tenterhook_feature_columns")
}

flatten_columns <- function(x, arg) {
  if (is_formula(x, lhs = TRUE) && is.call(x[[3]])) {
    call <- as.call(append(as.list(x[[3]]), x[[2]], after = 1))
    x <- eval(call, environment(x))
  }
  if (inherits(x, "tenterhook_feature_column")) return(list(x))
  check_that(x, is.null(x) || (is.list(x) && !is.data.frame(x)), "feature columns", arg)
  unlist(lapply(unname(rejoin_columns(x)), flatten_columns, arg), recursive = FALSE)
}

check_dense_columns <- function(columns) {
  for (column in columns) {
    if (!column$kind %in% setdiff(categorical_kinds, "bucketized")) next
    abort_argument(c(
      "A network can't take the categorical column {.var {column$name}} as it is.",
      i = "Wrap it in {.fn column_indicator} or {.fn column_embedding}."
    ))
  }
}

#' @export
format.tenterhook_feature_column <- function(x, ...) {
  count <- function(number, what) if (isTRUE(number > 0)) paste(format_count(number), what)
  details <- c(
    if (!is.null(x[["shape"]])) paste("shape", format_shape(x$shape)),
    if (x$kind == "vocabulary") count(length(x$vocabulary), "values") %||% "values to be learned",
    count(x[["num_buckets"]], "ids"), count(x[["hash_buckets"]], "hash buckets"),
    if (length(x[["boundaries"]]) > 0 && is.null(x[["is_standardized"]])) {
      paste("cut at", format_setting(unique(unlist(x$boundaries))))
    },
    count(x[["dimension"]], "dimensions"), x[["combiner"]],
    if (!is.null(x[["default_value"]])) paste("default", format_setting(x$default_value)),
    if (!is.null(x[["normalizer_fn"]] %||% x[["center"]])) "normalized"
  )
  paste0("<", x$kind, " column ", x$name, if (length(details) > 0) ": ", toString(details), ">")
}

#' @export
print.tenterhook_feature_column <- function(x, ...) {
  cat(format(x), sep = "\n")
  invisible(x)
}

#' @export
print.tenterhook_feature_columns <- function(x, ...) {
  shown <- utils::head(unclass(x), 20)
  cat(vapply(shown, format, character(1)), sep = "\n")
  if (length(x) > length(shown)) cat("... and", length(x) - length(shown), "more\n")
  invisible(x)
}
