#' Calendar parts of dates and times
#'
#' `calendar_part()` gives one part of a date or a time, the same in every locale and whatever the
#' session's time zone. Use it in a formula, or to compute the inputs of an export.
#'
#' | `part` | Value | [fit()][fit.tenterhook_estimator] adds it if the data spans more than |
#' |---|---|---|
#' | `"month"` | A factor, `"Jan"` to `"Dec"` | A year |
#' | `"day_of_year"` | 1 to 366 | A year |
#' | `"day_of_month"` | 1 to 31 | A month |
#' | `"weekday"` | A factor, `"Mon"` to `"Sun"` | A week |
#' | `"hour"` | A factor, `"0"` to `"23"` | A day |
#' | `"time_of_day"` | The hours on the clock, with their fraction | A day |
#'
#' @section In `fit()`:
#' When `fit()` chooses the columns of a network or of trees, a `Date` or `POSIXct` predictor stays
#' a feature, as a number, and each of its parts that varies becomes another, with a name such as
#' `weekday(date)`. New data needs only the date. An export takes the parts as inputs too, which
#' [onnx_inputs()] computes.
#'
#' A time is read on the clock of the zone that its column had in training, or of that session if
#' the column had none, or of UTC if the zone is not among [OlsonNames()]. The model keeps that
#' zone, so an instant has one prediction however new data displays it.
#'
#' A linear model gets no parts that its formula does not have. Nor does `as.numeric(date)`, or a
#' feature that the `monotone` or `interactions` of trees name.
#'
#' @param x A `Date`, a `POSIXct` or a `POSIXlt`. Plain numbers count days from 1970, or seconds if
#'   there is a `zone`.
#' @param part A string from the table.
#' @param zone For a time, a string from [OlsonNames()]. For a date, `NULL`.
#' @returns A factor or numbers. They are `NA` where `x` is missing, or over 10,000 years from 1970.
#' @examples
#' calendar_part(as.Date("2024-02-29") + 0:2, "weekday")
#' calendar_part(as.POSIXct("2024-07-01 22:30", "UTC"), "time_of_day", "Europe/Paris")
#'
#' sales <- data.frame(date = as.Date("2024-01-01") + 0:89, sold = rep_len(c(5, 5, 9, 5:8), 90))
#' feature_importances(fit(boosted_trees_regressor(), sold ~ date, data = sales))
#' coef(fit(linear_regressor(), sold ~ calendar_part(date, "weekday"), data = sales))
#' @export
calendar_part <- function(x, part, zone = NULL) {
  # Saved models call this function by name.
  check_given(x)
  is_number <- !is.object(x) && (is.numeric(x) || (is.logical(x) && all(is.na(x))))
  is_valid <- (is_number || inherits(x, c("Date", "POSIXt"))) && is.null(dim(x))
  check_that(x, is_valid, "dates or times", "x")
  check_choice(part, names(calendar_cycles))
  is_time <- inherits(x, "POSIXt") || (is_number && !is.null(zone))
  if (is_time) {
    check_that(zone, is_known_zone(zone), "one of `OlsonNames()` for a time,", "zone")
  } else {
    check_that(zone, is.null(zone), "`NULL` for a date,", "zone")
    if (!part %in% parts_of_dates) abort_argument("A date has no {.arg part} {.val {part}}.")
  }
  seconds <- if (is_time) as.double(x) else 86400 * floor(as.double(x))
  # R counts its way to a date year by year, which takes very long for a wild one.
  seconds[which(abs(seconds) > 1e4 * 365.25 * 86400)] <- NA
  distinct <- unique(seconds)
  clock <- as.POSIXlt(.POSIXct(distinct), zone %||% "UTC")
  as_factor <- function(codes, levels) structure(codes, levels = levels, class = "factor")
  values <- switch(part,
    month = as_factor(clock$mon + 1L, month.abb),
    day_of_year = clock$yday + 1,
    day_of_month = as.double(clock$mday),
    weekday = as_factor(
      (clock$wday + 6L) %% 7L + 1L, c("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
    ),
    hour = as_factor(clock$hour + 1L, as.character(0:23)),
    time_of_day = clock$hour + clock$min / 60 + clock$sec / 3600
  )
  values[match(seconds, distinct)]
}

# The days after which each part repeats.
calendar_cycles <- c(
  month = 366, day_of_year = 366, day_of_month = 31, weekday = 7, hour = 1, time_of_day = 1
)

parts_of_dates <- names(which(calendar_cycles > 1))

# R takes a zone that it does not know for UTC, and says nothing.
is_known_zone <- function(zone) {
  the$zones <- the$zones %||% c("UTC", OlsonNames())
  is_string(zone) && zone %in% the$zones
}

is_calendar_term <- function(term) is_call(term$code, "calendar_part", ns = "tenterhook")

# Gives an input the calendar parts among a model's `keys`. The user's formula does not name those,
# so they come from the model's own `terms`.
with_calendar_features <- function(input, keys, terms) {
  terms <- terms[intersect(names(terms), setdiff(keys, names(input$features)))]
  if (length(terms) == 0) return(input)
  columns <- c(input$variables, input$features)
  columns <- columns[!duplicated(names(columns))]
  is_at_hand <- function(term) is_calendar_term(term) && all(term$columns %in% names(columns))
  with_computed_features(input, Filter(is_at_hand, terms), columns)
}

# Returns an input with a further feature for each of the `terms`.
with_computed_features <- function(input, terms, data) {
  if (length(terms) == 0) return(input)
  input$features[names(terms)] <- Map(compute_term, terms, names(terms), list(data))
  input$terms[names(terms)] <- terms
  read <- select_columns(unlist(lapply(terms, `[[`, "columns"), use.names = FALSE), data, "data")
  input$variables[names(read)] <- read
  input
}
