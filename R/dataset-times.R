# Dates and times in the cells of a CSV file. The engine passes such cells on as text.

time_types <- c(Date = "a date such as 2024-01-31", POSIXct = "a time such as 2024-01-31 17:30:00")

# Returns the seconds since 1970, or NA where the text is not a date or a time in ISO 8601's form.
parse_times <- function(text) {
  # The pattern is needed because strptime() ignores whatever follows its format. Its `%z` fails on
  # some days in R 4.2, so the offset is taken out first.
  pattern <- paste0(
    "^(?!0000)(\\d{4}(?:[-/]\\d\\d){2})(?:[T ](\\d\\d:\\d\\d)(?::((?:[0-5]?\\d|60)(?:[.,]\\d*)?))?",
    "(?:Z| UTC|([+-])(0\\d|1[0-4])(?::?([0-5]\\d))?)?)?$"
  )
  text[!grepl(pattern, text, perl = TRUE)] <- NA
  part <- function(template) chartr("/,", "-.", sub(pattern, template, text, perl = TRUE))
  minute <- as.POSIXct(part("\\1 \\2 00:00"), "UTC", format = "%Y-%m-%d %H:%M")
  offset <- 3600 * as.double(part("0\\5")) + 60 * as.double(part("0\\6"))
  as.double(minute) + as.double(part("0\\3")) - ifelse(part("\\4") == "-", -offset, offset)
}

# Returns the type of a column whose first `cells` look like dates. A few others are mistakes, which
# reading will report.
time_type_of <- function(cells) {
  is_time <- !is.na(parse_times(cells))
  mistakes <- sum(!is_time & !is.na(cells))
  if (mistakes > min(sum(is_time), max(1, sum(!is.na(cells)) / 10))) return("character")
  if (any(nchar(cells[is_time]) > 10)) "POSIXct" else "Date"
}

# `name_place(row)` says where a cell is, for messages.
time_column <- function(field, cells, name_place) {
  words <- unique(cells)
  seconds <- parse_times(words)
  if (field$type == "Date") seconds[which(nchar(words) > 10)] <- NA
  bad <- words[is.na(seconds) & !is.na(words)]
  if (length(bad) > 0) {
    abort_data(c(
      "Column {.var {field$name}} has {.val {toString(bad[[1]], width = 40)}} in
       {name_place(match(bad[[1]], cells))}, which is not {time_types[[field$type]]}.",
      i = "Mend it, list it in {.arg na}, or give the column another type in {.arg col_types}."
    ))
  }
  seconds <- seconds[match(cells, words)]
  if (field$type == "Date") .Date(seconds / 86400) else .POSIXct(seconds, "UTC")
}
