# Checks the values of encoded columns, and gathers the surprises among them: values that the model
# can take, but not as what they are.

largest_float32 <- 3.4028234e38

# Returns the largest value that a numeric feature column can pass on as a float32.
largest_value <- function(column) {
  if (column$dtype != "float64") return(largest_float32)
  is_passed_on <- column$kind == "numeric" && is.null(column$normalizer_fn)
  reach <- if (is_passed_on) largest_float32 * min(column$scale %||% 1) else Inf
  min(reach + max(abs(column$center %||% 0)), .Machine$double.xmax)
}

# Stops at a missing value where there must be none. In prediction, it gives those rows a harmless
# value instead. Returns the `columns`, the numbers of the `incomplete` rows by column, and the
# `surprises`.
check_columns <- function(columns, mode) {
  incomplete <- surprises <- list()
  for (i in seq_along(columns)) {
    column <- columns[[i]]
    view <- column$view
    for (dtype in view$declared_dtypes) check_whole(column, dtype)
    absent <- if (view$must_be_complete || !is.null(view$declared_dtypes)) absent_values(column)
    surprise <- if (!is.null(column$listed)) {
      unknown_words(column)
    } else if (!view$must_be_complete) {
      values_taken_as_missing(column, absent)
    }
    if (!is.null(surprise)) surprises[[length(surprises) + 1]] <- surprise
    if (length(absent) == 0 || !view$must_be_complete) next
    rows <- sort(unique(rows_at(column$values, absent)))
    if (mode != "infer") abort_incomplete(column, rows)
    incomplete[[column$name]] <- rows
    columns[[i]]$values[absent] <- 0L
  }
  list(columns = columns, incomplete = incomplete, surprises = surprises)
}

# Returns the positions of the values that are missing or infinite, and refuses any that overflows.
absent_values <- function(column) {
  if (column$dtype == "string" || is.raw(column$values)) return(NULL)
  own <- if (column$dtype == "float32") largest_float32 else .Machine$double.xmax
  largest <- min(own, column$view$largest)
  positions <- .Call(cpp_positions_outside, column$values, -largest, largest)
  too_large <- positions[is.finite(column$values[positions])]
  if (length(too_large) == 0) return(positions)
  abort_data(c(
    "Column {.var {column$name}} has {format(column$values[[too_large[[1]]]])} in
     {name_row(rows_at(column$values, too_large[[1]]))}, which is too large for float32.",
    i = "Rescale the column, or make that value `NA`."
  ))
}

abort_incomplete <- function(column, rows) {
  what <- if (is.null(column$levels)) "missing or infinite" else "missing or unseen"
  # Of a stream, only a few rows are at hand.
  how_many <- if (is.null(the$name_row)) " in {length(rows)} row{?s}, first" else ", first"
  abort_data(c(
    paste0(
      "Column {.var {column$name}} has ", what, " values", how_many, " in {name_row(rows[[1]])}."
    ),
    i = if (isTRUE(column$view$can_have_default) && isTRUE(column$is_plain)) {
      "Drop those rows, or give {.fn column_numeric} a {.arg default_value}."
    } else {
      "Drop those rows."
    }
  ))
}

check_whole <- function(column, dtype) {
  if (dtype %in% float_dtypes) return(invisible())
  row <- if (is.double(column$values) && !inherits(column$values, "integer64")) {
    .Call(cpp_first_row_outside, unclass(column$values), -Inf, Inf, TRUE)
  }
  if (isTRUE(row > 0)) {
    row <- rows_at(column$values, row)
    abort_data("Column {.var {column$name}} is declared {dtype}, but {name_row(row)} is not whole.")
  }
}

new_surprise <- function(column, kind, count, example) {
  if (count > 0) list(name = column$name, kind = kind, count = count, example = example)
}

values_taken_as_missing <- function(column, absent = NULL) {
  values <- column$values
  odd <- if (length(absent) > 0) absent[is.infinite(values[absent])]
  limits <- lapply(column$view$limits, rep, each = NROW(values))
  if (length(limits) > 0) odd <- which(values <= limits$lowest | values >= limits$highest)
  new_surprise(column, "missing", length(odd), as_numbers(values[odd[1]], column$name))
}

unknown_words <- function(column) {
  words <- column$dictionary
  is_unknown <- is.na(.Call(cpp_match_words, words, column$listed)) & nzchar(words)
  if (!any(is_unknown)) return(NULL)
  counts <- tabulate(column$values + 1L, length(words)) * is_unknown
  new_surprise(column, "unknown", sum(counts), words[[which.max(counts)]])
}

add_surprises <- function(earlier, later) {
  for (surprise in later) {
    id <- paste(surprise$kind, surprise$name)
    count <- sum(earlier[[id]]$count, surprise$count)
    earlier[[id]] <- replace(earlier[[id]] %||% surprise, "count", count)
  }
  earlier
}

warn_of_surprises <- function(surprises) {
  if (length(surprises) == 0) return(invisible())
  lines <- vapply(utils::head(unname(surprises), 5), function(x) {
    cli::format_inline(
      "Column {.var {x$name}} has {format_count(x$count)} {cli::qty(x$count)}value{?s} ",
      switch(x$kind,
        unknown = "that the model does not know, such as {.val {x$example}}.",
        missing = "that the model takes as missing, such as {.val {x$example}}."
      )
    )
  }, "")
  more <- length(surprises) - length(lines)
  is_unknown <- any(vapply(surprises, function(x) x$kind == "unknown", NA))
  warn_of_values(c(
    lines, i = if (more > 0) paste(format_count(more), "more columns have such values too."),
    i = if (is_unknown) "An unknown value counts as no category at all."
  ))
}

warn_of_values <- function(message) {
  rlang::warn(message, class = c("tenterhook_unknown_values", "tenterhook_warning"))
}

# float32 keeps seven digits, which may all go to what a response's values have in common.
warn_of_coarse_labels <- function(column) {
  if (!identical(column$dtype, "float32") || !is.double(column$values)) return(invisible())
  ends <- suppressWarnings(range(column$values, finite = TRUE))
  step <- max(2^-23 * max(abs(ends)), 2^-149)
  if (!isTRUE(diff(ends) > 0 && diff(ends) < 500 * step)) return(invisible())
  warn_user(c(
    cli::format_inline(
      "The response {.var {column$name}} spans {signif(diff(ends), 3)}, but float32 holds its ",
      "values only to about {signif(step, 2)}."
    ),
    i = "Subtract its mean and rescale it, or use `fit()`, which does that."
  ))
}
