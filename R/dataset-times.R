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

is_time_format <- function(type) grepl("%", type, fixed = TRUE)

# strptime() takes from today's date whatever a format leaves out, so a format must bring back two
# different days.
check_time_format <- function(format, arg) {
  days <- c(11356, 19689)
  seconds <- parse_formatted_times(format(.POSIXct(86400 * days, "UTC"), format), format)
  check_that(
    format, identical(seconds %/% 86400, days), "a format with a year, a month and a day", arg
  )
}

time_type_of_format <- function(format) {
  spellings <- format(.POSIXct(c(0, 15 * 3600 + 245), "UTC"), format)
  if (spellings[[1]] == spellings[[2]]) "Date" else "POSIXct"
}

# Returns the seconds since 1970, or NA where the text is not wholly in the `format`.
parse_formatted_times <- function(text, format) {
  text[nchar(text, "bytes") > 200] <- NA
  # R 4.2 reads an offset only without its colon.
  if (grepl("%z", format, fixed = TRUE)) text <- sub("([+-]\\d\\d):(\\d\\d)$", "\\1\\2", text)
  # The end mark is needed because strptime() ignores whatever follows its format.
  times <- strptime(paste0(text, "\x1f", recycle0 = TRUE), paste0(format, "\x1f"), "UTC")
  # `%Y` would take the 24 of 31/01/24 for a year of the first century.
  replace(as.double(as.POSIXct(times)), which(times$year + 1900 < 100), NA)
}

# Tells the user of the `columns` that seem to hold dates, but were not read as dates.
mention_other_dates <- function(columns) {
  examples <- unlist(lapply(columns, date_example))
  if (length(examples) == 0) return(invisible())
  inform_user(c(
    "{cli::qty(length(examples))}Column{?s} {.var {names(examples)}} seem{?s/} to hold dates, such
     as {.val {examples[[1]]}}, but {cli::qty(length(examples))}{?is/are} not read as dates.",
    i = "Give the format in {.arg col_types}, such as {.val %d/%m/%Y}, or another type there."
  ))
}

# Returns one of the cells if nearly all look like dates, and otherwise NULL.
date_example <- function(x) {
  cells <- unclass(x)[!is.na(x)]
  if (length(cells) == 0 || (is.object(x) && !is_codes(x))) return(NULL)
  if (is.numeric(cells)) {
    if (!all(cells > 19e6 & cells < 21e6 & cells == trunc(cells))) return(NULL)
    cells <- sprintf("%.0f", cells)
    return(if (!anyNA(parse_formatted_times(cells, "%Y%m%d"))) cells[[1]])
  }
  if (!any(grepl("[0-9]", cells, useBytes = TRUE))) return(NULL)
  day <- "(?:0?[1-9]|[12]\\d|3[01])"
  year <- "(?:1[6-9]|2[01])\\d\\d"
  month <- "[^\\d\\s,./-]{3,20}\\.?"
  spellings <- c(
    paste0(day, "([/-])", day, "\\1\\d\\d"), "[0-3]\\d\\.[01]\\d\\.\\d\\d",
    paste0(day, "[./-] ?", day, "[./-] ?", year), paste0(year, "[./-]", day, "[./-]", day),
    paste0(day, "(?:st|nd|rd|th|\\.)?[ /-]?", month, ",?[ /-]?", year),
    paste0(day, "[ /-]", month, "[ /-]\\d\\d"), paste0(year, "[ /-]", month, "[ /-]", day),
    paste0(month, "[ -]", day, "(?:st|nd|rd|th)?,?[ -]", year)
  )
  weekday <- "(?:[A-Za-z]{3,9},? )?"
  time <- "(?:,?[ T:]\\d\\d?[:.]\\d\\d.*)?"
  pattern <- paste0("^", weekday, "(?:", paste(spellings, collapse = "|"), ")", time, "$")
  is_date <- grepl(pattern, cells, perl = TRUE, useBytes = TRUE)
  if (mean(is_date) >= 0.9) cells[is_date][[1]]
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
  if (is.null(field$format)) {
    seconds <- parse_times(words)
    if (field$type == "Date") seconds[which(nchar(words) > 10)] <- NA
  } else {
    seconds <- parse_formatted_times(words, field$format)
  }
  bad <- words[is.na(seconds) & !is.na(words)]
  if (length(bad) > 0) {
    abort_data(c(
      "Column {.var {field$name}} has {.val {toString(bad[[1]], width = 40)}} in
       {name_place(match(bad[[1]], cells))}, which is not {describe_time_field(field)}.",
      i = "Mend it, list it in {.arg na}, or give the column another type or format in
           {.arg col_types}."
    ))
  }
  seconds <- seconds[match(cells, words)]
  if (field$type == "Date") .Date(seconds / 86400) else .POSIXct(seconds, "UTC")
}

describe_time_field <- function(field) {
  if (is.null(field$format)) {
    time_types[[field$type]]
  } else {
    paste("a date in the format", field$format)
  }
}
