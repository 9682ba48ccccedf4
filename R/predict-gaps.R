# What a run finds amiss in its input: rows that predict `NA`, and values that are a surprise.

# `incomplete` has the numbers of the rows that lack a value, by column.
new_gaps <- function() list2env(list(incomplete = list(), surprises = list(), rows = 0))

# `checked` is what check_columns() gave for the next `rows` rows.
add_gaps <- function(gaps, checked, rows) {
  gaps$surprises <- add_surprises(gaps$surprises, checked$surprises)
  incomplete <- checked$incomplete
  for (name in names(incomplete)) {
    gaps$incomplete[[name]] <- c(gaps$incomplete[[name]], gaps$rows + incomplete[[name]])
  }
  gaps$rows <- gaps$rows + rows
}

report_surprises <- function(gaps) {
  surprises <- gaps$surprises
  gaps$surprises <- list()
  warn_of_surprises(surprises)
}

# Removes and returns the incomplete rows up to the row `last`.
take_incomplete <- function(gaps, last) {
  taken <- lapply(gaps$incomplete, function(rows) rows[rows <= last])
  gaps$incomplete <- lapply(gaps$incomplete, function(rows) rows[rows > last])
  taken[lengths(taken) > 0]
}

# Returns the `arrays` of a result whose rows come after `earlier` others, with `NA` in each row
# that is `incomplete` or in which the model overflowed.
without_gaps <- function(run, result, earlier = 0) {
  arrays <- stats::setNames(result$arrays, names(run$spec$predictions))
  arrays <- lapply(arrays, first_rows, result$rows)
  incomplete <- take_incomplete(run$gaps, earlier + result$rows)
  blank <- unlist(incomplete) - earlier
  overflowed <- setdiff(which(as.logical(arrays[[overflow_key]])), blank)
  if (length(overflowed) > 0) {
    warn_user(cli::format_inline(
      "Predicted `NA` for {length(overflowed)} row{?s}, first row ",
      "{format_count(earlier + overflowed[[1]])}, whose large values make the model overflow."
    ))
  }
  arrays[[overflow_key]] <- NULL
  list(arrays = blank_rows(arrays, c(blank, overflowed)), incomplete = incomplete)
}

overflow_key <- "tenterhook/overflowed"

blank_rows <- function(arrays, rows) {
  if (length(rows) == 0) return(arrays)
  lapply(arrays, function(x) replace(x, seq_len(NROW(x)) %in% rows, NA))
}

warn_of_incomplete <- function(incomplete, is_all = TRUE) {
  cli::cli_warn(class = "tenterhook_warning", c(
    "Predicted `NA` for {length(unique(unlist(incomplete)))} row{?s}, first row
     {format(min(unlist(incomplete)), scientific = FALSE)}, because of missing, infinite or unseen
     values in {.var {names(incomplete)}}.",
    i = if (!is_all) "Later batches do the same without a warning."
  ))
}
