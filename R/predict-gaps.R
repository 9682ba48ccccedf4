# Rows that lack a value that the model needs, and so predict `NA`.

# Gathers the numbers of the `incomplete` rows, by column, while a run reads its input.
new_gaps <- function(incomplete = NULL) list2env(list(incomplete = as.list(incomplete), rows = 0))

# `incomplete` counts within the next `rows` rows.
add_gaps <- function(gaps, incomplete, rows) {
  for (name in names(incomplete)) {
    gaps$incomplete[[name]] <- c(gaps$incomplete[[name]], gaps$rows + incomplete[[name]])
  }
  gaps$rows <- gaps$rows + rows
}

# Removes and returns those up to the row `last`.
take_incomplete <- function(gaps, last) {
  taken <- lapply(gaps$incomplete, function(rows) rows[rows <= last])
  gaps$incomplete <- lapply(gaps$incomplete, function(rows) rows[rows > last])
  taken[lengths(taken) > 0]
}

blank_incomplete <- function(arrays, incomplete) {
  if (length(unlist(incomplete)) > 0) warn_of_incomplete(incomplete)
  blank_rows(arrays, unlist(incomplete))
}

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
